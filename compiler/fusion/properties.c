/* A stage's properties as settings. */
#include "compiler/fusion/importer.h"
#include "compiler/macros.h"
#include "runtime/data/schema/schema.h"

static lr_text keep(const lr_importer *im, lr_text text)
{
    const char *copy = lr_arena_copy(&im->pipeline->cx->arena, text);
    im->diagnostics->failed |= !copy;
    return copy ? (lr_text){ copy, text.length } : LR_TEXT("");
}

lr_text lr_import_text(const lr_importer *im, const char *format, ...)
{
    lr_fault text;
    va_list arguments;
    va_start(arguments, format);
    lr_fault_vset(&text, LR_FAULT_FAILED, format, arguments);
    va_end(arguments);
    return keep(im, lr_text_of(text.message));
}

void lr_import_refuse(const lr_importer *im, lr_diagnostic_code code, const char *property,
                      lr_text reason)
{
    const bool is_end = LR_OF_ENDS >> im->to->kind & 1;
    if (is_end && !(im->scope.needs_ends && code == LR_CODE_CANNOT_RUN)) {
        if (!lr_stage_has(im->to, LR_SETTING_UNUSABLE_REASON))
            im->to->settings[LR_SETTING_UNUSABLE_REASON] = reason;
        return;
    }
    const lr_span span = property ? lr_export_get(im->from, property).span : im->from->plugin.span;
    lr_diagnose(im->diagnostics, code, span, "stage `%.*s`: %s", LR_SHOW(im->from->name.text),
                reason.data);
}

/* Hands back what is still unfilled in `*macro`. */
static lr_text fill(const lr_importer *im, lr_text written, lr_text *macro)
{
    lr_filled_text filled;
    *macro = LR_TEXT("");
    if (lr_fill_macros(&im->pipeline->cx->arena, written, im->options, UINT32_MAX, &filled) !=
        LR_OK) {
        im->diagnostics->failed = true;
        return LR_TEXT("");
    }
    const lr_span unfilled = lr_find_macro(filled.text, 0);
    if (unfilled.end == 0)
        return keep(im, filled.text);
    *macro = lr_macro_name(filled.text, unfilled);
    return LR_TEXT("");
}

lr_text lr_import_property(const lr_importer *im, const char *property)
{
    lr_text macro;
    const lr_text text = fill(im, lr_export_get(im->from, property).text, &macro);
    if (macro.length > 0)
        lr_import_refuse(im, LR_CODE_UNFILLED_MACRO, property,
                         lr_import_text(im, "`%s` needs the macro `${%.*s}`: give -D '%.*s=VALUE'",
                                        property, LR_SHOW(macro), LR_SHOW(macro)));
    return text;
}

lr_text lr_import_argument(const lr_importer *im, const char *name)
{
    lr_text unfilled;
    return fill(im, lr_import_text(im, "${%s}", name), &unfilled);
}

static bool is_schema(const lr_importer *im, lr_text json, lr_fault *fault)
{
    lr_arena arena = { 0 };
    const lr_schema *schema = NULL;
    const lr_status status = lr_schema_parse(&arena, json, &schema, fault);
    lr_arena_release(&arena);
    if (status == LR_NOMEM) {
        im->diagnostics->failed = true;
        lr_fault_set(fault, LR_FAULT_FAILED, "out of memory");
    }
    return status == LR_OK;
}

lr_text lr_import_output_schema(const lr_importer *im)
{
    lr_text unfilled;
    lr_fault ignored;
    const lr_text json = fill(im, im->from->output_schema.text, &unfilled);
    return is_schema(im, json, &ignored) ? json : LR_TEXT("");
}

void lr_import_settings(const lr_importer *im)
{
#define AS_KINDS(tag, name, kinds) kinds,
    static const uint32_t takers[] = { LR_SETTINGS(AS_KINDS) };
    lr_text *settings = im->to->settings;
    for (lr_setting setting = 0; setting < LR_SETTING_COUNT; setting++)
        if (takers[setting] >> im->to->kind & 1)
            settings[setting] = lr_import_property(im, lr_setting_names[setting]);

    lr_fault fault;
    if (lr_text_trim(settings[LR_SETTING_SCHEMA]).length == 0) {
        settings[LR_SETTING_SCHEMA] =
            im->to->kind == LR_STAGE_SINK ? LR_TEXT("") : lr_import_output_schema(im);
    } else if (!is_schema(im, settings[LR_SETTING_SCHEMA], &fault)) {
        settings[LR_SETTING_SCHEMA] = LR_TEXT("");
        lr_import_refuse(im, LR_CODE_CANNOT_RUN, "schema", keep(im, lr_text_of(fault.message)));
    }
}
