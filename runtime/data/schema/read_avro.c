/* Avro's JSON. CDAP's variant adds `keys` to a map, and lets an enum go without a name. */
#include "runtime/base/vector.h"
#include "runtime/data/schema/avro_types.h"
#include "runtime/data/schema/json_reader.h"
#include "runtime/text/uuid.h"

#include <limits.h>
#include <math.h>

enum { DURATION_BYTES = 12 };

static bool has_room_for_digits(const lr_schema *decimal)
{
    return !decimal->is_fixed ||
           decimal->precision <= ((double)decimal->size * CHAR_BIT - 1) * log10(2);
}

static lr_status read_simple(lr_schema_reading *reading, const lr_avro_type *type,
                             const json_t *object, lr_schema *schema)
{
    schema->kind = type->kind;
    schema->ticks = type->ticks;
    if (type->kind != LR_SCHEMA_DECIMAL)
        return LR_OK;
    /* A scale that is no integer must not be taken for 0, which would move the point. */
    const json_t *scale = json_object_get(object, "scale");
    const bool has_odd_scale = reading->is_of_file && scale && !json_is_integer(scale);
    const lr_status status =
        lr_schema_set_digits(reading, json_integer_value(json_object_get(object, "precision")),
                             has_odd_scale ? -1 : json_integer_value(scale), schema);
    if (!reading->is_of_file)
        return status;
    if (status != LR_OK || !has_room_for_digits(schema))
        schema->kind = LR_SCHEMA_BYTES;
    return LR_OK;
}

static const char *full_name(lr_arena *arena, const char *space, const char *name)
{
    const bool is_full = strchr(name, '.') || space[0] == '\0';
    return lr_arena_printf(arena, "%s%s%s", is_full ? "" : space, is_full ? "" : ".", name);
}

static lr_status look_up(lr_schema_reading *reading, const char *name, const char *space,
                         const lr_schema **out)
{
    const char *full = full_name(reading->arena, space, name);
    if (!full)
        return LR_NOMEM;
    const json_t *number = json_object_get(reading->numbers, full);
    if (!number)
        number = json_object_get(reading->numbers, name);
    if (!number)
        return lr_schema_refuse(reading, "there is no type `%s`", name);
    *out = reading->named[json_integer_value(number)];
    return LR_OK;
}

/* Lets later types refer to this one, and moves `*space` on to its namespace. */
static lr_status declare(lr_schema_reading *reading, const json_t *object, const char **space,
                         lr_schema *schema)
{
    const char *name = lr_schema_attribute(object, "name");
    const char *own_space = lr_schema_attribute(object, "namespace");
    if (!name)
        return LR_OK;
    schema->name = full_name(reading->arena, own_space ? own_space : *space, name);
    if (!schema->name)
        return LR_NOMEM;
    const char *dot = strrchr(schema->name, '.');
    *space =
        dot ? lr_arena_copy(reading->arena, (lr_text){ schema->name, (size_t)(dot - schema->name) })
            : "";
    if (!*space)
        return LR_NOMEM;
    if (json_object_get(reading->numbers, schema->name))
        return LR_OK;
    const size_t count = json_object_size(reading->numbers);
    LR_TRY(LR_RESERVE(reading->arena, reading->named, count, reading->named_capacity));
    if (json_object_set_new(reading->numbers, schema->name, json_integer((json_int_t)count)) != 0)
        return LR_NOMEM;
    reading->named[count] = schema;
    return LR_OK;
}

static lr_status read_field(lr_schema_reading *reading, const json_t *field, const char *space,
                            const lr_schema **out)
{
    return lr_schema_read_avro(reading, json_object_get(field, "type"), space, out);
}

static lr_status read_union(lr_schema_reading *reading, const json_t *list, const char *space,
                            lr_schema *schema)
{
    lr_field *branches = LR_NEW_ARRAY(reading->arena, lr_field, json_array_size(list));
    if (!branches)
        return LR_NOMEM;
    *schema = (lr_schema){ LR_SCHEMA_UNION, .fields = branches,
                           .count = (uint32_t)json_array_size(list) };
    for (uint32_t i = 0; i < schema->count; i++) {
        LR_TRY(lr_schema_read_avro(reading, json_array_get(list, i), space, &branches[i].type));
        if (branches[i].type->kind == LR_SCHEMA_UNION)
            return lr_schema_refuse(reading, "a union holds another union");
    }
    return schema->count > 0 ? LR_OK : lr_schema_refuse(reading, "a union is empty");
}

static lr_status read_enum(lr_schema_reading *reading, const json_t *object, lr_schema *schema)
{
    const json_t *list = json_object_get(object, "symbols");
    lr_field *symbols = LR_NEW_ARRAY(reading->arena, lr_field, json_array_size(list));
    if (!symbols)
        return LR_NOMEM;
    schema->kind = LR_SCHEMA_ENUM;
    schema->fields = symbols;
    schema->count = (uint32_t)json_array_size(list);
    for (uint32_t i = 0; i < schema->count; i++) {
        const char *symbol = json_string_value(json_array_get(list, i));
        if (!symbol)
            return lr_schema_refuse(reading, "an enum's symbol is not a string");
        if (!(symbol = lr_arena_copy(reading->arena, lr_text_of(symbol))))
            return LR_NOMEM;
        symbols[i].name = lr_text_of(symbol);
    }
    return schema->count > 0 ? LR_OK : lr_schema_refuse(reading, "an enum has no `symbols`");
}

static lr_status read_fixed(lr_schema_reading *reading, const json_t *object, lr_schema *schema)
{
    const json_t *size = json_object_get(object, "size");
    if (!json_is_integer(size) || (uint64_t)json_integer_value(size) > INT32_MAX)
        return lr_schema_refuse(reading, "a fixed needs a `size` from 0 to %d", INT32_MAX);
    schema->is_fixed = true;
    schema->size = (uint32_t)json_integer_value(size);
    LR_TRY(read_simple(reading, lr_avro_type_named("bytes", object), object, schema));
    const char *logical = reading->is_of_file ? lr_schema_attribute(object, "logicalType") : NULL;
    if (logical && strcmp(logical, "uuid") == 0 && schema->size == LR_UUID_BYTES)
        schema->kind = LR_SCHEMA_STRING;
    if (logical && strcmp(logical, "duration") == 0 && schema->size == DURATION_BYTES)
        schema->kind = LR_SCHEMA_INTERVAL;
    return LR_OK;
}

static lr_status read_map(lr_schema_reading *reading, const json_t *object, const char *space,
                          lr_schema *schema)
{
    const json_t *keys = json_object_get(object, "keys");
    schema->kind = LR_SCHEMA_MAP;
    if (keys)
        LR_TRY(lr_schema_read_avro(reading, keys, space, &schema->keys));
    else if (!(schema->keys = lr_schema_new(reading->arena, LR_SCHEMA_STRING)))
        return LR_NOMEM;
    return lr_schema_read_avro(reading, json_object_get(object, "values"), space, &schema->items);
}

lr_status lr_schema_read_avro(lr_schema_reading *reading, const json_t *type, const char *space,
                              const lr_schema **out)
{
    while (json_object_get(type, "type") && !lr_schema_attribute(type, "type"))
        type = json_object_get(type, "type");
    lr_schema *schema = lr_schema_new(reading->arena, LR_SCHEMA_RECORD);
    if (!(*out = schema))
        return LR_NOMEM;
    if (json_is_array(type))
        return read_union(reading, type, space, schema);
    const char *word =
        json_is_string(type) ? json_string_value(type) : lr_schema_attribute(type, "type");
    if (!word)
        return lr_schema_refuse(reading, "a type is missing");
    const lr_avro_type *simple = lr_avro_type_named(word, type);
    if (simple)
        return read_simple(reading, simple, type, schema);
    if (json_is_string(type))
        return look_up(reading, word, space, out);
    if (strcmp(word, "map") == 0)
        return read_map(reading, type, space, schema);
    if (strcmp(word, "array") == 0) {
        schema->kind = LR_SCHEMA_ARRAY;
        return lr_schema_read_avro(reading, json_object_get(type, "items"), space, &schema->items);
    }
    const bool is_enum = strcmp(word, "enum") == 0;
    const bool is_fixed = strcmp(word, "fixed") == 0;
    if (!is_enum && !is_fixed && strcmp(word, "record") != 0 && strcmp(word, "error") != 0)
        return look_up(reading, word, space, out);
    LR_TRY(declare(reading, type, &space, schema));
    if (is_enum)
        return read_enum(reading, type, schema);
    if (is_fixed)
        return read_fixed(reading, type, schema);
    return lr_schema_read_fields(reading, json_object_get(type, "fields"), space, read_field,
                                 schema);
}
