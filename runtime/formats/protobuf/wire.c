#include "runtime/formats/protobuf/wire.h"

enum { TYPE_BITS = 3, TYPE_MASK = 7 };

bool lr_take_varint(lr_text *rest, uint64_t *out)
{
    *out = 0;
    for (size_t at = 0; at < rest->length && at < LR_VARINT_SIZE; at++) {
        const uint8_t byte = (uint8_t)rest->data[at];
        *out |= (uint64_t)(byte & ~LR_VARINT_MORE) << at * LR_VARINT_BITS;
        if (byte < LR_VARINT_MORE) {
            *rest = lr_text_slice(*rest, at + 1, rest->length);
            return at + 1 < LR_VARINT_SIZE || byte <= 1;
        }
    }
    return false;
}

bool lr_take_bytes(lr_text *rest, uint64_t count, lr_text *out)
{
    if (count > rest->length)
        return false;
    *out = lr_text_slice(*rest, 0, count);
    *rest = lr_text_slice(*rest, count, rest->length);
    return true;
}

static bool take_fixed(lr_text *rest, size_t size, uint64_t *out)
{
    lr_text bytes;
    if (!lr_take_bytes(rest, size, &bytes))
        return false;
    memcpy(out, bytes.data, size);
    return true;
}

bool lr_wire_take_value(lr_text *rest, lr_wire_field *field)
{
    uint64_t length = 0;
    field->bits = 0;
    field->bytes = LR_TEXT("");
    switch (field->type) {
    case LR_WIRE_VARINT:
        return lr_take_varint(rest, &field->bits);
    case LR_WIRE_FIXED64:
        return take_fixed(rest, sizeof(uint64_t), &field->bits);
    case LR_WIRE_FIXED32:
        return take_fixed(rest, sizeof(uint32_t), &field->bits);
    case LR_WIRE_BYTES:
        return lr_take_varint(rest, &length) && lr_take_bytes(rest, length, &field->bytes);
    default:
        return false;
    }
}

bool lr_wire_next(lr_text *rest, lr_wire_field *out)
{
    lr_text ahead = *rest;
    uint64_t tag = 0;
    if (!lr_take_varint(&ahead, &tag) || tag > UINT32_MAX || tag >> TYPE_BITS == 0)
        return false;
    out->number = (uint32_t)(tag >> TYPE_BITS);
    out->type = (lr_wire_type)(tag & TYPE_MASK);
    if (!lr_wire_take_value(&ahead, out))
        return false;
    *rest = ahead;
    return true;
}

static void put_tag(lr_buffer *out, uint32_t field, lr_wire_type type)
{
    lr_put_varint(out, (uint64_t)field << TYPE_BITS | type);
}

void lr_wire_put_varint(lr_buffer *out, uint32_t field, uint64_t number)
{
    put_tag(out, field, LR_WIRE_VARINT);
    lr_put_varint(out, number);
}

void lr_wire_put_double(lr_buffer *out, uint32_t field, double number)
{
    put_tag(out, field, LR_WIRE_FIXED64);
    lr_buffer_append(out, &number, sizeof number);
}

void lr_wire_put_bytes(lr_buffer *out, uint32_t field, lr_text bytes)
{
    put_tag(out, field, LR_WIRE_BYTES);
    lr_put_counted_text(out, bytes);
}

/* One byte is left for the length, which is enough for a short message. */
size_t lr_wire_open(lr_buffer *out, uint32_t field)
{
    put_tag(out, field, LR_WIRE_BYTES);
    lr_buffer_put(out, 0);
    return out->length;
}

void lr_wire_close(lr_buffer *out, size_t opened)
{
    const size_t length = out->length - opened;
    lr_put_varint(out, length);
    if (out->failed)
        return;
    char prefix[LR_VARINT_SIZE];
    const size_t size = out->length - opened - length;
    char *start = out->data + opened - 1;
    memcpy(prefix, start + 1 + length, size);
    if (size > 1)
        memmove(start + size, start + 1, length);
    memcpy(start, prefix, size);
    out->length--;
}
