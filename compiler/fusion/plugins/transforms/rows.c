/* Running a small transform: reading the input's fields, and making the output's. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "compiler/infer/row_type.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/stored.h"
#include "runtime/data/schema/view.h"
#include "runtime/number/parse.h"
#include "runtime/text/escape.h"
#include "runtime/text/utf8.h"
#include "runtime/vm/machine.h"

int32_t lr_field_slot(const lr_row *row, lr_text name)
{
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++)
        if (lr_text_equal(lr_row_name(row, slot), name))
            return (int32_t)slot;
    return LR_MISSING;
}

lr_status lr_read_field(lr_context *cx, const lr_row *row, lr_text name, lr_types types,
                        lr_value *out)
{
    const int32_t slot = lr_field_slot(row, name);
    if (slot == LR_MISSING)
        return lr_reject(cx, "the row has no field `%.*s`", LR_SHOW(name));
    *out = row->cells[slot];
    LR_TRY(lr_view_plain(cx, out));
    if (lr_is(*out, types | LR_A(NULL)))
        return LR_OK;
    lr_buffer wanted = lr_scratch(cx);
    lr_write_type_names(types, &wanted);
    LR_TRY(lr_buffer_status(&wanted));
    return lr_reject(cx, "field `%.*s` holds %s, and must be %.*s", LR_SHOW(name),
                     lr_value_describe(cx, *out), (int)wanted.length, wanted.data);
}

lr_status lr_start_row(lr_context *cx, const lr_schema *output, const lr_row *from, lr_row *out)
{
    const lr_row empty = lr_row_empty(cx);
    return lr_match_row_by(cx, output, LR_MATCH_EXACT, from ? from : &empty, out);
}

lr_status lr_start_row_without(lr_context *cx, const lr_schema *output, lr_text name, lr_row *row)
{
    LR_TRY(lr_start_row(cx, output, row, row));
    const int32_t slot = lr_field_slot(row, name);
    if (slot != LR_MISSING)
        row->cells[slot] = lr_null();
    return LR_OK;
}

lr_status lr_finish_row(lr_context *cx, const lr_schema *output, const lr_row *filled, lr_row *out)
{
    return lr_schema_fit(cx, output, LR_FIT_LOSSLESS, filled, out);
}

static lr_status read_bytes(lr_context *cx, lr_text text, lr_value *out)
{
    lr_buffer bytes = lr_scratch(cx);
    for (size_t at = 0; at < text.length;) {
        size_t after = at + 2;
        const bool is_escape =
            lr_text_starts_with(lr_text_slice(text, at, text.length), LR_TEXT("\\x"));
        const int32_t escaped = is_escape ? lr_read_hex(text, &after, 2) : -1;
        const uint32_t byte = escaped >= 0 ? (uint32_t)escaped : lr_utf8_next(text, &at);
        if (byte > UINT8_MAX)
            return lr_reject(cx, "`%.*s` has a character that one byte cannot hold", LR_SHOW(text));
        lr_buffer_put(&bytes, (char)byte);
        at = escaped >= 0 ? after : at;
    }
    *out = lr_bytes(lr_buffer_view(&bytes));
    return lr_buffer_status(&bytes);
}

static lr_status read_stored(lr_context *cx, lr_type stored, lr_text text, lr_value *out)
{
    float single = 0;
    *out = (lr_value){ .type = (uint8_t)stored };
    switch (stored) {
    case LR_BOOLEAN:
        out->integer = lr_text_is_word(text, "true");
        return LR_OK;
    case LR_INT:
    case LR_LONG:
        return lr_parse_long(text, &out->integer) &&
                       (stored == LR_LONG || out->integer == (int32_t)out->integer)
                   ? LR_OK
                   : LR_MISMATCH;
    case LR_FLOAT:
        if (!lr_parse_float(text, &single))
            return LR_MISMATCH;
        out->real = single;
        return LR_OK;
    case LR_DOUBLE:
        return lr_parse_double(text, &out->real) ? LR_OK : LR_MISMATCH;
    case LR_BYTES:
        return read_bytes(cx, text, out);
    default:
        *out = lr_string(text);
        return stored == LR_STRING ? LR_OK : LR_MISMATCH;
    }
}

static lr_status from_text(lr_context *cx, const lr_schema *type, lr_text text, lr_value *out)
{
    *out = lr_string(text);
    if (type->kind == LR_SCHEMA_STRING)
        return LR_OK;
    if (type->kind == LR_SCHEMA_DECIMAL)
        return lr_fit_scalar(cx, type, LR_FIT_LOSSLESS, false, out);
    const lr_type stored = lr_schema_stored_type(type);
    const lr_status status = read_stored(cx, stored, text, out);
    if (status == LR_MISMATCH)
        return lr_reject(
            cx, "`%.*s` cannot be converted to `%s`%s", LR_SHOW(text),
            lr_schema_kind_name(type->kind),
            stored == lr_schema_value_type(type) ? "" : ", which is read as its stored number");
    return status == LR_OK ? lr_from_stored(cx, type, out) : status;
}

lr_status lr_field_from_text(lr_context *cx, const lr_field *field, lr_text text, lr_value *out)
{
    return lr_blame_field(cx, field->name, from_text(cx, lr_schema_plain(field->type), text, out));
}

lr_status lr_field_to_text(lr_context *cx, const lr_schema *declared, lr_value *value)
{
    lr_text text;
    LR_TRY(lr_view_plain(cx, value));
    if (lr_is(*value, LR_A(NULL) | LR_A(STRING)))
        return LR_OK;
    if (lr_is(*value, LR_A(BYTES) | LR_A(DECIMAL) | LR_A(BIGINT))) {
        LR_TRY(lr_view_text(cx, *value, &text));
    } else {
        LR_TRY(lr_to_stored(cx, declared, value));
        LR_TRY(lr_value_text(cx, *value, &text));
    }
    *value = lr_string(text);
    return LR_OK;
}

lr_status lr_transform_error(lr_call *call, const lr_row *input, int32_t code, lr_status status)
{
    if (status != LR_REJECT)
        return status;
    const char *message = lr_arena_copy(&call->cx->arena, lr_text_of(call->cx->fault.message));
    if (!message)
        return LR_NOMEM;
    LR_TRY(lr_emit_error(call, (lr_failed_row){ *input, lr_text_of(message), code }));
    return LR_DROP;
}
