#include "tools/lint/stage_rules.h"

#include "tools/lint/lint.h"

/* Lints a recipe that stands for a property, and points every finding at the whole property. */
static lr_status lint_stand_in(const char *recipe, const lr_compile_options *options,
                               const lr_lint_context *context, lr_span property,
                               lr_diagnostics *findings)
{
    if (!recipe)
        return LR_NOMEM;
    lr_diagnostics found = { 0 };
    const lr_status status =
        lr_lint(&(lr_source_file){ "", lr_text_of(recipe) }, options, context, &found);
    lr_export_relocate(&(lr_export_text){ .span = property }, &found, findings);
    lr_diagnostics_release(&found);
    return status;
}

lr_status lr_lint_stage(lr_arena *arena, const lr_stage_context *stage,
                        const lr_compile_options *options, lr_diagnostics *findings)
{
    const lr_export_text *condition = &stage->precondition;
    if (lr_text_trim(condition->text).length > 0)
        LR_TRY(lint_stand_in(lr_arena_printf(arena, "filter-row exp:{%s\n}", condition->text.data),
                             options, &(lr_lint_context){ 0 }, condition->span, findings));
    if (stage->output_fault)
        lr_diagnose(findings, LR_CODE_BAD_EXPORT, stage->output.span, "%s", stage->output_fault);
    for (uint32_t i = 0; stage->output.schema && i < stage->sinks.count; i++) {
        const lr_declared_schema *sink = &stage->sinks.items[i];
        const lr_lint_context context = { stage->output.schema, .output = sink->schema,
                                          .output_selects = true };
        LR_TRY(lint_stand_in("", options, &context, sink->span, findings));
    }
    return LR_OK;
}
