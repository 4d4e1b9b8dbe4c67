#include "runtime/formats/parquet/thrift.h"

#include "runtime/formats/protobuf/wire.h"

/* Parquet's own structs are nested about eight deep. */
enum { MAX_DEPTH = 32 };

/* A header byte has a type in its low half. Its high half is a list's length or the step from the
 * last field's id, unless that is too large and so follows as a varint. */
enum { TYPE_BITS = 4, TYPE_MASK = 0x0F, MAX_HALF = 0x0F };

static bool take_byte(lr_text *rest, uint8_t *out)
{
    lr_text byte;
    if (!lr_take_bytes(rest, 1, &byte))
        return false;
    *out = (uint8_t)byte.data[0];
    return true;
}

static bool take_value(lr_text *rest, lr_thrift_type type, uint32_t depth, lr_thrift_value *out);

/* A boolean is part of a field's header, but takes a byte as an item. So every item takes one, and
 * a false count ends with the bytes. */
static bool skip_item(lr_text *rest, lr_thrift_type type, uint32_t depth)
{
    lr_thrift_value item;
    const bool is_boolean = type == LR_THRIFT_TRUE || type == LR_THRIFT_FALSE;
    return take_value(rest, is_boolean ? LR_THRIFT_I8 : type, depth + 1, &item);
}

static bool take_list(lr_text *rest, uint32_t depth, lr_thrift_value *out)
{
    uint8_t header = 0;
    if (!take_byte(rest, &header))
        return false;
    out->item_type = header & TYPE_MASK;
    out->count = header >> TYPE_BITS;
    if (out->count == MAX_HALF && !lr_take_varint(rest, &out->count))
        return false;
    out->bytes = *rest;
    for (uint64_t i = 0; i < out->count; i++)
        if (!skip_item(rest, out->item_type, depth))
            return false;
    out->bytes.length -= rest->length;
    return true;
}

static bool skip_map(lr_text *rest, uint32_t depth)
{
    uint64_t count = 0;
    uint8_t types = 0;
    if (!lr_take_varint(rest, &count) || (count > 0 && !take_byte(rest, &types)))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!skip_item(rest, types >> TYPE_BITS, depth) ||
            !skip_item(rest, types & TYPE_MASK, depth))
            return false;
    return true;
}

/* `out` may be NULL, to pass over the struct. */
static bool take_struct(lr_text *rest, uint32_t depth, lr_thrift_struct *out)
{
    if (out)
        *out = (lr_thrift_struct){ 0 };
    uint64_t id = 0;
    for (uint8_t header = 0; take_byte(rest, &header);) {
        if (header == LR_THRIFT_ABSENT)
            return true;
        if (header >> TYPE_BITS)
            id += header >> TYPE_BITS;
        else if (lr_take_varint(rest, &id))
            id = (uint64_t)lr_unzigzag(id);
        else
            return false;
        lr_thrift_value value;
        if (!take_value(rest, header & TYPE_MASK, depth + 1, &value))
            return false;
        if (out && id < LR_THRIFT_MAX_FIELDS)
            out->fields[id] = value;
    }
    return false;
}

static bool take_value(lr_text *rest, lr_thrift_type type, uint32_t depth, lr_thrift_value *out)
{
    *out = (lr_thrift_value){ type };
    uint64_t bits = 0;
    uint8_t byte = 0;
    bool is_sound = depth < MAX_DEPTH;
    switch (type) {
    case LR_THRIFT_TRUE:
    case LR_THRIFT_FALSE:
        return true;
    case LR_THRIFT_I8:
        is_sound = take_byte(rest, &byte);
        out->integer = byte;
        return is_sound;
    case LR_THRIFT_I16:
    case LR_THRIFT_I32:
    case LR_THRIFT_I64:
        is_sound = lr_take_varint(rest, &bits);
        out->integer = lr_unzigzag(bits);
        return is_sound && (type == LR_THRIFT_I64 || bits <= UINT32_MAX);
    case LR_THRIFT_DOUBLE:
        return lr_take_bytes(rest, sizeof(double), &out->bytes);
    case LR_THRIFT_BINARY:
        return lr_take_varint(rest, &bits) && lr_take_bytes(rest, bits, &out->bytes);
    case LR_THRIFT_LIST:
    case LR_THRIFT_SET:
        return is_sound && take_list(rest, depth, out);
    case LR_THRIFT_MAP:
        return is_sound && skip_map(rest, depth);
    case LR_THRIFT_STRUCT:
        out->bytes = *rest;
        is_sound = is_sound && take_struct(rest, depth, NULL);
        out->bytes.length -= rest->length;
        return is_sound;
    default:
        return false;
    }
}

bool lr_thrift_take(lr_text *rest, lr_thrift_struct *out)
{
    return take_struct(rest, 0, out);
}

void lr_thrift_split(lr_thrift_value value, lr_thrift_struct *out)
{
    lr_text bytes = value.type == LR_THRIFT_STRUCT ? value.bytes : LR_TEXT("");
    (void)lr_thrift_take(&bytes, out);
}

bool lr_thrift_next(lr_thrift_value *list, lr_thrift_struct *out)
{
    if (list->count == 0 || list->item_type != LR_THRIFT_STRUCT)
        return false;
    list->count--;
    return take_struct(&list->bytes, 0, out);
}

static void put_header(lr_buffer *out, uint64_t half, lr_thrift_type type)
{
    lr_buffer_put(out, (char)(half << TYPE_BITS | type));
}

void lr_thrift_put(lr_thrift_writer *writer, int32_t id, lr_thrift_value value)
{
    if (value.type == LR_THRIFT_ABSENT || value.type == LR_THRIFT_MAP)
        return;
    lr_buffer *out = writer->out;
    const int32_t step = id - writer->last_id;
    writer->last_id = id;
    put_header(out, step <= MAX_HALF ? (uint64_t)step : 0, value.type);
    if (step > MAX_HALF)
        lr_put_varint(out, lr_zigzag(id));

    if (value.type == LR_THRIFT_I8) {
        lr_buffer_put(out, (char)value.integer);
    } else if (value.type >= LR_THRIFT_I16 && value.type <= LR_THRIFT_I64) {
        lr_put_varint(out, lr_zigzag(value.integer));
    } else if (value.type == LR_THRIFT_BINARY) {
        lr_put_varint(out, value.bytes.length);
    } else if (value.type == LR_THRIFT_LIST || value.type == LR_THRIFT_SET) {
        put_header(out, value.count < MAX_HALF ? value.count : MAX_HALF, value.item_type);
        if (value.count >= MAX_HALF)
            lr_put_varint(out, value.count);
    }
    lr_buffer_text(out, value.bytes);
}

lr_thrift_writer lr_thrift_open(lr_thrift_writer *writer, int32_t id)
{
    lr_thrift_put(writer, id, (lr_thrift_value){ LR_THRIFT_STRUCT });
    return (lr_thrift_writer){ writer->out };
}

void lr_thrift_close(const lr_thrift_writer *writer)
{
    lr_buffer_put(writer->out, LR_THRIFT_ABSENT);
}
