/* A record of a CSV file, read as its origin says. */
#pragma once

#include "runtime/formats/csv/fields.h"
#include "runtime/formats/origin.h"

/* The slow part of lr_csv_read_cells, given the status of splitting the record. */
lr_status lr_csv_finish_cells(lr_context *cx, const lr_origin *origin, lr_text record,
                              lr_status status, lr_csv_fields *out);

/* Gives a string or a null for each of the origin's columns, and then any unnamed fields of the
 * header that only this record fills. */
static inline lr_status lr_csv_read_cells(lr_context *cx, const lr_origin *origin, lr_text record,
                                          lr_csv_fields *out)
{
    const lr_csv_style *style = origin->csv_style;
    const lr_status status = LR_LIKELY(!style)
                                 ? lr_csv_split(cx, record, origin->delimiter, out)
                                 : lr_csv_split_as(cx, record, origin->delimiter, style, out);
    if (LR_LIKELY(status == LR_OK && !style && out->count == origin->column_count))
        return LR_OK;
    return lr_csv_finish_cells(cx, origin, record, status, out);
}

/* The record as the plain CSV that parse-as-csv reads, with the origin's `body_delimiter`. */
lr_status lr_csv_rewrite_body(lr_context *cx, const lr_origin *origin, lr_text record,
                              lr_value *out);

/* Whether a blank record is a row after all, because null is spelt as an empty field. */
bool lr_csv_is_row_of_nulls(const lr_origin *origin, lr_text record);

/* Passes on the status of splitting a record, and adds the way out to a rejection for its quotes.
 */
lr_status lr_csv_advise_on_quotes(lr_context *cx, const lr_origin *origin, lr_status status);
