/* Leaving out the values that a plan does not need changes no result, and its rows fit the columns
 * that a sink is told of. */
#include "compiler/plan.h"
#include "compiler/plan_columns.h"
#include "runtime/connectors/connector.h"
#include "runtime/data/schema/fit.h"
#include "runtime/engine/direct_run.h"
#include "tests/unit/random_recipes.h"
#include "tests/unit/recipes.h"

enum { WIDTH = 5, RECORDS = 12 };

static const lr_schema *input_schema(void)
{
    const lr_schema *schema = NULL;
    expect_ok(lr_schema_parse(&cx->arena,
                              LR_TEXT("[{\"name\":\"a\",\"type\":\"STRING\"},"
                                      "{\"name\":\"b\",\"type\":\"INTEGER\"},"
                                      "{\"name\":\"c\",\"type\":\"STRING\",\"mode\":\"REQUIRED\"},"
                                      "{\"name\":\"a_1\",\"type\":\"FLOAT\"},"
                                      "{\"name\":\"B_x\",\"type\":\"STRING\"}]"),
                              &schema, &cx->fault));
    return schema;
}

typedef struct findings {
    bool is_needed[WIDTH];
    const lr_schema *columns;
} findings;

static findings follow(const lr_plan *plan)
{
    findings found = { { true, true, true, true, true } };
    lr_source source = { .schema = input_schema() };
    expect_ok(lr_plan_column_finder.narrow(&(lr_column_needs){ .plan = plan }, source.schema,
                                           found.is_needed));
    expect_ok(lr_plan_column_finder.find_columns(plan, &source.schema, &cx->arena, &found.columns));
    return found;
}

/* The needed columns, and then those of the output with their kinds. */
static const char *described(const char *recipe)
{
    lr_program *program = compiled(recipe);
    lr_plan *plan = lr_plan_new();
    expect_ok(lr_plan_recipe(plan, program, &cx->fault));
    const findings found = follow(plan);
    lr_buffer text = lr_scratch(cx);
    for (uint32_t i = 0; i < WIDTH; i++)
        if (found.is_needed[i])
            lr_buffer_printf(&text, "%s ", input_schema()->fields[i].name.data);
    lr_buffer_string(&text, "->");
    for (uint32_t i = 0; found.columns && i < found.columns->count; i++) {
        const lr_field *field = &found.columns->fields[i];
        lr_buffer_printf(&text, " %s:%s%s", field->name.data,
                         lr_schema_kind_name(lr_schema_plain(field->type)->kind),
                         lr_schema_is_nullable(field->type) ? "?" : "");
    }
    lr_plan_free(plan);
    lr_program_free(program);
    return lr_arena_copy(&cx->arena, lr_buffer_view(&text));
}

START_TEST(columns_are_followed_through_common_recipes)
{
    static const char *const cases[][2] = {
        { "keep :b,:c", "b c -> b:long? c:string" },
        { "rename :a :x\ndrop :x,:a_1,:B_x\nrename :b :n", "b c -> n:long? c:string" },
        { "filter-row exp:{a_1 > 1} true\nkeep :c", "c a_1 -> c:string" },
        { "set-column :a exp:{1}\nkeep :a", "-> a:int" },
        { "set-type :a double\nuppercase :c\nkeep :a,:c", "a c -> a:double? c:string" },
        { "parse-as-datetime :c 'yyyy-MM-dd HH:mm'\nkeep :c", "c -> c:datetime" },
        { "set-column :t exp:{a_1 * b}\nkeep :t", "b a_1 -> t:double" },
        { "drop :b,:c\nparse-as-json :a", "a a_1 B_x ->" },
        { "write-as-json-map :all\nkeep :all", "a b c a_1 B_x -> all:string" },
        { "group-by :c 'n:Count(*), s:Sum(b)'\nrename :s :sum",
          "b c -> c:string n:long sum:long?" },
        { "deduplicate\nkeep :c", "a b c a_1 B_x -> c:string" },
        { "deduplicate :a\nkeep :c", "a c -> c:string" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++)
        ck_assert_str_eq(described(cases[i][0]), cases[i][1]);
}
END_TEST

static const char *records(uint64_t seed, const bool *is_given)
{
    static const char *const values[WIDTH][4] = {
        { "null", "\"7\"", "\"x,y\"", "\"{\\\"b\\\":[2]}\"" },
        { "null", "1", "-40", "1700000000000" },
        { "\"\"", "\"3\"", "\"a@b.c\"", "\"2.5\"" },
        { "null", "0.5", "2.0", "-1.25" },
        { "null", "\" \"", "\"true\"", "\"$3\"" },
    };
    const lr_schema *schema = input_schema();
    lr_buffer text = lr_scratch(cx);
    for (uint32_t cell = 0; cell < RECORDS * WIDTH; cell++) {
        const uint32_t i = cell % WIDTH;
        const char *value = values[i][random_below(&seed, LR_COUNT(values[i]))];
        lr_buffer_printf(&text, "%s\"%s\":%s%s", i == 0 ? "{" : ",", schema->fields[i].name.data,
                         !is_given || is_given[i] ? value : "null", i + 1 < WIDTH ? "" : "}\n");
    }
    return lr_arena_copy(&cx->arena, lr_buffer_view(&text));
}

static uint64_t rows_written(const lr_plan *plan, const char *input, const lr_schema *columns)
{
    lr_tally tally = { 0 };
    const lr_direct_config config = { &(lr_output){ &lr_jsonl_encoder, .schema = columns } };
    expect_ok(lr_run_text(plan, &config, (lr_read_options){ LR_FROM_JSONL }, "input",
                          lr_text_of(input), &tally, &cx->fault));
    return tally.rows;
}

START_TEST(random_recipes_need_no_more_than_is_found)
{
    enum { RECIPES = 2000 };
    uint64_t seed = 14;
    uint32_t narrowed_count = 0;
    uint32_t known_count = 0;
    for (uint32_t i = 0; i < RECIPES; i++) {
        lr_context_next_record(cx);
        const char *recipe = random_recipe(&seed);
        recipe = lr_arena_printf(&cx->arena, "%s%s :%s\n", recipe, i % 2 ? "keep" : "drop",
                                 random_name(&seed));
        lr_diagnostics diagnostics = { 0 };
        lr_program *program = NULL;
        (void)lr_compile(&(lr_source_file){ "", lr_text_of(recipe) }, &checking_options,
                         &diagnostics, &program);
        lr_diagnostics_release(&diagnostics);
        lr_plan *plan = lr_plan_new();
        /* Two runs do not agree on the time. */
        if (program && !strstr(recipe, ":now")) {
            expect_ok(lr_plan_recipe(plan, program, &cx->fault));
            const findings found = follow(plan);
            const char *whole = records(seed, NULL);
            const char *faults[2] = { NULL, NULL };
            expect(strcmp(output_of(program, whole, &faults[0]),
                          output_of(program, records(seed, found.is_needed), &faults[1])) == 0 &&
                       strcmp(faults[0] ? faults[0] : "", faults[1] ? faults[1] : "") == 0,
                   "a column is needed after all:\n%s", recipe);
            expect(rows_written(plan, whole, found.columns) == rows_written(plan, whole, NULL),
                   "a row does not fit the columns:\n%s", recipe);
            narrowed_count += memchr(found.is_needed, false, WIDTH) != NULL;
            known_count += found.columns != NULL;
        }
        lr_plan_free(plan);
        lr_program_free(program);
    }
    ck_assert_uint_gt(narrowed_count, RECIPES / 4);
    ck_assert_uint_gt(known_count, RECIPES / 4);
}
END_TEST

SUITE(plan_columns, columns_are_followed_through_common_recipes,
      random_recipes_need_no_more_than_is_found)
