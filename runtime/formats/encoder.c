#include "runtime/formats/encoder.h"

#include "runtime/json/print.h"

static lr_status encode_jsonl(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                              lr_buffer *out)
{
    (void)encoder;
    LR_TRY(lr_json_write_row(cx, row, out));
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

const lr_encoder lr_jsonl_encoder = { .encode = encode_jsonl };

static lr_status write_typed(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out);

/* Each part is `[name, type, value]`, or in a list `[type, value]`. */
static lr_status write_parts(lr_context *cx, lr_value whole, uint64_t depth, lr_buffer *out)
{
    LR_TRY(lr_value_descend(cx, whole, depth));
    const size_t count = whole.type == LR_RECORD ? lr_row_width(whole.record)
                         : whole.type == LR_MAP  ? whole.map->count
                                                 : whole.length;
    lr_buffer_put(out, '[');
    for (size_t i = 0; i < count; i++) {
        lr_buffer_string(out, i > 0 ? ",[" : "[");
        if (!lr_is(whole, LR_SEQUENCES)) {
            lr_text name;
            if (whole.type == LR_MAP)
                LR_TRY(lr_value_text(cx, whole.map->entries[2 * i], &name));
            else
                name = lr_row_name(whole.record, (uint32_t)i);
            lr_json_write_string(cx, name, LR_JSON_PLAIN, out);
            lr_buffer_put(out, ',');
        }
        const lr_value part = whole.type == LR_RECORD ? whole.record->cells[i]
                              : whole.type == LR_MAP  ? whole.map->entries[2 * i + 1]
                                                      : whole.items[i];
        LR_TRY(write_typed(cx, part, depth + 1, out));
        lr_buffer_put(out, ']');
    }
    lr_buffer_put(out, ']');
    return LR_OK;
}

static lr_status write_typed(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    LR_TRY(lr_value_resolve(cx, &value));
    if (value.type == LR_JSON)
        LR_TRY(lr_json_unwrap(cx, value.json, &value));
    if (lr_is_json(value, LR_JSON_NULL))
        value = lr_null();
    const lr_type type = lr_type_written_as(value.type);
    lr_buffer_put(out, '"');
    lr_buffer_string(out, lr_type_name(type));
    lr_buffer_string(out, "\",");
    if (lr_is(value, LR_CONTAINERS))
        return write_parts(cx, value, depth, out);
    const char *quote = type == LR_DECIMAL ? "\"" : "";
    lr_buffer_string(out, quote);
    LR_TRY(lr_json_write_value(cx, value, out));
    lr_buffer_string(out, quote);
    return LR_OK;
}

static lr_status encode_typed(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                              lr_buffer *out)
{
    (void)encoder;
    LR_TRY(write_parts(cx, (lr_value){ .type = LR_RECORD, .record = row }, 0, out));
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

const lr_encoder lr_typed_encoder = { .encode = encode_typed };

static lr_status encode_raw(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                            lr_buffer *out)
{
    (void)encoder;
    (void)cx;
    lr_buffer_text(out, lr_chars(row->cells[0]));
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

const lr_encoder lr_raw_encoder = { .encode = encode_raw };
