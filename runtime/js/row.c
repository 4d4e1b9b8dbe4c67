/* Building a row changes the context, which outlasts the runtime, so all of this is a critical
 * section. It is left only for the calls that may run the script's own code, such as a getter. */
#include "runtime/js/row.h"

#include "runtime/data/schema/match.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/stored.h"
#include "runtime/json/spread.h"

#include <math.h>

typedef struct reader {
    lr_js_engine *engine;
    JSContext *context;
    lr_context *cx;
    uint64_t depth;
} reader;

static lr_status read_value(reader r, const lr_schema *type, JSValue given, lr_value *out);

/* ---- Calls that may run the script ---- */

/* Ends such a call, which began by leaving the critical section. */
static lr_status come_back(reader r, bool has_thrown)
{
    const lr_status status = has_thrown ? lr_js_take_exception(r.engine, &r.cx->fault) : LR_OK;
    lr_js_enter_critical();
    return status;
}

/* Frees the atom. */
static lr_status read_property(reader r, const lr_schema *type, JSValue object, JSAtom key,
                               lr_value *out)
{
    lr_js_leave_critical();
    const JSValue given =
        key == JS_ATOM_NULL ? JS_EXCEPTION : JS_GetProperty(r.context, object, key);
    JS_FreeAtom(r.context, key);
    LR_TRY(come_back(r, JS_IsException(given)));
    const lr_status status = read_value(r, type, given, out);
    JS_FreeValue(r.context, given);
    return status;
}

/* ---- Values. LR_MISMATCH means that the type does not take such a value. ---- */

/* As Java casts a double: toward zero, with NaN as 0, and sticking at the limits. */
static int64_t cut_number(double number, int64_t max)
{
    if (isnan(number))
        return 0;
    if (number >= (double)max)
        return max;
    return number <= (double)(-max - 1) ? -max - 1 : (int64_t)number;
}

static lr_status read_items(reader r, const lr_schema *type, JSValue array, lr_value *out)
{
    if (JS_IsArray(r.context, array) != 1)
        return LR_MISMATCH;
    lr_value length;
    LR_TRY(read_property(r, &(lr_schema){ LR_SCHEMA_INT }, array, JS_NewAtom(r.context, "length"),
                         &length));
    *out = lr_sequence(LR_LIST, NULL, (uint32_t)length.integer);
    LR_TRY(lr_value_descend(r.cx, *out, r.depth++));
    out->items = LR_NEW_ARRAY(&r.cx->arena, lr_value, out->length);
    if (!out->items)
        return LR_NOMEM;
    for (uint32_t i = 0; i < out->length; i++)
        LR_TRY(read_property(r, type, array, JS_NewAtomUInt32(r.context, i), &out->items[i]));
    return LR_OK;
}

static lr_status read_bytes(reader r, JSValue array, lr_value *out)
{
    lr_value numbers;
    LR_TRY(read_items(r, &(lr_schema){ LR_SCHEMA_INT }, array, &numbers));
    lr_buffer bytes = lr_scratch(r.cx);
    for (uint32_t i = 0; i < numbers.length; i++)
        lr_buffer_put(&bytes, (char)numbers.items[i].integer);
    *out = lr_bytes(lr_buffer_view(&bytes));
    return lr_buffer_status(&bytes);
}

static lr_status read_string(reader r, JSValue string, lr_value *out)
{
    lr_text text = { 0 };
    LR_TRY(lr_js_copy_string(r.engine, r.cx, string, &text));
    *out = lr_string(text);
    return LR_OK;
}

static lr_status read_number(reader r, lr_type type, JSValue given, lr_value *out)
{
    double number = 0;
    if (!JS_IsNumber(given) || JS_ToFloat64(r.context, &number, given) != 0)
        return LR_MISMATCH;
    if (type == LR_INT)
        *out = lr_int((int32_t)cut_number(number, INT32_MAX));
    else if (type == LR_LONG)
        *out = lr_long(cut_number(number, INT64_MAX));
    else
        *out = type == LR_FLOAT ? lr_float((float)number) : lr_double(number);
    return LR_OK;
}

static lr_status read_stored(reader r, lr_type type, JSValue given, lr_value *out)
{
    switch (type) {
    case LR_BOOLEAN:
        *out = lr_boolean(JS_ToBool(r.context, given) > 0);
        return JS_IsBool(given) ? LR_OK : LR_MISMATCH;
    case LR_STRING:
        return JS_IsString(given) ? read_string(r, given, out) : LR_MISMATCH;
    case LR_BYTES:
        return read_bytes(r, given, out);
    default:
        return read_number(r, type, given, out);
    }
}

static lr_status read_entry(reader r, const lr_schema *type, JSValue object, JSAtom key,
                            lr_value entry[2])
{
    const JSValue name = JS_AtomToString(r.context, key);
    const lr_status status = read_string(r, name, &entry[0]);
    JS_FreeValue(r.context, name);
    LR_TRY(status);
    LR_TRY(lr_fit_scalar(r.cx, lr_schema_plain(type->keys), LR_FIT_DECLARED, false, &entry[0]));
    return read_property(r, type->items, object, JS_DupAtom(r.context, key), &entry[1]);
}

static lr_status read_entries(reader r, const lr_schema *type, JSValue object,
                              const JSPropertyEnum *keys, uint32_t count, lr_value *out)
{
    lr_map *map = LR_NEW(&r.cx->arena, lr_map);
    lr_value *entries = LR_NEW_ARRAY(&r.cx->arena, lr_value, 2 * (size_t)count);
    if (!map || !entries)
        return LR_NOMEM;
    *map = (lr_map){ entries, count };
    *out = (lr_value){ .type = LR_MAP, .map = map };
    LR_TRY(lr_value_descend(r.cx, *out, r.depth++));
    for (size_t i = 0; i < count; i++)
        LR_TRY(read_entry(r, type, object, keys[i].atom, &entries[2 * i]));
    return LR_OK;
}

static lr_status read_map(reader r, const lr_schema *type, JSValue object, lr_value *out)
{
    JSPropertyEnum *keys = NULL;
    uint32_t count = 0;
    lr_js_leave_critical();
    LR_TRY(come_back(r, JS_GetOwnPropertyNames(r.context, &keys, &count, object,
                                               JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY) != 0));
    const lr_status status = read_entries(r, type, object, keys, count, out);
    for (uint32_t i = 0; i < count; i++)
        JS_FreeAtom(r.context, keys[i].atom);
    js_free(r.context, keys);
    return status;
}

/* On LR_MISMATCH, the fault names the field. */
static lr_status read_fields(reader r, const lr_schema *record, JSValue object, lr_row *out)
{
    *out = lr_row_empty(r.cx);
    LR_TRY(lr_match_row(r.cx, record, out, out));
    LR_TRY(lr_value_descend(r.cx, (lr_value){ .type = LR_RECORD, .record = out }, r.depth++));
    for (uint32_t i = 0; i < record->count; i++) {
        const lr_field *field = &record->fields[i];
        const JSAtom key = JS_NewAtomLen(r.context, field->name.data, field->name.length);
        const lr_status status = read_property(r, field->type, object, key, &out->cells[i]);
        if (status == LR_MISMATCH)
            lr_fault_set(&r.cx->fault, LR_FAULT_FAILED, "field `%.*s` needs a value of type `%s`",
                         LR_SHOW(field->name),
                         lr_schema_kind_name(lr_schema_plain(field->type)->kind));
        LR_TRY(lr_blame_field(r.cx, field->name, status));
    }
    return LR_OK;
}

static lr_status read_record(reader r, const lr_schema *type, JSValue object, lr_value *out)
{
    lr_row *row = LR_NEW(&r.cx->arena, lr_row);
    *out = (lr_value){ .type = LR_RECORD, .record = row };
    return row ? read_fields(r, type, object, row) : LR_NOMEM;
}

/* Null takes any value, so it is tried last, wherever the schema has it. */
static lr_status read_union(reader r, const lr_schema *choice, JSValue given, lr_value *out)
{
    for (uint32_t i = 0; i < choice->count; i++) {
        const lr_schema *branch = choice->fields[i].type;
        const lr_status status =
            branch->kind == LR_SCHEMA_NULL ? LR_MISMATCH : read_value(r, branch, given, out);
        if (status != LR_MISMATCH)
            return status;
    }
    *out = lr_null();
    return lr_schema_is_nullable(choice) ? LR_OK : LR_MISMATCH;
}

static lr_status read_value(reader r, const lr_schema *type, JSValue given, lr_value *out)
{
    switch (type->kind) {
    case LR_SCHEMA_NULL:
        *out = lr_null();
        return LR_OK;
    case LR_SCHEMA_UNION:
        return read_union(r, type, given, out);
    case LR_SCHEMA_ARRAY:
        return read_items(r, type->items, given, out);
    case LR_SCHEMA_MAP:
        return JS_IsObject(given) ? read_map(r, type, given, out) : LR_MISMATCH;
    case LR_SCHEMA_RECORD:
        return JS_IsObject(given) ? read_record(r, type, given, out) : LR_MISMATCH;
    default:
        LR_TRY(read_stored(r, lr_schema_stored_type(type), given, out));
        return lr_from_stored(r.cx, type, out);
    }
}

/* ---- Rows ---- */

static lr_status read_as_json(reader r, JSValue object, lr_row *out)
{
    lr_js_leave_critical();
    const JSValue json = JS_JSONStringify(r.context, object, JS_UNDEFINED, JS_UNDEFINED);
    LR_TRY(come_back(r, JS_IsException(json)));
    lr_value text;
    const lr_status status = read_string(r, json, &text);
    JS_FreeValue(r.context, json);
    LR_TRY(status);
    return lr_json_read_row(r.cx, lr_chars(text), out);
}

lr_status lr_js_read_row(lr_js_engine *engine, lr_context *cx, const lr_schema *record,
                         JSValue object, lr_row *out)
{
    const reader r = { engine, engine->context, cx };
    lr_js_enter_critical();
    lr_status status = LR_OK;
    if (!JS_IsObject(object))
        status = lr_reject(cx, "the record must be an object");
    else
        status = record ? read_fields(r, record, object, out) : read_as_json(r, object, out);
    lr_js_leave_critical();
    return status == LR_MISMATCH ? LR_REJECT : status;
}
