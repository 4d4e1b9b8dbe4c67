/* BigQuery's JSON: a list of `name`, `type`, `mode` and `fields`. */
#include "runtime/data/schema/json_reader.h"
#include "runtime/number/parse.h"

typedef struct spelling {
    const char *name;
    lr_schema_kind kind;
    bool is_big;
} spelling;

/* Besides those in LR_SCHEMA_KINDS. */
static const spelling other_spellings[] = {
    { "BOOL", LR_SCHEMA_BOOLEAN },
    { "INT64", LR_SCHEMA_LONG },
    { "FLOAT64", LR_SCHEMA_DOUBLE },
    { "DECIMAL", LR_SCHEMA_DECIMAL },
    { "BIGNUMERIC", LR_SCHEMA_DECIMAL, true },
    { "BIGDECIMAL", LR_SCHEMA_DECIMAL, true },
    { "STRUCT", LR_SCHEMA_RECORD },
};

static lr_status find_type(lr_schema_reading *reading, const json_t *object, spelling *out)
{
    const char *name = lr_schema_attribute(object, "type");
    if (!name)
        return lr_schema_refuse(reading, "a type is missing");
    for (size_t i = 0; i < LR_COUNT(other_spellings); i++) {
        *out = other_spellings[i];
        if (strcasecmp(name, out->name) == 0)
            return LR_OK;
    }
    for (lr_schema_kind kind = LR_SCHEMA_BOOLEAN; kind <= LR_SCHEMA_RECORD; kind++) {
        *out = (spelling){ lr_schema_bigquery_name(kind), kind };
        if (strcasecmp(name, out->name) == 0)
            return LR_OK;
    }
    return lr_schema_refuse(reading, "`%s` is not a type of BigQuery's", name);
}

/* The API writes numbers as strings, and people do not. Anything else gives -1. */
static int64_t number_of(const json_t *number)
{
    int64_t parsed = 0;
    if (json_is_string(number) && lr_parse_long(lr_text_of(json_string_value(number)), &parsed))
        return parsed;
    return json_is_integer(number) ? json_integer_value(number) : -1;
}

static lr_status read_digits(lr_schema_reading *reading, const json_t *field, bool is_big,
                             lr_schema *decimal)
{
    const json_t *precision = json_object_get(field, "precision");
    const json_t *scale = json_object_get(field, "scale");
    if (precision)
        return lr_schema_set_digits(reading, number_of(precision), scale ? number_of(scale) : 0,
                                    decimal);
    decimal->precision = is_big ? LR_BIGNUMERIC_PRECISION : LR_NUMERIC_PRECISION;
    decimal->scale = is_big ? LR_BIGNUMERIC_SCALE : LR_NUMERIC_SCALE;
    return LR_OK;
}

static lr_status read_range(lr_schema_reading *reading, const json_t *field, const lr_schema **out)
{
    spelling element = { 0 };
    LR_TRY(find_type(reading, json_object_get(field, "rangeElementType"), &element));
    const lr_schema *bound =
        lr_schema_or_null(reading->arena, lr_schema_new(reading->arena, element.kind));
    lr_schema *range = lr_schema_new(reading->arena, LR_SCHEMA_RECORD);
    lr_field *bounds = LR_NEW_ARRAY(reading->arena, lr_field, 2);
    if (!bound || !range || !bounds)
        return LR_NOMEM;
    bounds[0] = (lr_field){ LR_TEXT("start"), LR_TEXT("start"), bound };
    bounds[1] = (lr_field){ LR_TEXT("end"), LR_TEXT("end"), bound };
    *range = (lr_schema){ LR_SCHEMA_RECORD, .fields = bounds, .count = 2, .is_range = true };
    *out = range;
    return LR_OK;
}

static lr_status read_type(lr_schema_reading *reading, const json_t *field, const lr_schema **out)
{
    const char *name = lr_schema_attribute(field, "type");
    if (name && strcasecmp(name, "RANGE") == 0)
        return read_range(reading, field, out);
    spelling type = { 0 };
    LR_TRY(find_type(reading, field, &type));
    if (type.kind == LR_SCHEMA_RECORD)
        return lr_schema_read_bigquery(reading, json_object_get(field, "fields"), out);
    lr_schema *schema = lr_schema_new(reading->arena, type.kind);
    if (!(*out = schema))
        return LR_NOMEM;
    return type.kind == LR_SCHEMA_DECIMAL ? read_digits(reading, field, type.is_big, schema)
                                          : LR_OK;
}

static lr_status read_field(lr_schema_reading *reading, const json_t *field, const char *space,
                            const lr_schema **out)
{
    (void)space;
    const char *mode = lr_schema_attribute(field, "mode");
    LR_TRY(read_type(reading, field, out));
    if (!mode || mode[0] == '\0' || strcasecmp(mode, "NULLABLE") == 0) {
        *out = lr_schema_or_null(reading->arena, *out);
    } else if (strcasecmp(mode, "REPEATED") == 0) {
        lr_schema *array = lr_schema_new(reading->arena, LR_SCHEMA_ARRAY);
        if (array)
            *array = (lr_schema){ LR_SCHEMA_ARRAY, .items = *out, .is_repeated = true };
        *out = array;
    } else if (strcasecmp(mode, "REQUIRED") != 0) {
        return lr_schema_refuse(reading, "the mode `%s` is not NULLABLE, REQUIRED or REPEATED",
                                mode);
    }
    return *out ? LR_OK : LR_NOMEM;
}

lr_status lr_schema_read_bigquery(lr_schema_reading *reading, const json_t *fields,
                                  const lr_schema **out)
{
    lr_schema *record = lr_schema_new(reading->arena, LR_SCHEMA_RECORD);
    if (!(*out = record))
        return LR_NOMEM;
    return lr_schema_read_fields(reading, fields, "", read_field, record);
}
