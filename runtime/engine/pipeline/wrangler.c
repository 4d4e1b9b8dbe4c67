/* A Wrangler stage: pick the field, test the precondition, run the recipe, fit the rows. */
#include "runtime/data/schema/fit.h"
#include "runtime/engine/pipeline/node.h"

static bool takes_whole_record(const lr_stage *stage)
{
    return lr_text_is(lr_text_trim(stage->settings[LR_SETTING_FIELD]), "#");
}

lr_text lr_wrangler_field(const lr_stage *stage)
{
    if (!lr_stage_has(stage, LR_SETTING_FIELD) || takes_whole_record(stage))
        return LR_TEXT("");
    const lr_text field = lr_text_trim(stage->settings[LR_SETTING_FIELD]);
    return lr_text_is(field, "*") ? LR_TEXT("") : field;
}

lr_status lr_row_as_value(lr_context *cx, const lr_row *row, lr_value *out)
{
    for (uint32_t i = 0; i < lr_row_width(row); i++)
        LR_TRY(lr_value_resolve(cx, &row->cells[i]));
    *out = (lr_value){ .type = LR_RECORD, .record = row };
    return LR_OK;
}

static lr_status pick_field(lr_context *cx, lr_text field, lr_row *row)
{
    const int32_t slot = lr_row_find_named(cx, row, field);
    if (slot == LR_MISSING)
        return lr_reject(cx, "the stage's `field` is `%.*s`, and the record has no such field",
                         LR_SHOW(field));
    const lr_value value = row->cells[slot];
    row->shape = &cx->shapes.empty;
    return lr_row_add_named(cx, row, field, value);
}

static lr_status wrap_record(lr_context *cx, const lr_schema *type, lr_row *row, lr_value *wrapped)
{
    lr_row *record = LR_NEW(&cx->arena, lr_row);
    if (!record)
        return LR_NOMEM;
    *record = *row;
    *row = lr_row_empty(cx);
    LR_TRY(lr_row_as_value(cx, record, wrapped));
    return lr_row_add_named(cx, row, lr_text_of(type && type->name ? type->name : "record"),
                            *wrapped);
}

static lr_status test_precondition(const lr_node_run *run, lr_row *row)
{
    lr_rows kept;
    const lr_status status = run->node->precondition->ops->apply(run->precondition, row, &kept);
    if (status == LR_REJECT)
        return lr_reject_as(run->cx, run->cx->fault.code, "in the precondition, %s",
                            run->cx->fault.message);
    return status;
}

static lr_status fit_rows(const lr_node_run *run, lr_value wrapped, const lr_rows *rows)
{
    for (lr_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        const bool is_untouched = wrapped.type == LR_RECORD && lr_row_width(row) == 1 &&
                                  row->cells[0].type == LR_RECORD &&
                                  row->cells[0].record == wrapped.record;
        if (is_untouched)
            LR_TRY(lr_row_copy(run->cx, wrapped.record, row));
        else if (run->node->schema)
            LR_TRY(lr_schema_fit(run->cx, run->node->schema, LR_FIT_DECLARED, row, row));
    }
    return LR_OK;
}

static lr_status apply(const lr_node_run *run, lr_row *row, lr_rows *out)
{
    const lr_node *node = run->node;
    const lr_text field = lr_wrangler_field(node->stage);
    lr_value wrapped = lr_null();
    if (field.length > 0)
        LR_TRY(pick_field(run->cx, field, row));
    else if (lr_stage_has(node->stage, LR_SETTING_FIELD) && takes_whole_record(node->stage))
        LR_TRY(wrap_record(run->cx, node->input->schema, row, &wrapped));
    if (node->precondition)
        LR_TRY(test_precondition(run, row));
    LR_TRY(node->recipe->ops->apply(run->recipe, row, out));
    return fit_rows(run, wrapped, out);
}

const lr_node_kind lr_wrangler_node = { .apply = apply };
