/* Giving a row the columns and types of a schema. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"

typedef enum lr_fit_rule {
    /* Wrangler's rule: other columns are dropped, numbers only widen, and of the times only a
     * datetime is read from text. */
    LR_FIT_DECLARED,
    /* `--schema`: the same, but a blank is null for a decimal or a time too. */
    LR_FIT_OUTPUT,
    /* For a store: other columns and members reject unless they are null, any number will do if the
     * field holds it exactly, and decimals and ISO 8601 times are read from text. A value keeps
     * its own branch of a union. */
    LR_FIT_LOSSLESS,
    /* For a source with a schema: as for a store, but other columns and members are dropped, and
     * stored_spelling.h applies. */
    LR_FIT_INPUT,
} lr_fit_rule;

/* The types that blank text cannot spell, so that among their values it stands for null. */
#define LR_NEVER_BLANK (LR_A(BOOLEAN) | LR_NUMBERS | LR_TEMPORALS)

/* The flags of a cell that concern fitting. They are clear of those in value.h. */
enum {
    /* The row had no such column. Fitting to a BigQuery schema sets this on the null or the empty
     * list that takes its place, so that a table can give the column its default. */
    LR_IS_OMITTED = 1 << 6,
    /* The value, with all that is in it, is spelt as in BigQuery's JSON: bytes are base64, a
     * timestamp may be seconds since 1970, and so on. */
    LR_IS_BIGQUERY_JSON = 1 << 7,
};

static inline bool lr_is_omitted(lr_value cell)
{
    return (cell.flags & LR_IS_OMITTED) != 0;
}

/* Whether a fitted cell stands for its column's default. */
static inline bool lr_takes_default(const lr_schema *type, lr_value cell)
{
    return type->has_default && lr_is_omitted(cell);
}

/* `out`, which may be `row`, gets the record's fields in order, in cells of its own. A string that
 * was lazy may stay so. Rejects with the name of the field. Work is remembered in the context under
 * the schema's address, so the schema must last as long as the context is used. */
lr_status lr_schema_fit(lr_context *cx, const lr_schema *record, lr_fit_rule rule,
                        const lr_row *row, lr_row *out);

/* The same for one value, in place. */
lr_status lr_schema_fit_value(lr_context *cx, const lr_schema *type, lr_fit_rule rule,
                              lr_value *value);

/* The types of value that a field may accept, depending on the value. Null stands for a missing
 * column too. */
lr_types lr_schema_accepts(const lr_schema *field, lr_fit_rule rule);
