#include "runtime/data/schema/json_reader.h"

enum { MAX_DECIMAL_DIGITS = 1000 };

lr_status lr_schema_refuse(lr_schema_reading *reading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lr_fault_vset(reading->fault, LR_FAULT_FAILED, format, arguments);
    va_end(arguments);
    if (!reading->field)
        return lr_fail(reading->fault, LR_INVALID, "in the schema, %s", reading->fault->message);
    return lr_fail(reading->fault, LR_INVALID, "in the schema's field `%s`, %s", reading->field,
                   reading->fault->message);
}

const char *lr_schema_attribute(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static lr_status read_names(lr_schema_reading *reading, const json_t *object, json_t *taken,
                            lr_field *field)
{
    const char *name = lr_schema_attribute(object, "name");
    const char *column = lr_schema_attribute(object, "column");
    if (!name)
        return lr_schema_refuse(reading, "a field has no `name`");
    if (json_object_get(taken, name))
        return lr_schema_refuse(reading, "two fields are named `%s`", name);
    name = lr_arena_copy(reading->arena, lr_text_of(name));
    column = column ? lr_arena_copy(reading->arena, lr_text_of(column)) : name;
    if (!name || !column || json_object_set_new(taken, name, json_null()) != 0)
        return LR_NOMEM;
    *field = (lr_field){ lr_text_of(name), lr_text_of(column) };
    return LR_OK;
}

lr_status lr_schema_read_fields(lr_schema_reading *reading, const json_t *list, const char *space,
                                lr_field_reader *read_type, lr_schema *record)
{
    if (!json_is_array(list))
        return lr_schema_refuse(reading, "a record has no list of `fields`");
    lr_field *fields = LR_NEW_ARRAY(reading->arena, lr_field, json_array_size(list));
    json_t *taken = json_object();
    const char *outer = reading->field;
    lr_status status = fields && taken ? LR_OK : LR_NOMEM;
    record->fields = fields;
    record->count = (uint32_t)json_array_size(list);
    for (uint32_t i = 0; status == LR_OK && i < record->count; i++) {
        status = read_names(reading, json_array_get(list, i), taken, &fields[i]);
        reading->field = fields[i].name.data;
        if (status == LR_OK)
            status = read_type(reading, json_array_get(list, i), space, &fields[i].type);
        reading->field = outer;
    }
    json_decref(taken);
    return status;
}

lr_status lr_schema_set_digits(lr_schema_reading *reading, int64_t precision, int64_t scale,
                               lr_schema *decimal)
{
    if (precision < 1 || precision > MAX_DECIMAL_DIGITS || scale < 0 || scale > precision)
        return lr_schema_refuse(
            reading, "a decimal needs a `precision` from 1 to %d and a `scale` from 0 to that",
            MAX_DECIMAL_DIGITS);
    decimal->precision = (int32_t)precision;
    decimal->scale = (int32_t)scale;
    return LR_OK;
}
