#include "runtime/connectors/google/bigquery/read_rows.h"

#include "runtime/data/schema/match.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/formats/avro/read.h"

/* How a value that Avro's reader gives becomes one of the wanted type, which is not a union. */
typedef struct conversion {
    const lr_schema *wanted; /* NULL for a column that is left unread */
    bool takes_null;
    uint32_t place;           /* of a field, in the record that is sent */
    struct conversion *parts; /* for an array's items, or for each wanted field */
} conversion;

typedef struct table_reader {
    lr_row_reader reader;
    const lr_schema *sent; /* with the wanted type for whatever is sent as text */
    conversion row;
} table_reader;

/* ---- Reading ---- */

static lr_status convert(lr_context *cx, const conversion *how, lr_value *value);

/* `first` is how reading the values ended, and its fault comes before any other. */
static lr_status convert_fields(lr_context *cx, const conversion *how, const lr_value *sent,
                                lr_status first, lr_value *cells)
{
    for (uint32_t i = 0; i < how->wanted->count; i++)
        cells[i] = how->parts[i].wanted ? sent[how->parts[i].place] : lr_unread_cell();
    /* The fields after a bad one are converted too, since the error record shows them. */
    lr_fault reason;
    if (first != LR_OK)
        reason = cx->fault;
    for (uint32_t i = 0; i < how->wanted->count; i++) {
        const lr_status status =
            how->parts[i].wanted ? convert(cx, &how->parts[i], &cells[i]) : LR_OK;
        if (LR_LIKELY(status == LR_OK))
            continue;
        if (status != LR_REJECT)
            return status;
        if (first == LR_OK) {
            first = lr_blame_field(cx, how->wanted->fields[i].name, status);
            reason = cx->fault;
        }
    }
    if (first != LR_OK)
        cx->fault = reason;
    return first;
}

static lr_status convert(lr_context *cx, const conversion *how, lr_value *value)
{
    switch (value->type) {
    case LR_NULL:
        return how->takes_null ? LR_OK
                               : lr_reject(cx, "it is null, and its type does not allow that");
    case LR_RECORD: {
        const lr_value *sent = value->record->cells;
        lr_value *cells = NULL;
        LR_TRY(lr_avro_new_record(cx, how->wanted, &cells, value));
        return convert_fields(cx, how, sent, LR_OK, cells);
    }
    case LR_LIST:
        for (uint32_t i = 0; i < value->length; i++)
            LR_TRY(convert(cx, how->parts, &value->items[i]));
        return LR_OK;
    case LR_DECIMAL:
        return lr_fit_digits(cx, how->wanted, value);
    default:
        return LR_OK;
    }
}

static lr_status read_row(const lr_row_reader *reader, lr_context *cx, lr_text record,
                          lr_value *cells)
{
    const table_reader *self = (const table_reader *)reader;
    lr_value *sent = LR_NEW_ARRAY(&cx->arena, lr_value, self->sent->count);
    const lr_status status = sent ? lr_avro_read_typed(cx, self->sent, record, sent) : LR_NOMEM;
    return status == LR_NOMEM ? status : convert_fields(cx, &self->row, sent, status, cells);
}

/* ---- Matching the two schemas ---- */

typedef struct matching {
    lr_origin *origin;
    lr_fault *fault;
} matching;

static bool is_text(const lr_schema *wanted)
{
    return lr_schema_value_type(wanted) == LR_STRING || wanted->kind == LR_SCHEMA_JSON;
}

static bool can_convert(const lr_schema *sent, const lr_schema *wanted)
{
    return is_text(wanted)
               ? sent->kind != LR_SCHEMA_ENUM && lr_schema_stored_type(sent) == LR_STRING
               : sent->kind == wanted->kind;
}

/* Replaces a type with a copy that may be changed, as may its fields. NULL if memory runs out. */
static lr_schema *own_copy(matching m, const lr_schema **type, lr_field **fields)
{
    lr_schema *copy = LR_NEW(&m.origin->arena, lr_schema);
    *fields = LR_NEW_ARRAY(&m.origin->arena, lr_field, (*type)->count);
    if (!copy || !*fields)
        return NULL;
    *copy = **type;
    for (uint32_t i = 0; i < copy->count; i++)
        (*fields)[i] = copy->fields[i];
    copy->fields = *fields;
    *type = copy;
    return copy;
}

static lr_status match_fields(matching m, const bool *is_needed, const lr_schema **sent,
                              conversion *record);

static lr_status match_type(matching m, lr_text name, const lr_schema **sent,
                            const lr_schema *wanted, conversion *out)
{
    const lr_schema *plain = lr_schema_plain(*sent);
    out->wanted = lr_schema_plain(wanted);
    out->takes_null = lr_schema_is_nullable(wanted);
    if (lr_schema_is_choice(*sent) || !can_convert(plain, out->wanted))
        return lr_fail(m.fault, LR_IO,
                       "%s: BigQuery sends `%s` as %s, which cannot be read as %s; read a view "
                       "that casts it to STRING",
                       m.origin->name, name.data, lr_schema_kind_name(plain->kind),
                       lr_schema_kind_name(out->wanted->kind));
    lr_field *fields = NULL;
    if ((*sent)->kind == LR_SCHEMA_UNION) {
        const lr_schema *choice = own_copy(m, sent, &fields);
        if (!choice)
            return LR_NOMEM;
        sent = &fields[choice->count > 1 && fields[0].type != plain].type;
    }
    if (plain->kind == LR_SCHEMA_RECORD)
        return match_fields(m, NULL, sent, out);
    if (!plain->items && !is_text(out->wanted))
        return LR_OK;
    lr_schema *copy = own_copy(m, sent, &fields);
    if (!copy || !(out->parts = LR_NEW(&m.origin->arena, conversion)))
        return LR_NOMEM;
    if (plain->items)
        return match_type(m, name, &copy->items, out->wanted->items, out->parts);
    copy->kind = out->wanted->kind == LR_SCHEMA_JSON ? LR_SCHEMA_JSON : LR_SCHEMA_STRING;
    return LR_OK;
}

/* Every field is needed if there are no flags. */
static lr_status match_fields(matching m, const bool *is_needed, const lr_schema **sent,
                              conversion *record)
{
    lr_field *fields = NULL;
    record->parts = LR_NEW_ARRAY(&m.origin->arena, conversion, record->wanted->count);
    if (!record->parts || !own_copy(m, sent, &fields))
        return LR_NOMEM;
    for (uint32_t i = 0; i < record->wanted->count; i++) {
        if (is_needed && !is_needed[i])
            continue;
        const lr_field *wanted = &record->wanted->fields[i];
        const lr_field *found = lr_field_for_column(*sent, wanted->name);
        if (!found)
            return lr_fail(m.fault, LR_IO,
                           "%s: BigQuery does not send `%s`; the table may have changed",
                           m.origin->name, wanted->name.data);
        conversion *part = &record->parts[i];
        part->place = (uint32_t)(found - fields);
        LR_TRY(match_type(m, wanted->name, &fields[part->place].type, wanted->type, part));
    }
    return LR_OK;
}

lr_status lr_bigquery_set_reader(lr_origin *origin, const lr_schema *columns, const bool *is_needed,
                                 const lr_schema *sent, lr_fault *fault)
{
    table_reader *self = LR_NEW(&origin->arena, table_reader);
    if (!self)
        return LR_NOMEM;
    *self = (table_reader){ { read_row }, sent, { columns } };
    LR_TRY(lr_origin_take_rows(origin, columns, &self->reader));
    return match_fields((matching){ origin, fault }, is_needed, &self->sent, &self->row);
}
