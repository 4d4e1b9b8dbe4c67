#include "runtime/formats/packed/packed.h"

#include "runtime/formats/protobuf/wire.h"
#include "runtime/json/document.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

static void put_signed(lr_buffer *out, int64_t number)
{
    lr_put_varint(out, lr_zigzag(number));
}

void lr_pack_header(const lr_text *names, uint32_t count, lr_buffer *out)
{
    lr_buffer header = { 0 };
    lr_put_varint(&header, count);
    for (uint32_t i = 0; i < count; i++)
        lr_put_counted_text(&header, names[i]);
    lr_put_counted_text(out, lr_buffer_view(&header));
    out->failed |= header.failed;
    lr_buffer_release(&header);
}

static const lr_buffer *header_of(lr_context *cx, const lr_shape *shape)
{
    static const char owner;
    lr_buffer *header = lr_shapes_cached(&cx->shapes, shape->id, &owner);
    if (header)
        return header;
    lr_text *names = LR_NEW_ARRAY(&cx->arena, lr_text, shape->width);
    header = LR_NEW(&cx->shapes.arena, lr_buffer);
    if (!names || !header)
        return NULL;
    for (uint32_t i = 0; i < shape->width; i++)
        names[i] = shape->names[i]->text;
    header->arena = &cx->shapes.arena;
    lr_pack_header(names, shape->width, header);
    if (header->failed)
        return NULL;
    lr_shapes_cache(&cx->shapes, shape->id, &owner, header);
    return header;
}

static lr_status pack_json(lr_context *cx, const lr_json *node, uint64_t depth, lr_buffer *out)
{
    lr_put_varint(out, (uint64_t)node->kind << 1 | node->prefers_int);
    if (node->kind == LR_JSON_NUMBER || node->kind == LR_JSON_STRING)
        lr_put_counted_text(out, lr_json_chars(node));
    if (node->kind < LR_JSON_ARRAY)
        return LR_OK;
    if (depth > cx->limits.depth)
        return lr_reject_limit(cx, depth);
    LR_TRY(lr_spend(cx, 1));
    lr_put_varint(out, node->length);
    for (uint32_t i = 0; i < node->length; i++) {
        if (node->kind == LR_JSON_OBJECT)
            lr_put_counted_text(out, node->members[i].key);
        LR_TRY(pack_json(cx,
                         node->kind == LR_JSON_OBJECT ? &node->members[i].value : &node->items[i],
                         depth + 1, out));
    }
    return LR_OK;
}

static lr_status pack_decimal(lr_context *cx, const lr_decimal *decimal, lr_buffer *out)
{
    lr_text unscaled;
    LR_TRY(lr_decimal_to_bytes(cx, decimal, &unscaled));
    put_signed(out, lr_decimal_scale(decimal));
    lr_put_counted_text(out, unscaled);
    return LR_OK;
}

static void pack_moment(lr_value value, lr_buffer *out)
{
    const bool has_zone = value.type == LR_TIMESTAMP && value.flags & LR_HAS_ZONE;
    lr_put_varint(out, (uint64_t)value.length << 1 | has_zone);
    put_signed(out, has_zone ? value.zoned->seconds : value.integer);
    if (!has_zone)
        return;
    put_signed(out, value.zoned->offset);
    lr_put_varint(out, value.zoned->zone->kind);
    put_signed(out, value.zoned->zone->offset);
    lr_put_counted_text(out, lr_text_of(value.zoned->zone->id));
}

static lr_status pack_value(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out);

static lr_status pack_values(lr_context *cx, const lr_value *values, size_t count, uint64_t depth,
                             lr_buffer *out)
{
    for (size_t i = 0; i < count; i++)
        LR_TRY(pack_value(cx, values[i], depth, out));
    return LR_OK;
}

static lr_status pack_row(lr_context *cx, const lr_row *row, uint64_t depth, lr_buffer *out)
{
    const lr_buffer *header = header_of(cx, row->shape);
    if (!header)
        return LR_NOMEM;
    lr_buffer_text(out, lr_buffer_view(header));
    return pack_values(cx, row->cells, lr_row_width(row), depth, out);
}

static lr_status pack_container(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    LR_TRY(lr_value_descend(cx, value, depth));
    if (value.type == LR_RECORD)
        return pack_row(cx, value.record, depth + 1, out);
    lr_put_varint(out, value.type == LR_MAP ? value.map->count : value.length);
    return value.type == LR_MAP
               ? pack_values(cx, value.map->entries, 2 * (size_t)value.map->count, depth + 1, out)
               : pack_values(cx, value.items, value.length, depth + 1, out);
}

static lr_status pack_value(lr_context *cx, lr_value value, uint64_t depth, lr_buffer *out)
{
    lr_buffer_put(out, (char)value.type);
    switch (value.type) {
    case LR_NULL:
        return LR_OK;
    case LR_FLOAT:
    case LR_DOUBLE:
        lr_buffer_append(out, &value.real, sizeof value.real);
        return LR_OK;
    case LR_BIGINT:
    case LR_DECIMAL:
        return pack_decimal(cx, value.decimal, out);
    case LR_ENUM:
    case LR_LAZY_SCALAR:
        lr_put_varint(out, value.type == LR_ENUM ? value.ordinal : value.flags);
        /* fall through */
    case LR_STRING:
    case LR_BYTES:
        lr_put_counted_text(out, lr_chars(value));
        return LR_OK;
    case LR_DATETIME:
    case LR_TIMESTAMP:
    case LR_INSTANT:
        pack_moment(value, out);
        return LR_OK;
    case LR_JSON:
        return pack_json(cx, value.json, 0, out);
    case LR_LAZY_CONTAINER:
        lr_put_counted_text(out, lr_lazy_text(value));
        return LR_OK;
    default:
        if (lr_is(value, LR_CONTAINERS))
            return pack_container(cx, value, depth, out);
        put_signed(out, value.integer);
        return LR_OK;
    }
}

lr_status lr_pack_value(lr_context *cx, lr_value value, lr_buffer *out)
{
    LR_TRY(pack_value(cx, value, 0, out));
    return lr_buffer_status(out);
}

lr_status lr_pack_row(lr_context *cx, const lr_row *row, lr_buffer *out)
{
    LR_TRY(pack_row(cx, row, 0, out));
    return lr_buffer_status(out);
}
