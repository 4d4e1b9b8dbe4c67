/* Which column of a row goes to which field of a record, worked out once for each shape. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/data/schema/schema.h"

typedef enum lr_match_rule {
    /* The first of the name in any case, after the leading columns that were taken in order. */
    LR_MATCH_FIRST,
    /* No column is taken twice. The exact name; or failing that, the name in any case. */
    LR_MATCH_EXACT,
    LR_MATCH_NEAREST,
} lr_match_rule;

typedef struct lr_match {
    const lr_shape *shape;      /* of the fields' names */
    const int32_t *slots;       /* for each field; may be LR_MISSING */
    const lr_types *kept_types; /* for each field, the types of value that fit it as they are */
    const uint8_t *plain_types; /* for each field, its one lr_type besides null; or else LR_NULL */
    const uint32_t *extras;     /* the slots that no field takes */
    uint32_t extra_count;
} lr_match;

/* It lasts as long as the shape. NULL when memory runs out. */
const lr_match *lr_match_columns(lr_context *cx, const lr_schema *record, lr_match_rule rule,
                                 const lr_shape *shape);

/* `out`, which may be `row`, gets the record's fields in order, in cells of its own. Each has the
 * value of its column, unconverted, or else null. */
lr_status lr_match_row_by(lr_context *cx, const lr_schema *record, lr_match_rule rule,
                          const lr_row *row, lr_row *out);

static inline lr_status lr_match_row(lr_context *cx, const lr_schema *record, const lr_row *row,
                                     lr_row *out)
{
    return lr_match_row_by(cx, record, LR_MATCH_NEAREST, row, out);
}

/* Passes a status on, and puts the field's name before the reason for a rejection. */
lr_status lr_blame_field(lr_context *cx, lr_text name, lr_status status);
