#include "runtime/formats/avro/skip.h"

#include "runtime/formats/avro/wire.h"

#include <sys/param.h>

enum { FIELDS_PER_BYTE = 100 };

lr_avro_skipper lr_avro_skipper_for(lr_text datums, const lr_limits *limits)
{
    const uint64_t earned = FIELDS_PER_BYTE * (uint64_t)datums.length;
    return (lr_avro_skipper){ .rest = datums,
                              .fields_left = MIN(limits->steps, UINT64_MAX - earned) + earned,
                              .depth_left = LR_AVRO_MAX_DEPTH };
}

static bool skip_scalar(const lr_schema *type, lr_text *rest)
{
    int64_t number = 0;
    lr_text bytes;
    if (type->is_fixed)
        return lr_take_bytes(rest, type->size, &bytes);
    switch (type->kind) {
    case LR_SCHEMA_NULL:
        return true;
    case LR_SCHEMA_BOOLEAN:
        return lr_take_bytes(rest, 1, &bytes);
    case LR_SCHEMA_FLOAT:
        return lr_take_bytes(rest, sizeof(float), &bytes);
    case LR_SCHEMA_DOUBLE:
        return lr_take_bytes(rest, sizeof(double), &bytes);
    case LR_SCHEMA_INT:
    case LR_SCHEMA_LONG:
    case LR_SCHEMA_ENUM:
    case LR_SCHEMA_DATE:
        return lr_avro_take_long(rest, &number);
    default:
        return type->ticks > 0 ? lr_avro_take_long(rest, &number)
                               : lr_avro_take_bytes(rest, &bytes);
    }
}

static lr_status skip_value(lr_avro_skipper *skipper, const lr_schema *type);

/* If an item takes no bytes, then neither do the others of its block, however many they are. */
static lr_status skip_collection(lr_avro_skipper *skipper, const lr_schema *type)
{
    lr_text *rest = &skipper->rest;
    for (int64_t left = 0; lr_avro_take_count(rest, &left);) {
        if (left == 0)
            return LR_OK;
        for (size_t before = SIZE_MAX; left > 0 && rest->length < before; left--) {
            before = rest->length;
            lr_text key;
            if (type->keys && !lr_avro_take_bytes(rest, &key))
                return LR_MISMATCH;
            LR_TRY(skip_value(skipper, type->items));
        }
    }
    return LR_MISMATCH;
}

static lr_status skip_parts(lr_avro_skipper *skipper, const lr_schema *type)
{
    if (skipper->depth_left == 0 || type->count > skipper->fields_left)
        return LR_TOO_LARGE;
    skipper->depth_left--;
    skipper->fields_left -= type->count;
    if (type->items)
        LR_TRY(skip_collection(skipper, type));
    for (uint32_t i = 0; i < type->count; i++)
        LR_TRY(skip_value(skipper, type->fields[i].type));
    skipper->depth_left++;
    return LR_OK;
}

static lr_status skip_value(lr_avro_skipper *skipper, const lr_schema *type)
{
    if (type->kind == LR_SCHEMA_UNION) {
        int64_t index = 0;
        if (!lr_avro_take_long(&skipper->rest, &index) || (uint64_t)index >= type->count)
            return LR_MISMATCH;
        type = type->fields[index].type;
    }
    if (type->kind == LR_SCHEMA_RECORD || type->items)
        return skip_parts(skipper, type);
    return skip_scalar(type, &skipper->rest) ? LR_OK : LR_MISMATCH;
}

lr_status lr_avro_skip(lr_avro_skipper *skipper, const lr_schema *type, lr_text *datum)
{
    *datum = skipper->rest;
    LR_TRY(skip_value(skipper, type));
    datum->length -= skipper->rest.length;
    return LR_OK;
}
