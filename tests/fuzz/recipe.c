/* A recipe or an expression, and then records for it. */
#include "tests/fuzz/running.h"
#include "tools/format/format.h"
#include "tools/lint/findings.h"
#include "tools/lint/lint.h"

/* Optimising, and going through a program file, must change nothing. */
static void check_program(lr_context *cx, const lr_program *optimised, lr_text recipe,
                          lr_text records)
{
    const lr_program *plain = fuzz_compile(cx, recipe, true);
    require(plain, "only -O0 refuses the recipe");
    const lr_program *loaded = fuzz_load(cx, fuzz_file_of(cx, optimised));
    require(loaded, "the program file does not load");

    const fuzz_outcome wanted = fuzz_outcome_of(cx, plain, records);
    const fuzz_outcome got = fuzz_outcome_of(cx, loaded, records);
    if (wanted.met_limit || got.met_limit || lr_text_equal(got.text, wanted.text))
        return;
    const bool is_repeatable = lr_text_equal(fuzz_outcome_of(cx, plain, records).text, wanted.text);
    if (is_repeatable)
        require_same("the optimised program", got.text, wanted.text);
}

static bool format(lr_text recipe, lr_buffer *out)
{
    const lr_source_file source = { "fuzz.recipe", recipe };
    lr_diagnostics diagnostics = { 0 };
    const lr_status status = lr_format_recipe(&source, &fuzz_options, &diagnostics, out);
    lr_diagnostics_release(&diagnostics);
    return status == LR_OK;
}

static void check_formatting(lr_context *cx, lr_text recipe)
{
    lr_buffer once = lr_scratch(cx);
    lr_buffer twice = lr_scratch(cx);
    if (!format(recipe, &once))
        return;
    require(format(lr_buffer_view(&once), &twice), "formatting broke the recipe:\n%.*s",
            (int)once.length, once.data);
    require_same("formatting again", lr_buffer_view(&twice), lr_buffer_view(&once));
}

static void check_linting(lr_context *cx, lr_text recipe, bool compiles)
{
    const lr_source_file source = { "fuzz.recipe", recipe };
    lr_diagnostics findings = { 0 };
    lr_buffer shown = lr_scratch(cx);
    lr_buffer fixed = lr_scratch(cx);
    (void)lr_lint(&source, &fuzz_options, &(lr_lint_context){ 0 }, &findings);
    lr_diagnostics_render(&findings, &source, false, &shown);
    const size_t fixes = lr_findings_fix(&findings, recipe, &fixed);
    lr_diagnostics_release(&findings);
    if (compiles && fixes > 0)
        require(fuzz_compile(cx, lr_buffer_view(&fixed), true), "a safe fix broke it:\n%.*s",
                (int)fixed.length, fixed.data);
}

static void run_recipe(lr_context *cx, lr_text input)
{
    const lr_text recipe = fuzz_take(cx, &input, LR_TEXT(FUZZ_DIVIDER));
    const lr_program *program = fuzz_compile(cx, recipe, false);
    if (program)
        check_program(cx, program, recipe, input);
    check_formatting(cx, recipe);
    check_linting(cx, recipe, program != NULL);
}

static void seed_recipe(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    consume(fuzz_join(cx, example.recipe, example.records));
}

const fuzz_target fuzz_recipe = { "recipe", run_recipe, seed_recipe };

static void run_expression(lr_context *cx, lr_text input)
{
    lr_buffer recipe = lr_scratch(cx);
    lr_buffer_string(&recipe, "set-column :out exp:{");
    lr_buffer_text(&recipe, fuzz_take(cx, &input, LR_TEXT(FUZZ_DIVIDER)));
    lr_buffer_string(&recipe, "}\nkeep :out");
    const lr_program *program = fuzz_compile(cx, lr_buffer_view(&recipe), false);
    if (program)
        check_program(cx, program, lr_buffer_view(&recipe), input);
}

static void seed_expression(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    while (example.recipe.length > 0) {
        lr_text line = fuzz_take(cx, &example.recipe, LR_TEXT("\n"));
        (void)fuzz_take(cx, &line, LR_TEXT("exp:{"));
        const char *end = memrchr(line.data, '}', line.length);
        if (end)
            consume(fuzz_join(cx, (lr_text){ line.data, end - line.data }, example.records));
    }
}

const fuzz_target fuzz_expression = { "expression", run_expression, seed_expression };
