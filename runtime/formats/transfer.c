/* Copying a row out of its record's memory. The caller has bounded its depth and size. */
#include "runtime/formats/writer.h"
#include "runtime/json/tree.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

/* NULL when memory runs out. */
static void *copy_of(lr_context *to, const void *bytes, size_t size)
{
    return lr_arena_copy(&to->arena, (lr_text){ bytes, size });
}

/* Each of these replaces the pointers in its subject. */
static lr_status transfer_json(lr_context *to, lr_json *node)
{
    if (node->kind == LR_JSON_ARRAY) {
        lr_json *items = copy_of(to, node->items, node->length * sizeof *items);
        for (uint32_t i = 0; items && i < node->length; i++)
            LR_TRY(transfer_json(to, &items[i]));
        node->items = items;
    } else if (node->kind == LR_JSON_OBJECT) {
        lr_json_member *members = copy_of(to, node->members, node->length * sizeof *members);
        for (uint32_t i = 0; members && i < node->length; i++) {
            if (!(members[i].key.data = lr_arena_copy(&to->arena, members[i].key)))
                return LR_NOMEM;
            LR_TRY(transfer_json(to, &members[i].value));
        }
        node->members = members;
    } else {
        node->chars = copy_of(to, node->chars, node->kind >= LR_JSON_NUMBER ? node->length : 0);
    }
    return node->chars ? LR_OK : LR_NOMEM;
}

static lr_status transfer_value(lr_context *from, lr_context *to, lr_value *value);

static lr_status transfer_values(lr_context *from, lr_context *to, lr_value **values, size_t count)
{
    if (!(*values = copy_of(to, *values, count * sizeof **values)))
        return LR_NOMEM;
    for (size_t i = 0; i < count; i++)
        LR_TRY(transfer_value(from, to, &(*values)[i]));
    return LR_OK;
}

static lr_status transfer_decimal(lr_context *to, const lr_decimal **decimal)
{
    lr_text unscaled;
    LR_TRY(lr_decimal_to_bytes(to, *decimal, &unscaled));
    return lr_decimal_from_bytes(to, unscaled, lr_decimal_scale(*decimal), decimal);
}

static lr_status transfer_value(lr_context *from, lr_context *to, lr_value *value)
{
    LR_TRY(lr_value_resolve(from, value));
    if (lr_is(*value, LR_SEQUENCES))
        return transfer_values(from, to, &value->items, value->length);
    if (lr_is(*value, LR_A(DECIMAL) | LR_A(BIGINT)))
        return transfer_decimal(to, &value->decimal);
    if (lr_is(*value, LR_A(STRING) | LR_A(BYTES) | LR_A(ENUM)))
        return (value->chars = lr_arena_copy(&to->arena, lr_chars(*value))) ? LR_OK : LR_NOMEM;
    if (value->type == LR_JSON) {
        lr_json *node = copy_of(to, value->json, sizeof *node);
        return (value->json = node) ? transfer_json(to, node) : LR_NOMEM;
    }
    if (value->type == LR_MAP) {
        lr_map *map = copy_of(to, &(lr_map){ value->map->entries, value->map->count }, sizeof *map);
        return (value->map = map) ? transfer_values(from, to, &map->entries, 2 * (size_t)map->count)
                                  : LR_NOMEM;
    }
    if (value->type == LR_RECORD) {
        lr_row *row = copy_of(to, value->record, sizeof *row);
        return (value->record = row) ? lr_row_transfer(from, row, to, row) : LR_NOMEM;
    }
    if (lr_is_zoned(*value)) {
        /* Output shows only the offset, so the zone stays behind. */
        const lr_zoned zoned = { value->zoned->seconds, value->zoned->offset, &lr_utc };
        return (value->zoned = copy_of(to, &zoned, sizeof zoned)) ? LR_OK : LR_NOMEM;
    }
    return LR_OK;
}

lr_status lr_row_transfer(lr_context *from, const lr_row *row, lr_context *to, lr_row *out)
{
    const uint32_t width = lr_row_width(row);
    const lr_name **names = LR_NEW_ARRAY(&from->arena, const lr_name *, width);
    if (!names)
        return LR_NOMEM;
    for (uint32_t slot = 0; slot < width; slot++)
        if (!(names[slot] = lr_name_of(&to->shapes, lr_row_name(row, slot))))
            return LR_NOMEM;
    *out = (lr_row){ lr_shape_extended(&to->shapes, &to->shapes.empty, names, width), row->cells,
                     width };
    return out->shape ? transfer_values(from, to, &out->cells, width) : LR_NOMEM;
}
