#include "runtime/formats/packed/packed.h"

#include "runtime/formats/protobuf/wire.h"
#include "runtime/json/document.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

enum { SPARE_CELLS = 4 };

static lr_status reject_damage(lr_context *cx)
{
    return lr_reject_as(cx, LR_FAULT_UNREADABLE, "a stored row is damaged");
}

static inline lr_status take_unsigned(lr_context *cx, lr_text *rest, uint64_t *out)
{
    if (LR_UNLIKELY(rest->length == 0 || (uint8_t)rest->data[0] >= 0x80))
        return lr_take_varint(rest, out) ? LR_OK : reject_damage(cx);
    *out = (uint8_t)rest->data[0];
    *rest = lr_text_slice(*rest, 1, rest->length);
    return LR_OK;
}

static inline lr_status take_signed(lr_context *cx, lr_text *rest, int64_t *out)
{
    uint64_t folded = 0;
    LR_TRY(take_unsigned(cx, rest, &folded));
    *out = lr_unzigzag(folded);
    return LR_OK;
}

/* Whatever is counted takes at least a byte. */
static inline lr_status take_count(lr_context *cx, lr_text *rest, uint32_t *out)
{
    uint64_t count = 0;
    LR_TRY(take_unsigned(cx, rest, &count));
    *out = (uint32_t)count;
    return count <= rest->length ? LR_OK : reject_damage(cx);
}

static inline lr_status take_text(lr_context *cx, lr_text *rest, lr_text *out)
{
    uint32_t length = 0;
    LR_TRY(take_count(cx, rest, &length));
    *out = lr_text_slice(*rest, 0, length);
    *rest = lr_text_slice(*rest, length, rest->length);
    return LR_OK;
}

/* ---- Headers ---- */

typedef struct known_header {
    lr_text bytes;
    const lr_shape *shape;
} known_header;

static lr_status read_header(lr_context *cx, lr_text header, const lr_shape **out)
{
    uint32_t count = 0;
    LR_TRY(take_count(cx, &header, &count));
    const lr_name **names = LR_NEW_ARRAY(&cx->arena, const lr_name *, count);
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        lr_text name;
        LR_TRY(take_text(cx, &header, &name));
        names[i] = lr_name_of(&cx->shapes, name);
        if (!names[i])
            return LR_NOMEM;
    }
    *out = lr_shape_extended(&cx->shapes, &cx->shapes.empty, names, count);
    return *out ? LR_OK : LR_NOMEM;
}

static lr_status find_shape(lr_context *cx, lr_text header, const lr_shape **out)
{
    static const char owner;
    const uint64_t hash = lr_hash_text(header, cx->shapes.seed);
    known_header *known = lr_shapes_cached(&cx->shapes, hash, &owner);
    if (known && lr_text_equal(known->bytes, header)) {
        *out = known->shape;
        return LR_OK;
    }
    LR_TRY(read_header(cx, header, out));
    known = LR_NEW(&cx->shapes.arena, known_header);
    const char *copy = lr_arena_copy(&cx->shapes.arena, header);
    if (!known || !copy)
        return LR_NOMEM;
    *known = (known_header){ { copy, header.length }, *out };
    lr_shapes_cache(&cx->shapes, hash, &owner, known);
    return LR_OK;
}

/* ---- Values ---- */

static lr_status take_json(lr_context *cx, lr_text *rest, lr_json *out);

static lr_status take_json_object(lr_context *cx, lr_text *rest, uint32_t count, lr_json *out)
{
    lr_json_member *members = LR_NEW_ARRAY(&cx->arena, lr_json_member, count);
    if (!members)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        LR_TRY(take_text(cx, rest, &members[i].key));
        LR_TRY(take_json(cx, rest, &members[i].value));
    }
    return lr_json_object(cx, members, count, out);
}

static lr_status take_json(lr_context *cx, lr_text *rest, lr_json *out)
{
    uint64_t tag = 0;
    LR_TRY(take_unsigned(cx, rest, &tag));
    const lr_json_kind kind = (lr_json_kind)(tag >> 1);
    if (kind < LR_JSON_ARRAY) {
        lr_text chars = LR_TEXT("");
        if (kind >= LR_JSON_NUMBER)
            LR_TRY(take_text(cx, rest, &chars));
        *out = lr_json_scalar(kind, chars);
        out->prefers_int = tag & 1;
        return LR_OK;
    }
    uint32_t count = 0;
    LR_TRY(take_count(cx, rest, &count));
    if (kind == LR_JSON_OBJECT) {
        LR_TRY(take_json_object(cx, rest, count, out));
    } else {
        lr_json *items = LR_NEW_ARRAY(&cx->arena, lr_json, count);
        if (!items)
            return LR_NOMEM;
        for (uint32_t i = 0; i < count; i++)
            LR_TRY(take_json(cx, rest, &items[i]));
        *out = lr_json_array(items, count);
    }
    out->prefers_int = tag & 1;
    return LR_OK;
}

static lr_status take_json_value(lr_context *cx, lr_text *rest, lr_value *out)
{
    lr_json *node = LR_NEW(&cx->arena, lr_json);
    *out = lr_json_value(node);
    return node ? take_json(cx, rest, node) : LR_NOMEM;
}

static lr_status take_json_text(lr_context *cx, lr_text *rest, lr_value *out)
{
    lr_text text;
    LR_TRY(take_text(cx, rest, &text));
    LR_TRY(lr_json_index(cx, text, out));
    if (out->type != LR_NULL)
        return LR_OK;
    *out = lr_json_value(NULL);
    return lr_json_parse(cx, text, LR_JSON_STRICT, &out->json);
}

static lr_status take_decimal(lr_context *cx, lr_text *rest, lr_value *out)
{
    int64_t scale = 0;
    lr_text unscaled;
    LR_TRY(take_signed(cx, rest, &scale));
    LR_TRY(take_text(cx, rest, &unscaled));
    return lr_decimal_from_bytes(cx, unscaled, (int32_t)scale, &out->decimal);
}

static lr_status take_moment(lr_context *cx, lr_text *rest, lr_value *out)
{
    uint64_t nanos_and_flag = 0;
    LR_TRY(take_unsigned(cx, rest, &nanos_and_flag));
    LR_TRY(take_signed(cx, rest, &out->integer));
    out->length = (uint32_t)(nanos_and_flag >> 1);
    if (!(nanos_and_flag & 1))
        return LR_OK;
    int64_t offset = 0;
    int64_t zone_offset = 0;
    uint64_t kind = 0;
    lr_text id;
    LR_TRY(take_signed(cx, rest, &offset));
    LR_TRY(take_unsigned(cx, rest, &kind));
    LR_TRY(take_signed(cx, rest, &zone_offset));
    LR_TRY(take_text(cx, rest, &id));
    if (id.length >= LR_ZONE_ID_SIZE)
        return reject_damage(cx);
    lr_zone *zone = LR_NEW(&cx->arena, lr_zone);
    lr_zoned *zoned = LR_NEW(&cx->arena, lr_zoned);
    if (!zone || !zoned)
        return LR_NOMEM;
    *zone = (lr_zone){ (lr_zone_kind)kind, (int32_t)zone_offset };
    memcpy(zone->id, id.data, id.length);
    *zoned = (lr_zoned){ out->integer, (int32_t)offset, zone };
    out->flags = LR_HAS_ZONE;
    out->zoned = zoned;
    return LR_OK;
}

static lr_status take_values(lr_context *cx, lr_text *rest, size_t count, size_t spare,
                             lr_value **out)
{
    lr_value *values = *out = lr_arena_alloc(&cx->arena, (count + spare) * sizeof *values);
    if (!values)
        return LR_NOMEM;
    for (size_t i = 0; i < count; i++)
        LR_TRY(lr_unpack_value(cx, rest, &values[i]));
    return LR_OK;
}

static lr_status take_row(lr_context *cx, lr_text *rest, lr_row *out)
{
    lr_text header;
    LR_TRY(take_text(cx, rest, &header));
    LR_TRY(find_shape(cx, header, &out->shape));
    out->capacity = out->shape->width + SPARE_CELLS;
    return take_values(cx, rest, out->shape->width, SPARE_CELLS, &out->cells);
}

static lr_status take_container(lr_context *cx, lr_text *rest, lr_value *out)
{
    if (out->type == LR_RECORD) {
        lr_row *record = LR_NEW(&cx->arena, lr_row);
        out->record = record;
        return record ? take_row(cx, rest, record) : LR_NOMEM;
    }
    if (out->type != LR_MAP) {
        LR_TRY(take_count(cx, rest, &out->length));
        return take_values(cx, rest, out->length, 0, &out->items);
    }
    out->map = LR_NEW(&cx->arena, lr_map);
    if (!out->map)
        return LR_NOMEM;
    LR_TRY(take_count(cx, rest, &out->map->count));
    return take_values(cx, rest, 2 * (size_t)out->map->count, 0, &out->map->entries);
}

static lr_status take_chars(lr_context *cx, lr_text *rest, lr_value *out)
{
    uint64_t detail = 0;
    lr_text chars;
    if (out->type == LR_ENUM || out->type == LR_LAZY_SCALAR)
        LR_TRY(take_unsigned(cx, rest, &detail));
    LR_TRY(take_text(cx, rest, &chars));
    *out = (lr_value){ out->type, out->type == LR_LAZY_SCALAR ? (uint8_t)detail : 0,
                       out->type == LR_ENUM ? (uint16_t)detail : 0, (uint32_t)chars.length,
                       .chars = chars.data };
    return LR_OK;
}

lr_status lr_unpack_value(lr_context *cx, lr_text *rest, lr_value *out)
{
    uint64_t type = 0;
    LR_TRY(take_unsigned(cx, rest, &type));
    if (type >= LR_TYPE_COUNT || type == LR_OBJECT)
        return reject_damage(cx);
    *out = (lr_value){ .type = (uint8_t)type };
    switch (type) {
    case LR_NULL:
        return LR_OK;
    case LR_FLOAT:
    case LR_DOUBLE:
        if (rest->length < sizeof out->real)
            return reject_damage(cx);
        memcpy(&out->real, rest->data, sizeof out->real);
        *rest = lr_text_slice(*rest, sizeof out->real, rest->length);
        return LR_OK;
    case LR_BIGINT:
    case LR_DECIMAL:
        return take_decimal(cx, rest, out);
    case LR_ENUM:
    case LR_LAZY_SCALAR:
    case LR_STRING:
    case LR_BYTES:
        return take_chars(cx, rest, out);
    case LR_DATETIME:
    case LR_TIMESTAMP:
    case LR_INSTANT:
        return take_moment(cx, rest, out);
    case LR_JSON:
        return take_json_value(cx, rest, out);
    case LR_LAZY_CONTAINER:
        return take_json_text(cx, rest, out);
    default:
        return lr_is(*out, LR_CONTAINERS) ? take_container(cx, rest, out)
                                          : take_signed(cx, rest, &out->integer);
    }
}

lr_status lr_unpack_values(lr_context *cx, lr_text packed, uint32_t count, lr_value *out)
{
    for (uint32_t i = 0; i < count; i++) {
        /* A short string is its type, one byte of length, and its text. */
        const size_t length = packed.length >= 2 ? (uint8_t)packed.data[1] : UINT8_MAX;
        if (length <= INT8_MAX && packed.data[0] == LR_STRING && length + 2 <= packed.length) {
            out[i] = lr_string((lr_text){ packed.data + 2, length });
            packed = lr_text_slice(packed, length + 2, packed.length);
        } else if (packed.length > 0) {
            lr_text rest = packed;
            LR_TRY(lr_unpack_value(cx, &rest, &out[i]));
            packed = rest;
        } else {
            out[i] = lr_null();
        }
    }
    return LR_OK;
}

lr_status lr_unpack_row(lr_context *cx, lr_text packed, lr_row *out)
{
    return take_row(cx, &packed, out);
}
