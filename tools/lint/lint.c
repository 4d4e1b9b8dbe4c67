#include "tools/lint/lint.h"

#include "tools/lint/findings.h"
#include "tools/lint/macro_rules.h"
#include "tools/lint/rules.h"

static void apply_rules(lr_inspection *inspection, const lr_lint_context *context)
{
    lr_advice advice = { &inspection->recipe, inspection->analysis };
    int32_t header_step = LR_NO_STEP;
    for (; advice.number < (int32_t)inspection->program->step_count; advice.number++) {
        advice.step = &inspection->program->steps[advice.number];
        advice.bound = inspection->recipe.bound_steps[advice.number];
        advice.facts = &inspection->analysis->steps.items[advice.number];
        if (!advice.step->directive)
            continue;
        lr_check_columns(&advice, context, header_step);
        lr_check_expressions(&advice);
        if (advice.step->directive->advise)
            advice.step->directive->advise(&advice);
        if (advice.step->reads_header)
            header_step = advice.number;
    }
    if (context->output)
        lr_check_output(&advice, context);
}

/* Checks the statements that hold unfilled macros, by linting again with a stand-in for each. */
static lr_status check_around_macros(const lr_recipe *recipe)
{
    if (recipe->tree.statement_count == 0 || lr_find_macro(recipe->tree.text, 0).end == 0)
        return LR_OK;
    const lr_lint_context unknown = { 0 };
    lr_diagnostics found = { 0 };
    lr_compile_options options = *recipe->options;
    lr_inspection filled = { 0 };
    lr_status status = lr_add_macro_stand_ins(&found.arena, recipe->tree.text, &options);
    if (status == LR_OK)
        status = lr_inspect(&filled, recipe->source, &options, &unknown, &found);
    if (status == LR_OK) {
        apply_rules(&filled, &unknown);
        lr_adopt_macro_findings(recipe, &found);
    }
    recipe->diagnostics->failed |= found.failed;
    lr_inspection_release(&filled);
    lr_diagnostics_release(&found);
    return status;
}

lr_status lr_lint(const lr_source_file *source, const lr_compile_options *options,
                  const lr_lint_context *context, lr_diagnostics *findings)
{
    lr_inspection inspection;
    lr_status status = lr_inspect(&inspection, source, options, context, findings);
    if (status == LR_OK) {
        apply_rules(&inspection, context);
        status = check_around_macros(&inspection.recipe);
        lr_obey_comments(&inspection.recipe);
    }
    lr_inspection_release(&inspection);
    return findings->failed ? LR_NOMEM : status;
}

lr_status lr_lint_program(const lr_program *program, lr_source_file *listing,
                          const lr_lint_context *context, lr_diagnostics *findings)
{
    lr_inspection inspection;
    const lr_status status = lr_inspect_program(&inspection, program, listing, context, findings);
    if (status == LR_OK)
        apply_rules(&inspection, context);
    lr_diagnostics_sort(findings);
    lr_inspection_release(&inspection);
    return findings->failed ? LR_NOMEM : status;
}
