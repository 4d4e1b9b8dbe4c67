/* Around its recipe, a Wrangler stage picks the field to start from and fits the rows to its
 * schema. */
#include "compiler/fusion/steps.h"

#include "runtime/data/schema/fit.h"

bool lr_wrangler_nests_record(const lr_stage *stage)
{
    return lr_text_is(lr_text_trim(stage->settings[LR_SETTING_FIELD]), "#");
}

lr_text lr_wrangler_field(const lr_stage *stage)
{
    const lr_text field = lr_text_trim(stage->settings[LR_SETTING_FIELD]);
    return lr_text_is(field, "*") || lr_wrangler_nests_record(stage) ? LR_TEXT("") : field;
}

/* The column that these two steps make, which each thread caches for itself. */
static lr_column *column_of(lr_call *call)
{
    lr_column *column = call->local;
    column->text = *(const lr_text *)call->prepared;
    return column;
}

static lr_status pick_field(lr_call *call, lr_row *row)
{
    lr_column *field = column_of(call);
    const int32_t slot = lr_row_find(call->cx, row, field);
    if (slot == LR_MISSING)
        return lr_reject(call->cx,
                         "the stage's `field` is `%.*s`, and the record has no such field",
                         LR_SHOW(field->text));
    const lr_value value = row->cells[slot];
    row->shape = &call->cx->shapes.empty;
    return lr_row_add(call->cx, row, field, value);
}

/* The last record that a thread nested. The stage's last step must recognise it. */
static const lr_local_kind nested_record = { sizeof(const lr_row *) };

static lr_status nest_record(lr_call *call, lr_row *row)
{
    const lr_row **remembered = lr_context_local(call->cx, &nested_record);
    lr_row *record = LR_NEW(&call->cx->arena, lr_row);
    if (!remembered || !record)
        return LR_NOMEM;
    *record = *row;
    *remembered = record;
    *row = lr_row_empty(call->cx);
    lr_value value;
    LR_TRY(lr_row_as_value(call->cx, record, &value));
    return lr_row_add(call->cx, row, column_of(call), value);
}

static lr_status fit_row(lr_call *call, lr_row *row)
{
    return lr_schema_fit(call->cx, call->prepared, LR_FIT_DECLARED, row, row);
}

/* A nested record that the recipe left alone goes on as it came. */
static lr_status unnest_or_fit_row(lr_call *call, lr_row *row)
{
    const lr_row **remembered = lr_context_local(call->cx, &nested_record);
    if (!remembered)
        return LR_NOMEM;
    if (lr_row_width(row) == 1 && row->cells[0].type == LR_RECORD &&
        row->cells[0].record == *remembered)
        return lr_row_copy(call->cx, *remembered, row);
    return call->prepared ? fit_row(call, row) : LR_OK;
}

lr_status lr_add_wrangler_steps(lr_plan *plan, const lr_stage *stage, const lr_schema *input,
                                lr_node *node)
{
    static const lr_directive pick = { "pick-field", .local_size = sizeof(lr_column),
                                       .run = pick_field };
    static const lr_directive nest = { "nest-record", .local_size = sizeof(lr_column),
                                       .run = nest_record };
    static const lr_directive fit = { "fit", .run = fit_row };
    static const lr_directive unnest = { "unnest-or-fit", .run = unnest_or_fit_row };
    const bool nests = lr_wrangler_nests_record(stage);
    lr_text *name = LR_NEW(&plan->cx->arena, lr_text);
    if (!name)
        return LR_NOMEM;
    *name = nests ? lr_text_of(input && input->name ? input->name : "record")
                  : lr_wrangler_field(stage);
    if (name->length > 0)
        LR_TRY(lr_plan_built_in(plan, nests ? &nest : &pick, name, &node->parts[LR_PART_BUILT_IN]));
    if (!nests && !node->schema)
        return LR_OK;
    return lr_plan_built_in(plan, nests ? &unnest : &fit, node->schema, &node->parts[LR_PART_FIT]);
}
