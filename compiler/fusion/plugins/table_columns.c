#include "compiler/fusion/plugins/table_columns.h"

#include "runtime/data/schema/stored.h"
#include "runtime/vm/machine.h"

/* The rows' type for the column if the two are of those kinds, or else NULL. */
static const lr_schema *type_given(const lr_schema *rows, lr_schema_kind given,
                                   const lr_field *column, lr_schema_kind declared)
{
    const lr_field *field = lr_record_field(rows, column->column);
    if (!field || lr_schema_is_choice(field->type) || lr_schema_is_choice(column->type))
        return NULL;
    const lr_schema *type = lr_schema_plain(field->type);
    return type->kind == given && lr_schema_plain(column->type)->kind == declared ? type : NULL;
}

lr_status lr_widen_columns(lr_arena *arena, const lr_schema *rows, const lr_schema **columns)
{
    if (!rows || !*columns)
        return LR_OK;
    lr_schema *record = LR_NEW(arena, lr_schema);
    lr_field *fields = LR_NEW_ARRAY(arena, lr_field, (*columns)->count);
    if (!record || !fields)
        return LR_NOMEM;
    *record = **columns;
    for (uint32_t i = 0; i < record->count; i++) {
        lr_field *field = &fields[i];
        *field = record->fields[i];
        const lr_schema *wider = type_given(rows, LR_SCHEMA_LONG, field, LR_SCHEMA_INT);
        if (!wider)
            wider = type_given(rows, LR_SCHEMA_DOUBLE, field, LR_SCHEMA_FLOAT);
        if (wider)
            field->type =
                lr_schema_is_nullable(field->type) ? lr_schema_or_null(arena, wider) : wider;
        if (!field->type)
            return LR_NOMEM;
    }
    record->fields = fields;
    *columns = record;
    return LR_OK;
}

static lr_status count_microseconds(lr_call *call, lr_row *row)
{
    const lr_text_list *names = call->prepared;
    for (uint32_t i = 0; i < names->count; i++) {
        const int32_t slot = lr_row_find_named(call->cx, row, names->items[i]);
        if (slot != LR_MISSING)
            LR_TRY(lr_to_stored(call->cx, NULL, &row->cells[slot]));
    }
    return LR_OK;
}

lr_status lr_count_timestamps(lr_lowering *l, const lr_schema *columns)
{
    static const lr_directive step = { "count-microseconds", .run = count_microseconds };
    lr_text_list *names = LR_NEW(l->arena, lr_text_list);
    if (!names)
        return LR_NOMEM;
    *names = (lr_text_list){ 0 };
    for (uint32_t i = 0; columns && i < columns->count; i++)
        if (type_given(l->input, LR_SCHEMA_TIMESTAMP, &columns->fields[i], LR_SCHEMA_LONG))
            LR_TRY(LR_PUSH(l->arena, *names, columns->fields[i].column));
    if (names->count == 0)
        return LR_OK;
    lr_node node = { LR_NODE_STEPS };
    LR_TRY(lr_plan_built_in(l->plan, &step, names, &node.parts[LR_PART_BUILT_IN]));
    return lr_add_node(l, node);
}
