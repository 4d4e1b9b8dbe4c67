/* Schemas as JSON. jansson takes NULL, for memory that ran out, wherever it takes a value, so a
 * failure travels up to the root. */
#include "runtime/data/schema/avro_types.h"
#include "runtime/data/schema/legal_names.h"
#include "runtime/json/dump.h"
#include "runtime/text/case.h"
#include "runtime/text/utf8.h"

#include <stdio.h>

enum { ADDRESS_SIZE = 24, MAX_BIGQUERY_FIELDS = 10000 };

typedef struct writing {
    lr_arena arena;
    json_t *type_names; /* those taken */
    json_t *defined;    /* the name given to each schema so far, by its address */
    size_t field_count;
    lr_schema_form form;
} writing;

/* Takes over both values. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* ---- Names ---- */

static const char *field_name(writing *w, const lr_field *field)
{
    return w->form == LR_AS_DERIVED_TABLE || w->form == LR_AS_BIGQUERY
               ? lr_bigquery_column_name(&w->arena, field->name)
               : lr_avro_field_name(&w->arena, field->name);
}

static const char *key_of(lr_arena *arena, const char *name, bool ignores_case)
{
    if (!name || !ignores_case)
        return name;
    const lr_text text = lr_text_of(name);
    lr_buffer key = { .arena = arena };
    for (size_t at = 0; at < text.length;)
        lr_buffer_code_point(&key, lr_fold_case(lr_utf8_next(text, &at)));
    lr_buffer_put(&key, '\0');
    return key.failed ? NULL : key.data;
}

/* The name, or the first of `name_2`, `name_3`... that is free. `taken` remembers the last tried.
 */
static const char *claim(lr_arena *arena, json_t *taken, const char *name, bool ignores_case)
{
    const char *key = key_of(arena, name, ignores_case);
    json_t *last = key ? json_object_get(taken, key) : NULL;
    const char *claimed = name;
    while (key && json_object_get(taken, key)) {
        (void)json_integer_set(last, json_integer_value(last) + 1);
        claimed = lr_arena_printf(arena, "%s_%lld", name, json_integer_value(last));
        key = key_of(arena, claimed, ignores_case);
    }
    return key && json_object_set_new(taken, key, json_integer(1)) == 0 ? claimed : NULL;
}

/* An object for each field, holding its name. Names that are legal already go first. */
static json_t *named_fields(writing *w, const lr_schema *record, bool ignores_case)
{
    const char **names = LR_NEW_ARRAY(&w->arena, const char *, record->count);
    json_t *taken = json_object();
    json_t *list = names && taken ? json_array() : NULL;
    for (uint32_t i = 0; list && i < record->count; i++) {
        const char *legal = field_name(w, &record->fields[i]);
        if (legal && lr_text_is(record->fields[i].name, legal))
            names[i] = claim(&w->arena, taken, legal, ignores_case);
    }
    for (uint32_t i = 0; list && i < record->count; i++) {
        const lr_field *field = &record->fields[i];
        const char *name =
            names[i] ? names[i] : claim(&w->arena, taken, field_name(w, field), ignores_case);
        json_t *object = json_pack("{ss}", "name", name);
        if (object && !lr_text_is(field->column, name))
            object = with(object, "column", json_stringn(field->column.data, field->column.length));
        lr_json_push(&list, object);
    }
    json_decref(taken);
    return list;
}

static json_t *fields_as_named(const lr_schema *record)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < record->count; i++)
        lr_json_push(&list, json_pack("{ss}", "name", record->fields[i].name.data));
    return list;
}

/* ---- Avro ---- */

static json_t *avro_type(writing *w, const lr_schema *schema);

static bool fits_numeric(const lr_schema *decimal)
{
    return decimal->scale <= LR_NUMERIC_SCALE &&
           decimal->precision - decimal->scale <= LR_NUMERIC_PRECISION - LR_NUMERIC_SCALE;
}

static json_t *annotated(const writing *w, const lr_schema *schema, json_t *fixed)
{
    const lr_avro_type *type = lr_avro_type_of(schema);
    if (!type->attribute)
        return schema->is_fixed ? fixed : json_string(lr_type_name(type->base));
    json_t *object = schema->is_fixed ? fixed : json_pack("{ss}", "type", lr_type_name(type->base));
    object = with(object, type->attribute, json_string(type->value));
    if (schema->kind != LR_SCHEMA_DECIMAL)
        return object;
    /* BigQuery chooses between NUMERIC and BIGNUMERIC by the digits that Avro declares. */
    const int32_t precision = w->form == LR_AS_LOADED_AVRO && schema->is_big && fits_numeric(schema)
                                  ? schema->scale + LR_BIGNUMERIC_PRECISION - LR_BIGNUMERIC_SCALE
                                  : schema->precision;
    return with(with(object, "precision", json_integer(precision)), "scale",
                json_integer(schema->scale));
}

static json_t *avro_fields(writing *w, const lr_schema *record)
{
    json_t *list = named_fields(w, record, false);
    for (uint32_t i = 0; list && i < record->count; i++) {
        const lr_schema *type = record->fields[i].type;
        json_t *field = json_array_get(list, i);
        const bool defaults_to_null =
            type->kind == LR_SCHEMA_UNION && type->fields[0].type->kind == LR_SCHEMA_NULL;
        if (json_object_set_new(field, "type", avro_type(w, type)) != 0 ||
            (defaults_to_null && json_object_set_new(field, "default", json_null()) != 0))
            lr_json_push(&list, NULL);
    }
    return list;
}

static json_t *avro_named(writing *w, const lr_schema *schema)
{
    char address[ADDRESS_SIZE];
    (void)snprintf(address, sizeof address, "%p", (const void *)schema);
    json_t *known = json_object_get(w->defined, address);
    if (known)
        return json_incref(known);
    const char *wanted =
        lr_avro_type_name(&w->arena, lr_text_of(schema->name ? schema->name : "Row"));
    const char *name = claim(&w->arena, w->type_names, wanted, false);
    if (json_object_set_new(w->defined, address, json_string(name)) != 0)
        return NULL;
    const char *word = schema->is_fixed ? "fixed" : lr_schema_kind_name(schema->kind);
    json_t *object = json_pack("{ss,ss}", "type", word, "name", name);
    if (schema->is_fixed)
        return annotated(w, schema, with(object, "size", json_integer(schema->size)));
    if (schema->kind == LR_SCHEMA_RECORD)
        return with(object, "fields", avro_fields(w, schema));
    json_t *symbols = json_array();
    for (uint32_t i = 0; i < schema->count; i++)
        lr_json_push(&symbols, json_string(schema->fields[i].name.data));
    return with(object, "symbols", symbols);
}

static json_t *avro_type(writing *w, const lr_schema *schema)
{
    if (schema->is_fixed || schema->kind == LR_SCHEMA_RECORD || schema->kind == LR_SCHEMA_ENUM)
        return avro_named(w, schema);
    if (schema->items)
        return with(json_pack("{ss}", "type", lr_schema_kind_name(schema->kind)),
                    schema->keys ? "values" : "items", avro_type(w, schema->items));
    if (schema->kind != LR_SCHEMA_UNION)
        return annotated(w, schema, NULL);
    json_t *branches = json_array();
    for (uint32_t i = 0; i < schema->count; i++)
        lr_json_push(&branches, avro_type(w, schema->fields[i].type));
    return branches;
}

/* ---- BigQuery ---- */

static json_t *bigquery_fields(writing *w, const lr_schema *record, uint32_t depth);

static const char *bigquery_name(const lr_schema *type)
{
    if (type->kind == LR_SCHEMA_DECIMAL && (type->is_big || !fits_numeric(type)))
        return "BIGNUMERIC";
    return type->items ? "JSON" : lr_schema_bigquery_name(type->kind);
}

static json_t *bigquery_type(writing *w, const lr_schema *type, uint32_t depth)
{
    if (type->is_range)
        return json_pack("{ss,s{ss}}", "type", "RANGE", "rangeElementType", "type",
                         bigquery_name(lr_schema_plain(type->fields[0].type)));
    if (type->kind != LR_SCHEMA_RECORD)
        return json_pack("{ss}", "type", bigquery_name(type));
    if (depth >= LR_BIGQUERY_DEPTH || w->field_count > MAX_BIGQUERY_FIELDS)
        return json_pack("{ss}", "type", "JSON");
    return with(json_pack("{ss}", "type", "RECORD"), "fields", bigquery_fields(w, type, depth + 1));
}

static json_t *bigquery_field(writing *w, const lr_schema *declared, uint32_t depth)
{
    const lr_schema *type = lr_schema_plain(declared);
    const lr_field pair[] = { { LR_TEXT("key"), LR_TEXT("key"), type->keys },
                              { LR_TEXT("value"), LR_TEXT("value"), type->items } };
    const lr_schema entry = { LR_SCHEMA_RECORD, .fields = pair, .count = LR_COUNT(pair) };
    const lr_schema *single = type->keys ? &entry : type->items ? type->items : type;
    /* A table stores JSON's null as null, and only text can hold values of several types. */
    const bool is_derived = w->form == LR_AS_DERIVED_TABLE;
    if (w->form != LR_AS_TABLE && lr_schema_is_choice(declared))
        return json_pack("{ss,ss}", "type", "STRING", "mode", "NULLABLE");
    const bool may_be_null =
        lr_schema_is_nullable(declared) || (is_derived && type->kind == LR_SCHEMA_JSON);
    const char *mode = type->items ? "REPEATED" : may_be_null ? "NULLABLE" : "REQUIRED";
    return with(bigquery_type(w, lr_schema_plain(single), depth), "mode", json_string(mode));
}

static json_t *bigquery_fields(writing *w, const lr_schema *record, uint32_t depth)
{
    json_t *list = w->form == LR_AS_TABLE ? fields_as_named(record) : named_fields(w, record, true);
    w->field_count += record->count;
    for (uint32_t i = 0; list && i < record->count; i++)
        if (json_object_update_new(json_array_get(list, i),
                                   bigquery_field(w, record->fields[i].type, depth)) != 0)
            lr_json_push(&list, NULL);
    return list;
}

lr_status lr_schema_write(const lr_schema *record, lr_schema_form form, bool is_indented,
                          lr_buffer *out)
{
    if ((form == LR_AS_TABLE || form == LR_AS_DERIVED_TABLE) && record->bigquery_fields) {
        lr_buffer_string(out, record->bigquery_fields);
        return lr_buffer_status(out);
    }
    writing w = { .type_names = json_object(), .defined = json_object(), .form = form };
    json_t *document = !w.type_names || !w.defined ? NULL
                       : form == LR_AS_AVRO || form == LR_AS_LOADED_AVRO
                           ? avro_type(&w, record)
                           : bigquery_fields(&w, record, 1);
    const size_t style = is_indented ? JSON_INDENT(2) : JSON_COMPACT;
    const lr_status status = lr_json_dump(document, style, out);
    json_decref(document);
    json_decref(w.type_names);
    json_decref(w.defined);
    lr_arena_release(&w.arena);
    return status;
}
