/* Giving a row the columns and types of a schema. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"

typedef enum lr_fit_rule {
    /* `--schema`, which is Wrangler's rule: other columns are dropped, numbers only widen, and of
     * the times only a datetime is read from text. */
    LR_FIT_DECLARED,
    /* For a store: other columns and members reject unless they are null, any number will do if the
     * field holds it exactly, and decimals and ISO 8601 times are read from text. */
    LR_FIT_LOSSLESS,
} lr_fit_rule;

/* `out`, which may be `row`, gets the record's fields in order, in cells of its own. A string that
 * was lazy may stay so. Rejects with the name of the field. Work is remembered in the context under
 * the schema's address, so the schema must last as long as the context is used. */
lr_status lr_schema_fit(lr_context *cx, const lr_schema *record, lr_fit_rule rule,
                        const lr_row *row, lr_row *out);

/* The types of value that a field may accept, depending on the value. */
lr_types lr_schema_accepts(const lr_schema *field, lr_fit_rule rule);
