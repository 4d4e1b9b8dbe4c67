#include "runtime/formats/avro/write.h"

#include "runtime/data/schema/avro_types.h"
#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/view.h"
#include "runtime/formats/protobuf/wire.h"
#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

static void put_long(lr_buffer *out, int64_t number)
{
    lr_put_varint(out, lr_zigzag(number));
}

static void put_bytes(lr_buffer *out, lr_text bytes)
{
    put_long(out, (int64_t)bytes.length);
    lr_buffer_text(out, bytes);
}

void lr_avro_put_header(lr_text schema, const char *codec, lr_text marker, lr_buffer *out)
{
    const lr_text metadata[] = { LR_TEXT("avro.schema"), schema, LR_TEXT("avro.codec"),
                                 lr_text_of(codec) };
    lr_buffer_string(out, LR_AVRO_MAGIC);
    put_long(out, LR_COUNT(metadata) / 2);
    for (size_t i = 0; i < LR_COUNT(metadata); i++)
        put_bytes(out, metadata[i]);
    put_long(out, 0);
    lr_buffer_text(out, marker);
}

lr_status lr_avro_write_header(const lr_schema *record, lr_schema_form form, lr_text marker,
                               lr_buffer *out)
{
    lr_buffer json = { 0 };
    const lr_status status = lr_schema_write(record, form, false, &json);
    lr_avro_put_header(lr_buffer_view(&json), "null", marker, out);
    lr_buffer_release(&json);
    return status == LR_OK ? lr_buffer_status(out) : status;
}

void lr_avro_open_block(size_t row_count, size_t byte_count, lr_buffer *out)
{
    put_long(out, (int64_t)row_count);
    put_long(out, (int64_t)byte_count);
}

static lr_status write_decimal(lr_context *cx, const lr_schema *type, lr_value value,
                               lr_buffer *out)
{
    lr_text bytes = { 0 };
    LR_TRY(lr_fit_digits(cx, type, &value));
    LR_TRY(lr_decimal_to_bytes(cx, value.decimal, &bytes));
    if (type->is_fixed && bytes.length > type->size)
        return lr_reject(cx, "%s does not fit in %u bytes", lr_value_describe(cx, value),
                         type->size);
    if (!type->is_fixed)
        put_long(out, (int64_t)bytes.length);
    for (size_t i = bytes.length; i < type->size; i++)
        lr_buffer_put(out, lr_decimal_sign(value.decimal) < 0 ? '\xFF' : '\0');
    lr_buffer_text(out, bytes);
    return LR_OK;
}

static lr_status write_time(lr_context *cx, const lr_schema *type, lr_value value, lr_buffer *out)
{
    int64_t count = value.integer;
    if (type->ticks > 0 ? !lr_temporal_to_epoch(value, lr_avro_ticks(type), &count)
                        : count != (int32_t)count)
        return lr_reject(cx, "%s is out of Avro's range", lr_value_describe(cx, value));
    put_long(out, count);
    return LR_OK;
}

static lr_status write_text(lr_context *cx, const lr_schema *type, lr_value value, lr_buffer *out)
{
    lr_text text;
    if (type->kind == LR_SCHEMA_JSON) {
        lr_buffer json = lr_scratch(cx);
        LR_TRY(lr_json_write_value(cx, value, &json));
        text = lr_buffer_view(&json);
    } else {
        LR_TRY(lr_view_text(cx, value, &text));
    }
    put_bytes(out, text);
    return LR_OK;
}

static lr_status write_value(lr_context *cx, const lr_schema *type, lr_value value, lr_buffer *out);

static lr_status write_collection(lr_context *cx, const lr_schema *type, lr_value value,
                                  lr_buffer *out)
{
    const size_t count = type->keys ? value.map->count : value.length;
    if (count > 0)
        put_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        if (type->keys)
            LR_TRY(write_text(cx, type->keys, value.map->entries[2 * i], out));
        LR_TRY(write_value(cx, type->items,
                           type->keys ? value.map->entries[2 * i + 1] : value.items[i], out));
    }
    put_long(out, 0);
    return LR_OK;
}

/* Fitting has given the value the type of one of the branches. */
static const lr_schema *write_branch(const lr_schema *choice, lr_value value, lr_buffer *out)
{
    const lr_schema *type = lr_schema_for_value(choice, value);
    uint32_t branch = 0;
    while (value.type == LR_NULL ? choice->fields[branch].type->kind != LR_SCHEMA_NULL
                                 : choice->fields[branch].type != type)
        branch++;
    put_long(out, branch);
    return choice->fields[branch].type;
}

static lr_status write_value(lr_context *cx, const lr_schema *type, lr_value value, lr_buffer *out)
{
    if (type->kind == LR_SCHEMA_UNION)
        type = write_branch(type, value, out);
    else if (LR_UNLIKELY(type->has_default) && value.type == LR_NULL)
        return lr_reject(cx, "it is required, and only BigQuery can fill in its default");
    switch (type->kind) {
    case LR_SCHEMA_NULL:
        break;
    case LR_SCHEMA_BOOLEAN:
        lr_buffer_put(out, (char)value.integer);
        break;
    case LR_SCHEMA_INT:
    case LR_SCHEMA_LONG:
        put_long(out, value.integer);
        break;
    case LR_SCHEMA_FLOAT:
        lr_buffer_append(out, &(float){ (float)value.real }, sizeof(float));
        break;
    case LR_SCHEMA_DOUBLE:
        lr_buffer_append(out, &value.real, sizeof value.real);
        break;
    case LR_SCHEMA_BYTES:
        if (!type->is_fixed)
            put_long(out, value.length);
        lr_buffer_text(out, lr_chars(value));
        break;
    case LR_SCHEMA_ENUM:
        put_long(out, lr_enum_ordinal(type, lr_chars(value)));
        break;
    case LR_SCHEMA_DECIMAL:
        return write_decimal(cx, type, value, out);
    case LR_SCHEMA_RECORD:
        return lr_avro_write_row(cx, type, value.record, out);
    case LR_SCHEMA_ARRAY:
    case LR_SCHEMA_MAP:
        return write_collection(cx, type, value, out);
    default:
        return type->kind == LR_SCHEMA_DATE || type->ticks > 0 ? write_time(cx, type, value, out)
                                                               : write_text(cx, type, value, out);
    }
    return LR_OK;
}

lr_status lr_avro_write_row(lr_context *cx, const lr_schema *record, const lr_row *row,
                            lr_buffer *out)
{
    for (uint32_t i = 0; i < record->count; i++) {
        const lr_status status = write_value(cx, record->fields[i].type, row->cells[i], out);
        if (status == LR_REJECT)
            return lr_reject(cx, "field `%.*s`: %s", LR_SHOW(record->fields[i].name),
                             cx->fault.message);
        LR_TRY(status);
    }
    return lr_buffer_status(out);
}
