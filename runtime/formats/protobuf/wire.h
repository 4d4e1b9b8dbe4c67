/* Protocol Buffers on the wire, a field at a time, and the varints that Avro uses too. */
#pragma once

#include "runtime/base/buffer.h"

enum { LR_VARINT_SIZE = 10, LR_VARINT_BITS = 7, LR_VARINT_MORE = 0x80 };

typedef enum lr_wire_type {
    LR_WIRE_VARINT = 0,
    LR_WIRE_FIXED64 = 1,
    LR_WIRE_BYTES = 2,
    LR_WIRE_FIXED32 = 5,
} lr_wire_type;

static inline uint64_t lr_zigzag(int64_t number)
{
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

static inline int64_t lr_unzigzag(uint64_t bits)
{
    return (int64_t)(bits >> 1 ^ (bits & 1 ? UINT64_MAX : 0));
}

/* ---- Reading. Each takes from the front of `rest`, and gives false for bad or cut bytes. ---- */

bool lr_take_varint(lr_text *rest, uint64_t *out);
bool lr_take_bytes(lr_text *rest, uint64_t count, lr_text *out);

typedef struct lr_wire_field {
    uint32_t number;
    lr_wire_type type;
    uint64_t bits; /* of a varint or a fixed number */
    lr_text bytes; /* of LR_WIRE_BYTES; else empty */
} lr_wire_field;

/* Leaves `rest` alone if it fails, so a message is sound if a loop over this leaves nothing. The
 * groups of early proto2 count as bad. */
bool lr_wire_next(lr_text *rest, lr_wire_field *out);

/* The last field of that number in a message; zero and empty if there is none. */
static inline lr_wire_field lr_wire_find(lr_text message, uint32_t number)
{
    lr_wire_field found = { .bytes = { "", 0 } };
    for (lr_wire_field field; lr_wire_next(&message, &field);)
        if (field.number == number)
            found = field;
    return found;
}

/* A value without a tag, as in a packed field. The caller sets the type. */
bool lr_wire_take_value(lr_text *rest, lr_wire_field *field);

/* ---- Writing ---- */

static inline void lr_put_varint(lr_buffer *out, uint64_t number)
{
    char *start = lr_buffer_reserve(out, LR_VARINT_SIZE);
    if (!start)
        return;
    char *end = start;
    for (; number >= LR_VARINT_MORE; number >>= LR_VARINT_BITS)
        *end++ = (char)(number | LR_VARINT_MORE);
    *end++ = (char)number;
    out->length += (size_t)(end - start);
}

static inline void lr_put_counted_text(lr_buffer *out, lr_text text)
{
    lr_put_varint(out, text.length);
    lr_buffer_text(out, text);
}

void lr_wire_put_varint(lr_buffer *out, uint32_t field, uint64_t number);
void lr_wire_put_double(lr_buffer *out, uint32_t field, double number);
void lr_wire_put_bytes(lr_buffer *out, uint32_t field, lr_text bytes);

/* Around the fields of a nested message. `close` takes what `open` gave. */
size_t lr_wire_open(lr_buffer *out, uint32_t field);
void lr_wire_close(lr_buffer *out, size_t opened);
