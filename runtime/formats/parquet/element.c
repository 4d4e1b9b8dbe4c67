/* A logical type is spelt in two ways: as a union, and as the "converted type" that came before it.
 * The union is read if it is there, and both are written. */
#include "runtime/formats/parquet/element.h"

#include "runtime/time/calendar.h"

/* The ids of the fields of SchemaElement, and of the structs in its union. */
enum {
    TYPE = 1,
    TYPE_LENGTH,
    REPETITION,
    NAME,
    CHILD_COUNT,
    CONVERTED_TYPE,
    SCALE,
    PRECISION,
    LOGICAL_TYPE = 10,
};
enum { DECIMAL_SCALE = 1, DECIMAL_PRECISION };
enum { TIME_IS_UTC = 1, TIME_UNIT };
enum { INTEGER_BITS = 1, INTEGER_IS_SIGNED };

/* By the id of the field in the union TimeUnit. */
static const int32_t unit_ticks[] = { 0, LR_MILLIS_PER_SECOND, LR_MICROS_PER_SECOND,
                                      LR_NANOS_PER_SECOND };

static const struct {
    int32_t number;
    lr_parquet_logical logical;
    int32_t ticks;
} converted_types[] = {
    { 0, LR_PARQUET_STRING },
    { 1, LR_PARQUET_MAP },
    { 2, LR_PARQUET_MAP }, /* MAP_KEY_VALUE, which some writers put on the map itself */
    { 3, LR_PARQUET_LIST },
    { 4, LR_PARQUET_ENUM },
    { 5, LR_PARQUET_DECIMAL },
    { 6, LR_PARQUET_DATE },
    { 7, LR_PARQUET_TIME, LR_MILLIS_PER_SECOND },
    { 8, LR_PARQUET_TIME, LR_MICROS_PER_SECOND },
    { 9, LR_PARQUET_TIMESTAMP, LR_MILLIS_PER_SECOND },
    { 10, LR_PARQUET_TIMESTAMP, LR_MICROS_PER_SECOND },
    { 13, LR_PARQUET_UNSIGNED },
    { 14, LR_PARQUET_UNSIGNED },
    { 19, LR_PARQUET_JSON },
    { 21, LR_PARQUET_INTERVAL },
};

static bool has_unit(lr_parquet_logical logical)
{
    return logical == LR_PARQUET_TIME || logical == LR_PARQUET_TIMESTAMP;
}

static void read_converted_type(int64_t number, lr_parquet_element *out)
{
    for (size_t i = 0; i < LR_COUNT(converted_types); i++) {
        if (converted_types[i].number == number) {
            out->logical = converted_types[i].logical;
            out->ticks = converted_types[i].ticks;
            out->is_utc = true;
        }
    }
}

static void read_parameters(const lr_thrift_value *fields, lr_parquet_element *out)
{
    if (out->logical == LR_PARQUET_DECIMAL) {
        out->scale = (int32_t)fields[DECIMAL_SCALE].integer;
        out->precision = (int32_t)fields[DECIMAL_PRECISION].integer;
    } else if (out->logical == LR_PARQUET_UNSIGNED) {
        if (fields[INTEGER_IS_SIGNED].type != LR_THRIFT_FALSE || fields[INTEGER_BITS].integer < 32)
            out->logical = LR_PARQUET_PLAIN;
    } else if (has_unit(out->logical)) {
        lr_thrift_struct unit;
        lr_thrift_split(fields[TIME_UNIT], &unit);
        out->is_utc = fields[TIME_IS_UTC].type == LR_THRIFT_TRUE;
        out->ticks = 0;
        for (size_t id = 1; id < LR_COUNT(unit_ticks); id++)
            if (unit.fields[id].type != LR_THRIFT_ABSENT)
                out->ticks = unit_ticks[id];
    }
}

static void read_union(lr_thrift_value value, lr_parquet_element *out)
{
    lr_thrift_struct choice;
    lr_thrift_split(value, &choice);
    for (lr_parquet_logical id = LR_PARQUET_STRING; id < LR_PARQUET_LOGICAL_COUNT; id++) {
        if (choice.fields[id].type == LR_THRIFT_ABSENT)
            continue;
        lr_thrift_struct parameters;
        lr_thrift_split(choice.fields[id], &parameters);
        out->logical = id;
        read_parameters(parameters.fields, out);
    }
}

bool lr_parquet_next_element(lr_thrift_value *list, lr_parquet_element *out)
{
    lr_thrift_struct element;
    if (!lr_thrift_next(list, &element))
        return false;
    const lr_thrift_value *fields = element.fields;
    const bool is_group = fields[CHILD_COUNT].integer > 0 || fields[TYPE].type == LR_THRIFT_ABSENT;
    if (fields[NAME].type != LR_THRIFT_BINARY ||
        (uint64_t)fields[CHILD_COUNT].integer > list->count ||
        (uint64_t)fields[REPETITION].integer > LR_PARQUET_REPEATED ||
        (!is_group && (uint64_t)fields[TYPE].integer >= LR_PARQUET_GROUP))
        return false;
    *out = (lr_parquet_element){
        .name = fields[NAME].bytes,
        .physical = is_group ? LR_PARQUET_GROUP : (lr_parquet_physical)fields[TYPE].integer,
        .repetition = (lr_parquet_repetition)fields[REPETITION].integer,
        .child_count = (int32_t)fields[CHILD_COUNT].integer,
        .size = (int32_t)fields[TYPE_LENGTH].integer,
        .precision = (int32_t)fields[PRECISION].integer,
        .scale = (int32_t)fields[SCALE].integer,
    };
    if (fields[CONVERTED_TYPE].type != LR_THRIFT_ABSENT)
        read_converted_type(fields[CONVERTED_TYPE].integer, out);
    read_union(fields[LOGICAL_TYPE], out);
    return true;
}

static lr_thrift_value converted_type_of(const lr_parquet_element *element)
{
    for (size_t i = 0; i < LR_COUNT(converted_types); i++)
        if (converted_types[i].logical == element->logical &&
            converted_types[i].ticks == element->ticks)
            return lr_thrift_i32(converted_types[i].number);
    return (lr_thrift_value){ 0 };
}

static void put_unit(lr_thrift_writer *parameters, int32_t ticks)
{
    int32_t id = LR_COUNT(unit_ticks) - 1;
    while (id > 1 && unit_ticks[id] != ticks)
        id--;
    lr_thrift_writer unit = lr_thrift_open(parameters, TIME_UNIT);
    const lr_thrift_writer empty = lr_thrift_open(&unit, id);
    lr_thrift_close(&empty);
    lr_thrift_close(&unit);
}

static void put_union(lr_thrift_writer *writer, const lr_parquet_element *element)
{
    lr_thrift_writer choice = lr_thrift_open(writer, LOGICAL_TYPE);
    lr_thrift_writer parameters = lr_thrift_open(&choice, (int32_t)element->logical);
    if (element->logical == LR_PARQUET_DECIMAL) {
        lr_thrift_put(&parameters, DECIMAL_SCALE, lr_thrift_i32(element->scale));
        lr_thrift_put(&parameters, DECIMAL_PRECISION, lr_thrift_i32(element->precision));
    } else if (has_unit(element->logical)) {
        lr_thrift_put(&parameters, TIME_IS_UTC,
                      (lr_thrift_value){ element->is_utc ? LR_THRIFT_TRUE : LR_THRIFT_FALSE });
        put_unit(&parameters, element->ticks);
    }
    lr_thrift_close(&parameters);
    lr_thrift_close(&choice);
}

void lr_parquet_add_element(lr_parquet_elements *elements, const lr_parquet_element *element)
{
    lr_thrift_writer writer = { &elements->bytes };
    const bool is_group = element->physical == LR_PARQUET_GROUP;
    if (!is_group)
        lr_thrift_put(&writer, TYPE, lr_thrift_i32((int32_t)element->physical));
    if (element->physical == LR_PARQUET_FIXED_BYTES)
        lr_thrift_put(&writer, TYPE_LENGTH, lr_thrift_i32(element->size));
    lr_thrift_put(&writer, REPETITION, lr_thrift_i32((int32_t)element->repetition));
    lr_thrift_put(&writer, NAME, lr_thrift_binary(element->name));
    if (is_group)
        lr_thrift_put(&writer, CHILD_COUNT, lr_thrift_i32(element->child_count));
    lr_thrift_put(&writer, CONVERTED_TYPE, converted_type_of(element));
    if (element->logical == LR_PARQUET_DECIMAL) {
        lr_thrift_put(&writer, SCALE, lr_thrift_i32(element->scale));
        lr_thrift_put(&writer, PRECISION, lr_thrift_i32(element->precision));
    }
    if (element->logical != LR_PARQUET_PLAIN)
        put_union(&writer, element);
    lr_thrift_close(&writer);
    elements->count++;
    elements->leaf_count += !is_group;
}
