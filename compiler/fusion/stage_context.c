#include "compiler/fusion/stage_context.h"

#include "compiler/macros.h"

static lr_export_text schema_text(const lr_export_stage *stage)
{
    const lr_export_text own = lr_export_get(stage, "schema");
    return own.text.length > 0 ? own : stage->output_schema;
}

/* Gives LR_INVALID for a schema that should be readable and is not. */
static lr_status read_schema(lr_arena *arena, lr_text json, const lr_schema **out, lr_fault *fault)
{
    *out = NULL;
    if (lr_text_trim(json).length == 0 || lr_find_macro(json, 0).end > 0)
        return LR_OK;
    const lr_status status = lr_schema_parse(arena, json, out, fault);
    if (status != LR_OK)
        *out = NULL;
    return status;
}

static lr_status try_schema(lr_arena *arena, lr_text json, const lr_schema **out)
{
    lr_fault fault;
    return read_schema(arena, json, out, &fault) == LR_NOMEM ? LR_NOMEM : LR_OK;
}

/* With a `field` other than `*`, the recipe sees only that column. */
static lr_status narrow_to_field(lr_arena *arena, lr_text field, const lr_schema **input)
{
    const lr_schema *whole = *input;
    if (!whole || field.length == 0 || lr_text_is(field, "*"))
        return LR_OK;
    *input = NULL;
    for (uint32_t i = 0; i < whole->count; i++) {
        if (!lr_text_equal(whole->fields[i].name, field))
            continue;
        lr_schema *narrow = lr_schema_new(arena, LR_SCHEMA_RECORD);
        if (!narrow)
            return LR_NOMEM;
        narrow->fields = &whole->fields[i];
        narrow->count = 1;
        *input = narrow;
    }
    return LR_OK;
}

lr_status lr_stage_context_of(lr_arena *arena, const lr_export *export, uint32_t stage,
                              lr_stage_context *out)
{
    const lr_export_stage *self = &export->stages[stage];
    *out = (lr_stage_context){ .directives = lr_export_get(self, "directives"),
                               .setting.output_selects = true,
                               .is_first = true,
                               .is_last = true };
    const lr_export_stage *feeder = NULL;
    size_t feeder_count = 0;
    for (size_t i = 0; i < export->connection_count; i++) {
        const lr_export_connection *link = &export->connections[i];
        if (link->from == stage && lr_is_wrangler(&export->stages[link->to]))
            out->is_last = false;
        if (link->to != stage)
            continue;
        feeder = &export->stages[link->from];
        feeder_count++;
        out->is_first &= !lr_is_wrangler(feeder);
    }
    if (feeder_count == 1)
        LR_TRY(try_schema(arena, schema_text(feeder).text, &out->setting.input));
    LR_TRY(narrow_to_field(arena, lr_export_get(self, "field").text, &out->setting.input));
    return try_schema(arena, schema_text(self).text, &out->setting.output);
}

/* Lints a recipe that stands for a property, and points every finding at the whole property. */
static lr_status lint_stand_in(const char *recipe, const lr_compile_options *options,
                               const lr_lint_context *setting, lr_span property,
                               lr_diagnostics *findings)
{
    if (!recipe)
        return LR_NOMEM;
    lr_diagnostics found = { 0 };
    const lr_status status =
        lr_lint(&(lr_source_file){ "", lr_text_of(recipe) }, options, setting, &found);
    lr_export_relocate(&(lr_export_text){ .span = property }, &found, findings);
    lr_diagnostics_release(&found);
    return status;
}

static lr_status check_sink(lr_arena *arena, const lr_schema *rows, const lr_export_stage *sink,
                            const lr_compile_options *options, lr_diagnostics *findings)
{
    const lr_export_text declared = lr_export_get(sink, "schema");
    lr_lint_context setting = { .input = rows, .output_selects = true };
    if (!lr_text_is(sink->type.text, "batchsink"))
        return LR_OK;
    LR_TRY(try_schema(arena, declared.text, &setting.output));
    return lint_stand_in("", options, &setting, declared.span, findings);
}

lr_status lr_lint_stage(lr_arena *arena, const lr_export *export, uint32_t stage,
                        const lr_compile_options *options, lr_diagnostics *findings)
{
    const lr_export_stage *self = &export->stages[stage];
    const lr_export_text condition = lr_export_get(self, "precondition");
    if (lr_text_trim(condition.text).length > 0)
        LR_TRY(lint_stand_in(lr_arena_printf(arena, "filter-row exp:{%s\n}", condition.text.data),
                             options, &(lr_lint_context){ 0 }, condition.span, findings));

    const lr_export_text declared = schema_text(self);
    const lr_schema *rows = NULL;
    lr_fault fault;
    const lr_status status = read_schema(arena, declared.text, &rows, &fault);
    if (status == LR_INVALID)
        lr_diagnose(findings, LR_CODE_BAD_EXPORT, declared.span, "%s", fault.message);
    for (size_t i = 0; rows && i < export->connection_count; i++)
        if (export->connections[i].from == stage)
            LR_TRY(check_sink(arena, rows, &export->stages[export->connections[i].to], options,
                              findings));
    return status == LR_NOMEM ? status : LR_OK;
}
