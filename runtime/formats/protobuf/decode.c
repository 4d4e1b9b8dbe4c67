/* A message as columns. */
#include "runtime/base/vector.h"
#include "runtime/formats/protobuf/descriptor.h"
#include "runtime/formats/protobuf/wire.h"
#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/text/charset.h"

/* The values that a field was given, in order. A nested message stays as bytes until it is
 * spread. */
typedef struct occurrences {
    lr_value *values;
    uint32_t count;
    uint32_t capacity;
} occurrences;

static lr_wire_type wire_type_of(lr_proto_kind kind)
{
    switch (kind) {
    case LR_PROTO_DOUBLE:
    case LR_PROTO_FIXED64:
    case LR_PROTO_SFIXED64:
        return LR_WIRE_FIXED64;
    case LR_PROTO_FLOAT:
    case LR_PROTO_FIXED32:
    case LR_PROTO_SFIXED32:
        return LR_WIRE_FIXED32;
    case LR_PROTO_STRING:
    case LR_PROTO_BYTES:
    case LR_PROTO_MESSAGE:
    case LR_PROTO_GROUP:
        return LR_WIRE_BYTES;
    default:
        return LR_WIRE_VARINT;
    }
}

/* An unsigned number that its signed type cannot hold takes the next wider one. */
static lr_status unsigned_long(lr_context *cx, uint64_t bits, lr_value *out)
{
    *out = lr_long((int64_t)bits);
    if (bits <= INT64_MAX)
        return LR_OK;
    char big_endian[1 + sizeof bits] = { 0 };
    memcpy(big_endian + 1, &(uint64_t){ __builtin_bswap64(bits) }, sizeof bits);
    *out = lr_decimal_value(NULL);
    return lr_decimal_from_bytes(cx, (lr_text){ big_endian, sizeof big_endian }, 0, &out->decimal);
}

/* A number that the enum does not know stands for itself. */
static lr_status enum_name(lr_context *cx, const lr_proto_type *type, int32_t number, lr_value *out)
{
    const lr_proto_field *value = lr_proto_field_numbered(type, number);
    lr_text name = value ? value->name : LR_TEXT("");
    if (!value)
        LR_TRY(lr_value_text(cx, lr_int(number), &name));
    *out = lr_string(name);
    return LR_OK;
}

static lr_value plain_value(lr_proto_kind kind, lr_wire_field wire)
{
    const union {
        uint64_t bits;
        double real;
        float single;
    } number = { wire.bits };
    const uint32_t low = (uint32_t)wire.bits;
    switch (kind) {
    case LR_PROTO_DOUBLE:
        return lr_double(number.real);
    case LR_PROTO_FLOAT:
        return lr_float(number.single);
    case LR_PROTO_BOOL:
        return lr_boolean(wire.bits != 0);
    case LR_PROTO_INT32:
    case LR_PROTO_SFIXED32:
        return lr_int((int32_t)low);
    case LR_PROTO_UINT32:
    case LR_PROTO_FIXED32:
        return low <= INT32_MAX ? lr_int((int32_t)low) : lr_long(low);
    case LR_PROTO_SINT32:
        return lr_int((int32_t)lr_unzigzag(low));
    case LR_PROTO_SINT64:
        return lr_long(lr_unzigzag(wire.bits));
    case LR_PROTO_INT64:
    case LR_PROTO_SFIXED64:
        return lr_long((int64_t)wire.bits);
    default:
        return lr_bytes(wire.bytes);
    }
}

static lr_status add_value(lr_context *cx, const lr_proto_field *field, lr_wire_field wire,
                           occurrences *seen)
{
    LR_TRY(LR_RESERVE(&cx->arena, seen->values, seen->count, seen->capacity));
    lr_value *value = &seen->values[seen->count++];
    if (field->kind == LR_PROTO_UINT64 || field->kind == LR_PROTO_FIXED64)
        return unsigned_long(cx, wire.bits, value);
    if (field->kind == LR_PROTO_ENUM)
        return enum_name(cx, field->type, (int32_t)wire.bits, value);
    if (field->kind == LR_PROTO_STRING)
        LR_TRY(lr_utf8_decode(cx, wire.bytes, &wire.bytes));
    *value =
        field->kind == LR_PROTO_STRING ? lr_string(wire.bytes) : plain_value(field->kind, wire);
    return LR_OK;
}

static lr_status add_field(lr_context *cx, const lr_proto_field *field, lr_wire_field wire,
                           occurrences *seen)
{
    if (!field->type && (field->kind == LR_PROTO_MESSAGE || field->kind == LR_PROTO_ENUM))
        return lr_reject(cx, "the descriptor set lacks `%.*s`; make it with `--include_imports`",
                         LR_SHOW(field->type_name));
    lr_wire_field item = { .type = wire_type_of(field->kind) };
    if (wire.type == item.type)
        return add_value(cx, field, wire, seen);
    bool is_sound = wire.type == LR_WIRE_BYTES && field->label == LR_PROTO_REPEATED;
    while (is_sound && wire.bytes.length > 0 && (is_sound = lr_wire_take_value(&wire.bytes, &item)))
        LR_TRY(add_value(cx, field, item, seen));
    return is_sound ? LR_OK
                    : lr_reject(cx, "field `%.*s` does not hold the type that the descriptor says",
                                LR_SHOW(field->name));
}

/* Of a oneof, only the member that came last counts. */
static lr_status clear_other_oneof_members(lr_context *cx, const lr_proto_type *message,
                                           const lr_proto_field *field, occurrences *seen)
{
    for (uint32_t i = 0; i < message->count; i++)
        if (message->fields[i].oneof == field->oneof && &message->fields[i] != field)
            seen[i].count = 0;
    return lr_spend(cx, message->count);
}

static lr_status gather(lr_context *cx, const lr_proto_type *message, lr_text rest,
                        occurrences *seen)
{
    for (lr_wire_field wire; lr_wire_next(&rest, &wire);) {
        const lr_proto_field *field = lr_proto_field_numbered(message, wire.number);
        if (field && field->oneof > 0)
            LR_TRY(clear_other_oneof_members(cx, message, field, seen));
        if (field)
            LR_TRY(add_field(cx, field, wire, &seen[field - message->fields]));
    }
    return rest.length == 0
               ? LR_OK
               : lr_reject(cx, "the bytes are not a whole message of the type `%.*s`",
                           LR_SHOW(lr_text_slice(message->name, 1, message->name.length)));
}

typedef struct spreading {
    lr_context *cx;
    lr_row *row;
    lr_buffer name;
} spreading;

static lr_status spread(spreading *s, const lr_proto_type *message, occurrences pieces,
                        uint64_t depth);

static lr_status spread_field(spreading *s, const lr_proto_field *field, occurrences seen,
                              uint64_t depth)
{
    const bool is_repeated = field->label == LR_PROTO_REPEATED;
    if (field->kind != LR_PROTO_MESSAGE)
        return lr_row_add_named(s->cx, s->row, lr_buffer_view(&s->name),
                                is_repeated ? lr_sequence(LR_LIST, seen.values, seen.count)
                                            : seen.values[seen.count - 1]);
    lr_buffer_put(&s->name, '_');
    if (!is_repeated)
        return spread(s, field->type, seen, depth + 1);
    for (uint32_t i = 0; i < seen.count; i++)
        LR_TRY(spread(s, field->type, (occurrences){ &seen.values[i], 1 }, depth + 1));
    return LR_OK;
}

/* If a message comes in several pieces, they are merged. */
static lr_status spread(spreading *s, const lr_proto_type *message, occurrences pieces,
                        uint64_t depth)
{
    if (depth >= s->cx->limits.depth)
        return lr_reject_limit(s->cx, depth);
    LR_TRY(lr_spend(s->cx, message->count));
    occurrences *seen = LR_NEW_ARRAY(&s->cx->arena, occurrences, message->count);
    if (!seen)
        return LR_NOMEM;
    for (uint32_t i = 0; i < pieces.count; i++)
        LR_TRY(gather(s->cx, message, lr_chars(pieces.values[i]), seen));
    const size_t prefix = s->name.length;
    for (uint32_t i = 0; i < message->count; i++) {
        const lr_proto_field *field = &message->fields[i];
        if (seen[i].count == 0 && field->label == LR_PROTO_REQUIRED)
            return lr_reject(s->cx, "the required field `%.*s` is missing", LR_SHOW(field->name));
        if (seen[i].count == 0)
            continue;
        lr_buffer_text(&s->name, field->name);
        LR_TRY(lr_buffer_status(&s->name));
        LR_TRY(spread_field(s, field, seen[i], depth));
        s->name.length = prefix;
    }
    return LR_OK;
}

lr_status lr_proto_decode(lr_context *cx, const lr_proto_type *message, lr_text bytes, lr_row *row)
{
    spreading s = { cx, row, lr_scratch(cx) };
    lr_value whole = lr_bytes(bytes);
    return spread(&s, message, (occurrences){ &whole, 1 }, 0);
}
