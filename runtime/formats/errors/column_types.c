#include "runtime/formats/errors/column_types.h"

#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/match.h"
#include "runtime/number/decimal.h"

static const lr_schema_kind named_kinds[] = {
    LR_SCHEMA_INT,  LR_SCHEMA_FLOAT, LR_SCHEMA_DOUBLE,   LR_SCHEMA_DECIMAL,   LR_SCHEMA_BYTES,
    LR_SCHEMA_DATE, LR_SCHEMA_TIME,  LR_SCHEMA_DATETIME, LR_SCHEMA_TIMESTAMP, LR_SCHEMA_JSON,
};

/* LR_SCHEMA_NULL if the name is not that of one of those kinds. */
static lr_schema_kind kind_named(lr_text name)
{
    for (size_t i = 0; i < LR_COUNT(named_kinds); i++)
        if (lr_text_is(name, lr_schema_kind_name(named_kinds[i])))
            return named_kinds[i];
    return LR_SCHEMA_NULL;
}

static lr_status add_name(lr_context *cx, lr_row *names, lr_text column, const char *type)
{
    const lr_text name = lr_text_of(type);
    return kind_named(name) == LR_SCHEMA_NULL
               ? LR_OK
               : lr_row_add_named(cx, names, column, lr_string(name));
}

static lr_status as_record_or_null(lr_context *cx, lr_row names, lr_value *out)
{
    lr_row *kept = LR_NEW(&cx->arena, lr_row);
    if (!kept)
        return LR_NOMEM;
    *kept = names;
    *out = lr_null();
    return lr_row_width(kept) > 0 ? lr_row_as_value(cx, kept, out) : LR_OK;
}

lr_status lr_name_column_types(lr_context *cx, const lr_schema *record, lr_value *out)
{
    lr_row names = lr_row_empty(cx);
    for (const lr_field *field = record->fields; field < record->fields + record->count; field++)
        LR_TRY(add_name(cx, &names, field->name,
                        lr_schema_kind_name(lr_schema_plain(field->type)->kind)));
    return as_record_or_null(cx, names, out);
}

lr_status lr_name_value_types(lr_context *cx, const lr_row *row, lr_value *out)
{
    lr_row names = lr_row_empty(cx);
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++)
        LR_TRY(add_name(cx, &names, lr_row_name(row, slot), lr_type_name(row->cells[slot].type)));
    return as_record_or_null(cx, names, out);
}

lr_status lr_read_column_types(lr_context *cx, const lr_json *names, lr_arena *arena,
                               const lr_schema **out)
{
    if (names->kind != LR_JSON_OBJECT)
        return lr_reject(cx, "the `types` of an error record must be an object");
    lr_schema *record = lr_schema_new(arena, LR_SCHEMA_RECORD);
    lr_field *fields = LR_NEW_ARRAY(arena, lr_field, names->length);
    if (!record || !fields)
        return LR_NOMEM;
    for (uint32_t i = 0; i < names->length; i++) {
        const lr_json_member *member = &names->members[i];
        const lr_schema_kind kind = member->value.kind == LR_JSON_STRING
                                        ? kind_named(lr_json_chars(&member->value))
                                        : LR_SCHEMA_NULL;
        if (kind == LR_SCHEMA_NULL)
            return lr_reject(cx, "the error record gives `%.*s` an unknown type",
                             LR_SHOW(member->key));
        const lr_text name = { lr_arena_copy(arena, member->key), member->key.length };
        fields[i] = (lr_field){ name, name, lr_schema_or_null(arena, lr_schema_new(arena, kind)) };
        if (!name.data || !fields[i].type)
            return LR_NOMEM;
    }
    record->fields = fields;
    record->count = names->length;
    *out = record;
    return LR_OK;
}

/* Fitting would take a decimal to a declared scale, and a JSON string for JSON's text. */
static lr_status restore(lr_context *cx, const lr_schema *type, lr_value *value)
{
    const lr_schema_kind kind = lr_schema_plain(type)->kind;
    if (kind != LR_SCHEMA_DECIMAL && kind != LR_SCHEMA_JSON)
        return lr_schema_fit_value(cx, type, LR_FIT_INPUT, value);
    if (value->type != LR_LAZY_SCALAR)
        return LR_OK;
    const lr_text text = lr_chars(*value);
    *value = (lr_value){ kind == LR_SCHEMA_JSON ? LR_JSON : LR_DECIMAL };
    return kind == LR_SCHEMA_JSON ? lr_json_parse(cx, text, LR_JSON_STRICT, &value->json)
                                  : lr_decimal_parse(cx, text, &value->decimal);
}

lr_status lr_restore_column_types(lr_context *cx, const lr_schema *record, lr_row *row)
{
    for (const lr_field *field = record->fields; field < record->fields + record->count; field++) {
        const int32_t slot = lr_row_find_named(cx, row, field->name);
        if (slot != LR_MISSING)
            LR_TRY(lr_blame_field(cx, field->name, restore(cx, field->type, &row->cells[slot])));
    }
    return LR_OK;
}
