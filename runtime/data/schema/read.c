#include "runtime/data/schema/avro_types.h"
#include "runtime/data/schema/json_reader.h"

/* NULL if the document is not BigQuery's. */
static const json_t *bigquery_fields(const json_t *document)
{
    if (json_is_array(document))
        return document;
    if (json_object_get(document, "schema"))
        return json_object_get(json_object_get(document, "schema"), "fields");
    return json_object_get(document, "type") ? NULL : json_object_get(document, "fields");
}

static lr_status load(lr_text text, json_t **out, lr_fault *fault)
{
    text = lr_text_without_mark(text);
    json_error_t error;
    *out = json_loadb(text.data, text.length, JSON_DECODE_ANY, &error);
    if (*out)
        return LR_OK;
    if (error.text[0] == '\0' || json_error_code(&error) == json_error_out_of_memory)
        return LR_NOMEM;
    return lr_fail(fault, LR_INVALID, "the schema is not JSON: %s, on line %d", error.text,
                   error.line);
}

static lr_status parse(lr_schema_reading reading, lr_text text, bool may_be_bigquery,
                       const lr_schema **out)
{
    json_t *document = NULL;
    LR_TRY(load(text, &document, reading.fault));
    const json_t *fields = may_be_bigquery ? bigquery_fields(document) : NULL;
    reading.numbers = json_object();
    const lr_status status = !reading.numbers ? LR_NOMEM
                             : fields         ? lr_schema_read_bigquery(&reading, fields, out)
                                              : lr_schema_read_avro(&reading, document, "", out);
    json_decref(reading.numbers);
    json_decref(document);
    return status;
}

lr_status lr_schema_parse_avro(lr_arena *arena, lr_text json, const lr_schema **out,
                               lr_fault *fault)
{
    return parse((lr_schema_reading){ arena, fault }, json, false, out);
}

lr_status lr_schema_parse_avro_file(lr_arena *arena, lr_text json, const lr_schema **out,
                                    lr_fault *fault)
{
    return parse((lr_schema_reading){ arena, fault, .is_of_file = true }, json, false, out);
}

lr_status lr_schema_parse(lr_arena *arena, lr_text json, const lr_schema **out, lr_fault *fault)
{
    LR_TRY(parse((lr_schema_reading){ arena, fault }, json, true, out));
    if ((*out)->kind != LR_SCHEMA_RECORD)
        return lr_fail(fault, LR_INVALID, "the schema of rows must be a record, not `%s`",
                       lr_schema_kind_name((*out)->kind));
    return LR_OK;
}
