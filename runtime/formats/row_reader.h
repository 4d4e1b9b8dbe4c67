/* How the records of a typed source, such as a table, become rows. The source only cuts its input
 * into records, so that the workers share the decoding, each into its own context. */
#pragma once

#include "runtime/data/schema/fit.h"
#include "runtime/formats/origin.h"

/* A source's own struct starts with this, and is in its origin's arena. */
typedef struct lr_row_reader {
    /* Fills a cell for each of the origin's columns, in any thread. Values may borrow the record.
     * If it rejects, the cells are what the error record shows, so a value that cannot be read
     * should be there as text. The cells start as nulls in that case only. A column that was not
     * fetched is lr_unread_cell. */
    lr_status (*read)(const struct lr_row_reader *reader, lr_context *cx, lr_text record,
                      lr_value *cells);
    /* Optional, for records that may have values outside the origin's columns. `read` gives
     * LR_TOO_LARGE for such a record, and this then appends those values to the row. */
    lr_status (*add_columns)(const struct lr_row_reader *reader, lr_context *cx, lr_text record,
                             lr_row *row);
} lr_row_reader;

/* The row that an error record shows. Rejects only if a limit kept it from being read whole. */
lr_status lr_show_typed_row(lr_context *cx, const lr_origin *origin, lr_text record, lr_row *out);

/* Makes an origin's records typed rows, whose columns are the fields of that record. Both the
 * record and the reader are in the origin's arena. */
static inline lr_status lr_origin_take_rows(lr_origin *origin, const lr_schema *record,
                                            const lr_row_reader *reader)
{
    lr_text *names = LR_NEW_ARRAY(&origin->arena, lr_text, record->count);
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < record->count; i++)
        names[i] = record->fields[i].name;
    origin->columns = names;
    origin->column_count = record->count;
    origin->row_reader = reader;
    origin->schema = record;
    return LR_OK;
}

/* A null that keeps the place of a column whose values nothing needs. */
static inline lr_value lr_unread_cell(void)
{
    return (lr_value){ .type = LR_NULL, .flags = LR_IS_OMITTED };
}
