#include "runtime/data/schema/stored_json.h"

#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/match.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/stored.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/print.h"

/* The parser has bounded the depth of the JSON, and each of these functions goes one level in. */

static lr_status read_record(lr_context *cx, const lr_schema *record, lr_value object, lr_row *out)
{
    LR_TRY(lr_view_members(cx, object, out));
    LR_TRY(lr_match_row(cx, record, out, out));
    for (uint32_t i = 0; i < record->count; i++) {
        const lr_field *field = &record->fields[i];
        LR_TRY(lr_blame_field(cx, field->name,
                              lr_stored_json_read_value(cx, field->type, &out->cells[i])));
    }
    return LR_OK;
}

static lr_status read_map(lr_context *cx, const lr_schema *type, lr_value *value)
{
    const lr_json *object = value->json;
    lr_map *map = LR_NEW(&cx->arena, lr_map);
    lr_value *entries = LR_NEW_ARRAY(&cx->arena, lr_value, 2 * (size_t)object->length);
    if (!map || !entries)
        return LR_NOMEM;
    *map = (lr_map){ entries, object->length };
    for (uint32_t i = 0; i < object->length; i++, entries += 2) {
        entries[0] = lr_string(object->members[i].key);
        entries[1] = lr_json_value(&object->members[i].value);
        LR_TRY(lr_stored_json_read_value(cx, type->keys, &entries[0]));
        LR_TRY(lr_stored_json_read_value(cx, type->items, &entries[1]));
    }
    *value = (lr_value){ .type = LR_MAP, .map = map };
    return LR_OK;
}

static lr_status read_array(lr_context *cx, const lr_schema *item_type, lr_value *value)
{
    LR_TRY(lr_view_items(cx, *value, value));
    for (uint32_t i = 0; i < value->length; i++)
        LR_TRY(lr_stored_json_read_value(cx, item_type, &value->items[i]));
    return LR_OK;
}

static lr_status read_bytes(lr_context *cx, const lr_schema *type, lr_value *value)
{
    static const lr_schema byte = { LR_SCHEMA_INT };
    LR_TRY(read_array(cx, &byte, value));
    char *bytes = lr_arena_alloc(&cx->arena, value->length);
    if (!bytes)
        return LR_NOMEM;
    for (uint32_t i = 0; i < value->length; i++)
        bytes[i] = (char)value->items[i].integer;
    *value = lr_bytes((lr_text){ bytes, value->length });
    return lr_from_stored(cx, type, value);
}

/* `spelling` is the value as the JSON has it, which keeps all of a number's digits. */
static lr_status read_scalar(lr_context *cx, const lr_schema *type, lr_value spelling,
                             lr_value *value)
{
    const lr_type stored = lr_schema_stored_type(type);
    const bool is_decimal = type->kind == LR_SCHEMA_DECIMAL;
    if ((stored == LR_BOOLEAN) != (value->type == LR_BOOLEAN) ||
        (stored == LR_BYTES && !is_decimal))
        return LR_MISMATCH;
    if ((stored == LR_STRING || is_decimal) && value->type != LR_STRING) {
        lr_text digits;
        LR_TRY(lr_value_text(cx, spelling, &digits));
        *value = lr_string(digits);
    }
    if (is_decimal)
        return lr_fit_scalar(cx, type, LR_FIT_LOSSLESS, true, value);
    const lr_schema stored_as = { stored == LR_INT    ? LR_SCHEMA_INT
                                  : stored == LR_LONG ? LR_SCHEMA_LONG
                                                      : type->kind };
    if (stored != LR_STRING)
        LR_TRY(lr_fit_scalar(cx, &stored_as, LR_FIT_DECLARED, true, value));
    return lr_from_stored(cx, type, value);
}

static bool is_written_as(const lr_schema *type, lr_value value)
{
    const lr_type stored = lr_schema_stored_type(type);
    if (lr_has_members(value))
        return stored == LR_RECORD || stored == LR_MAP;
    if (lr_has_items(value))
        return stored == LR_LIST || stored == LR_BYTES;
    if (type->kind == LR_SCHEMA_DECIMAL)
        return value.type != LR_BOOLEAN;
    return lr_is(value, LR_NUMBERS) ? LR_NUMBERS >> stored & 1 : value.type == stored;
}

/* NULL if a union has no branch for such a value. */
static const lr_schema *choose_type(const lr_schema *declared, lr_value value)
{
    if (declared->kind != LR_SCHEMA_UNION)
        return declared;
    const lr_field *nearest = lr_union_branch(declared, value);
    for (uint32_t i = 0; !nearest && i < declared->count; i++)
        if (is_written_as(declared->fields[i].type, value))
            nearest = &declared->fields[i];
    return nearest ? nearest->type : NULL;
}

static lr_status read_present(lr_context *cx, const lr_schema *type, lr_value spelling,
                              lr_value *value)
{
    if (value->type != LR_JSON)
        return read_scalar(cx, type, spelling, value);
    if (!is_written_as(type, *value))
        return LR_MISMATCH;
    if (type->kind == LR_SCHEMA_ARRAY)
        return read_array(cx, type->items, value);
    if (type->kind == LR_SCHEMA_MAP)
        return read_map(cx, type, value);
    if (type->kind != LR_SCHEMA_RECORD)
        return read_bytes(cx, type, value);
    lr_row *row = LR_NEW(&cx->arena, lr_row);
    LR_TRY(row ? read_record(cx, type, *value, row) : LR_NOMEM);
    *value = (lr_value){ .type = LR_RECORD, .record = row };
    return LR_OK;
}

lr_status lr_stored_json_read_value(lr_context *cx, const lr_schema *declared, lr_value *value)
{
    const lr_value spelling = *value;
    LR_TRY(lr_view_plain(cx, value));
    if (value->type == LR_NULL)
        return lr_schema_is_nullable(declared)
                   ? LR_OK
                   : lr_reject(cx, "it is not nullable, and has no value");
    const lr_value given = *value;
    const lr_schema *type = choose_type(declared, given);
    const lr_status status = type ? read_present(cx, type, spelling, value) : LR_MISMATCH;
    if (status != LR_MISMATCH)
        return status;
    return lr_reject(cx, "%s does not fit the type `%s`", lr_value_describe(cx, given),
                     lr_schema_kind_name(lr_schema_plain(declared)->kind));
}

lr_status lr_stored_json_read(lr_context *cx, const lr_schema *record, lr_text text, lr_row *out)
{
    const lr_json *root = NULL;
    LR_TRY(lr_json_parse(cx, text, LR_JSON_STRICT, &root));
    if (root->kind != LR_JSON_OBJECT)
        return lr_reject(cx, "`%.*s` is not a JSON object", LR_SHOW(text));
    return read_record(cx, record, lr_json_value(root), out);
}
