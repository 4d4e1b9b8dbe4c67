#include "compiler/input_hint.h"
#include "compiler/suggest.h"
#include "runtime/formats/origin.h"
#include "tests/unit/recipes.h"
#include "tools/format/format.h"

/* The formatter writes out what each line was taken to mean. */
static const struct spelling {
    const char *recipe;
    const char *meaning; /* NULL if it is refused */
    const char *codes;
} spellings[] = {
    /* Bare forms */
    { "rename a b", "rename :a :b", "" },
    { "drop a,:b,,", "drop :a,:b", "" },
    { "rename if true", "rename :if :true", "" },
    { "rename :1st :a.b\ndrop größe", "rename :1st :a.b\ndrop :größe", "" },
    { "rename a\tb", "rename :a :b", "" },
    { "merge a b c ;;", "merge :a :b :c ';'", "" },
    { "merge a b c --", "merge :a :b :c '--'", "" },
    { "fill-null-or-empty a red; green // x;", "fill-null-or-empty :a 'red; green // x'", "" },
    { "fill-null-or-empty a o'clock", "fill-null-or-empty :a \"o'clock\"", "" },
    { "fill-null-or-empty a 'x' y", "fill-null-or-empty :a \"'x' y\"", "" },
    { "fill-null-or-empty a it's 12\"", "fill-null-or-empty a it's 12\"", "" },
    { "fill-null-or-empty a exp:{1}", "fill-null-or-empty :a 'exp:{1}'", "" },
    { "find-and-replace a 's/'//g'", "find-and-replace :a \"s/'//g\"", "" },
    { "parse-as-csv v ; false", "parse-as-csv :v ';' false", "" },
    { "parse-as-csv v ,; true", "parse-as-csv :v ',' true", "" },
    { "parse-as-csv v ' '", "parse-as-csv :v ' '", "" },
    { "split-to-rows v ; // why", "// why\nsplit-to-rows :v ';'", "" },
    { "mask-number v ##xx", "mask-number :v '##xx'", "" },
    { "set-charset v utf-8", "set-charset :v 'utf-8'", "" },
    { "quantize a b -0.5:0=\"n\", 1 : 2=3", "quantize :a :b -0.5:0='n',1:2=3", "" },
    { "set-column t a + 'exp:';", "set-column :t exp:{a + 'exp:'}", "" },
    { "set-column t a // why", "set-column :t exp:{a // why\n}", "" },
    { "set column t exp:{ 1 }", "set-column :t exp:{1}", "" },
    { "set columns a, :b", "set-headers :a,:b", "" },
    { "filter-rows-on CONDITION-FALSE a > 1", "filter-row exp:{a > 1} false", "" },
    { "filter-row-if-matched a x y", "filter-by-regex if-matched :a 'x y'", "" },

    /* The full spelling */
    { "\uFEFF\r\ndrop :a\r\n\r\n\r\n  keep :b ;\r\n", "drop :a\n\nkeep :b", "" },
    { "#pragma  load-directives a, b\n# note\n-- too",
      "#pragma load-directives a,b;\n# note\n-- too", "" },
    { "drop :a; set-column :b exp:{'}'};", "drop :a\nset-column :b exp:{'}'}", "" },
    { "set-column :b exp:{\r\n  1 + // }\r\n  2\r\n}", "set-column :b exp:{\n  1 + // }\n  2\n}",
      "" },
    { "set-type v decimal prop:{ precision = 4 }", "set-type :v decimal prop:{precision=4}", "" },
    { "send-to-error exp:{a} \"why\"", "send-to-error exp:{a} 'why'", "" },
    { "split-to-rows :a '\\\\'\nmerge a b c \"x\"", "split-to-rows :a '\\\\'\nmerge :a :b :c \"x\"",
      "" },
    { "fill-null-or-empty :a 'a\\'\nmerge a b c 'x'",
      "fill-null-or-empty :a 'a\\'\nmerge :a :b :c 'x'", "" },
    { "/* a */ drop /* b */ a", "// a\n// b\ndrop :a", "" },
    { "drop  ${a} // x\n${b}\nmerge a b c ${d};;", "drop  ${a} // x\n${b}\nmerge a b c ${d};;",
      "" },
    { ";", "", "" },

    /* Where Wrangler runs with another meaning */
    { "drop :a, :b", "drop :a,:b", "L0101" },
    { "drop :a; drop :b", "drop :a\ndrop :b", "L0102" },
    { "fill-null-or-empty :a 'x'; drop :b", "fill-null-or-empty :a 'x'\ndrop :b", "L0102" },
    { "split-to-columns :v ', '", "split-to-columns\t:v ', '", "L0103" },
    { "columns-replace 's/ /_/g'", "columns-replace\t's/ /_/g'", "L0103" },
    { "drop :a;;\ndrop :b", "drop :a\ndrop :b", "L0104" },
    { "drop :a; // x\ndrop :b", "// x\ndrop :a\ndrop :b", "L0104" },
    { "/* x\n y */\ndrop :b", "// x\n// y\ndrop :b", "L0104" },
    { "copy :a :b // x\ndrop :a", "// x\ncopy :a :b\ndrop :a", "L0105" },
    { "set-column :t exp:{1} // x", "// x\nset-column :t exp:{1}", "L0105" },
    { "fill-null-or-empty :v 'x' // y", "// y\nfill-null-or-empty :v 'x'", "L0105" },
    { "set-type v decimal 1 HALF_UP", "set-type :v decimal 1 'HALF_UP'", "L0106" },
    { "copy a b TRUE", "copy :a :b true", "L0106" },
    { "set-column t if (c) { var q = 1; q }", "set-column :t exp:{if (c) { var q = 1; q }}",
      "L0107" },
    { "set-column t -0.5 + n-1.5", "set-column :t exp:{-0.5 + n-1.5}", "L0108 L0108" },

    /* Refused */
    { "drop a b", NULL, "L0005" },
    { "cleanse-column-names x", NULL, "L0005" },
    { "parse-as-json v deep", NULL, "L0005" },
    { "set-type v decimal 'UP' 1", NULL, "L0005" },
    { "fill-null-or-empty :a 'x' 'y'", NULL, "L0005" },
    { "create-record r :a", NULL, "L0005" },
    { "rename a,b c", NULL, "L0005" },
    { "merge a b c ;", NULL, "L0004" },
    { "parse-as-json v 99999999999999999999", NULL, "L0006" },
    { "set colum t 1\nDrop a", NULL, "L0002 L0002" },
    { "}\n:b\n12\n!name\nfor x", NULL, "L0001 L0001 L0001 L0001 L0009" },
    { "drop a#b\ndrop :a\u00A0\ndrop :", NULL, "L0001 L0001 L0001" },
    { "set-headers :a 'b\nset-column a exp:{1\nrename a\n/* x", NULL, "L0001 L0001 L0004 L0001" },
    { "shout exp:{\n1 }\nset-type a whole\nset-column a 1 +", NULL, "L0002 L0006 L0007" },
    { "// x\rdrop a\r", NULL, "L0011" },
};

static const char *codes_of(const lr_diagnostics *diagnostics)
{
    lr_buffer codes = lr_scratch(cx);
    for (size_t i = 0; i < diagnostics->count; i++)
        lr_buffer_printf(&codes, "%s%s", i ? " " : "", lr_codes[diagnostics->items[i].code].name);
    return lr_arena_copy(&cx->arena, lr_buffer_view(&codes));
}

static struct spelling read_spelling(const char *recipe)
{
    const lr_source_file source = { "test.recipe", lr_text_of(recipe) };
    lr_diagnostics diagnostics = { 0 };
    lr_buffer text = lr_scratch(cx);
    const lr_status status = lr_format_recipe(&source, &checking_options, &diagnostics, &text);
    const struct spelling result = {
        recipe,
        status == LR_OK ? lr_arena_copy(&cx->arena, lr_text_trim(lr_buffer_view(&text))) : NULL,
        codes_of(&diagnostics),
    };
    expect(status == LR_OK || *rendered(&diagnostics, &source), "`%s` failed in silence", recipe);
    lr_diagnostics_release(&diagnostics);
    return result;
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

START_TEST(each_spelling_has_its_meaning)
{
    for (size_t i = 0; i < LR_COUNT(spellings); i++) {
        const struct spelling got = read_spelling(spellings[i].recipe);
        expect(is_same(got.meaning, spellings[i].meaning) && is_same(got.codes, spellings[i].codes),
               "`%s` gave `%s` with [%s]", got.recipe, got.meaning ? got.meaning : "", got.codes);
    }
}
END_TEST

START_TEST(damaged_recipes_are_refused_or_format_stably)
{
    static const char marks[] = " \t\n;:,'\"\\{}#/*-$=a1";
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 20000; round++) {
        char *recipe = lr_arena_printf(&cx->arena, "%s\n%s",
                                       spellings[random_below(&seed, LR_COUNT(spellings))].recipe,
                                       spellings[round % LR_COUNT(spellings)].recipe);
        for (uint32_t edits = random_below(&seed, 4); edits > 0; edits--)
            recipe[random_below(&seed, (uint32_t)strlen(recipe))] =
                marks[random_below(&seed, sizeof marks - 1)];
        const char *once = read_spelling(recipe).meaning;
        const char *twice =
            once ? read_spelling(lr_arena_printf(&cx->arena, "%s\n", once)).meaning : NULL;
        expect(is_same(once, twice), "`%s` gave `%s`, then `%s`", recipe, once, twice ? twice : "");
        lr_context_next_record(cx);
    }
}
END_TEST

/* Gives the rendered diagnostics. */
static const char *diagnose(const char *recipe, const lr_compile_options *options)
{
    const lr_source_file source = { "test.recipe", lr_text_of(recipe) };
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    const lr_status status = lr_compile(&source, options, &diagnostics, &program);
    ck_assert_int_eq(status, diagnostics.error_count > 0 ? LR_INVALID : LR_OK);
    const char *text = rendered(&diagnostics, &source);
    lr_program_free(program);
    lr_diagnostics_release(&diagnostics);
    return text;
}

START_TEST(the_examples_of_codes_hold)
{
    for (const lr_code_info *code = lr_codes; code < lr_codes + LR_CODE_COUNT; code++) {
        const bool is_for_lint = strcmp(code->name, "L0200") >= 0;
        if (!code->wrong || is_for_lint)
            continue;
        expect(strstr(diagnose(code->wrong, &checking_options), code->name), "no %s", code->name);
        ck_assert_str_eq(diagnose(code->right, &checking_options), "");
    }
}
END_TEST

START_TEST(a_diagnostic_points_into_the_users_text)
{
    const lr_macro macros[] = { { LR_TEXT("first"), LR_TEXT("drop :a\ndrop :größe") } };
    lr_compile_options options = checking_options;
    options.macros = macros;
    options.macro_count = LR_COUNT(macros);
    ck_assert_str_eq(diagnose("// é\r\n${first};\tupercase :b\r\n", &options),
                     "error[L0002]: unknown directive `upercase`\n"
                     " --> test.recipe:2:11\n"
                     "2 | ${first};    upercase :b\n"
                     "  |              ^^^^^^^^\n"
                     "help: did you mean `uppercase`?\n"
                     "2 | ${first};    uppercase :b\n"
                     "  = run `lariat explain L0002` for details\n");
}
END_TEST

START_TEST(a_macro_may_stay_only_in_a_text_or_comment)
{
    static const char *const refused[] = { "${m}", "drop :a_${m}", "parse-as-json a ${m}",
                                           "set-column a 1 + ${m}", "filter-row exp:{${m}}" };
    for (size_t i = 0; i < LR_COUNT(refused); i++)
        expect(strstr(diagnose(refused[i], &checking_options), "`${m}` has no value"), "%s",
               refused[i]);
    const char *fault = NULL;
    lr_program *program = compiled("// ${m}\nfill-null-or-empty a ${m}\nset-column b '${m}' + '$'");
    ck_assert_str_eq(output_of(program, "{}", &fault), "{\"a\":\"${m}\",\"b\":\"${m}$\"}");
    lr_program_free(program);
}
END_TEST

START_TEST(only_near_misses_are_suggested)
{
    static const char *const pairs[][2] = {
        { "dorp", "drop" }, { "SET_TYPE", "set-type" }, { "kep", "keep" }, { "dump", "" },
        { "x", "" },
    };
    for (size_t i = 0; i < LR_COUNT(pairs); i++) {
        lr_suggestion suggestion = { .written = lr_text_of(pairs[i][0]) };
        lr_suggestion_offer(&suggestion, LR_TEXT("keep"));
        lr_suggestion_offer(&suggestion, LR_TEXT("drop"));
        lr_suggestion_offer(&suggestion, LR_TEXT("set-type"));
        expect_text(suggestion.best, pairs[i][1]);
    }
}
END_TEST

START_TEST(the_first_parser_decides_what_a_record_is)
{
    static const struct {
        const char *recipe;
        lr_input_format format;
    } cases[] = {
        { "parse-as-json :BODY", LR_FROM_LINES },
        { "filter-row-if-matched body #.*\nfind-and-replace body s/a/b/\nparse-as-csv body ,",
          LR_FROM_LINES },
        { "drop offset\nset-column body body.trim()\nparse-as-json body", LR_FROM_LINES },
        { "parse-as-avro-file :body", LR_FROM_BLOB },
        { "set-charset :message 'utf-8'", LR_FROM_MESSAGE },
        { "rename :raw :body\nparse-as-json :body", LR_FROM_DEFAULT },
        { "set-column :body exp:{raw}\nparse-as-json :body", LR_FROM_DEFAULT },
        { "parse-as-json :payload", LR_FROM_DEFAULT },
        { "", LR_FROM_DEFAULT },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        lr_program *program = compiled(cases[i].recipe);
        lr_input_hint hint;
        expect_ok(lr_choose_input_hint(program, &hint));
        expect(hint.format == cases[i].format, "%s", cases[i].recipe);
        lr_program_free(program);
    }
}
END_TEST

SUITE(recipe, each_spelling_has_its_meaning, damaged_recipes_are_refused_or_format_stably,
      the_examples_of_codes_hold, a_diagnostic_points_into_the_users_text,
      a_macro_may_stay_only_in_a_text_or_comment, only_near_misses_are_suggested,
      the_first_parser_decides_what_a_record_is)
