/* The node of a source, whose built-in step makes a decoded record the row that Data Fusion gives.
 */
#pragma once

#include "compiler/fusion/plugins/delimited.h"
#include "runtime/formats/decode.h"

/* `format` is a file source's. If it is empty, the source stands in for another, and is read by its
 * schema and as the first recipe that takes its rows would read it. The step goes by the properties
 * that a file source has. */
lr_status lr_add_source(lr_lowering *l, lr_text format, lr_node_address address);

/* A source of workbooks. The node has its address and, unless they were refused, its schema and its
 * hint's `sheet_layout`. A replacement that is no workbook stands in for it, as for any other. */
lr_status lr_add_sheet_source(lr_lowering *l, lr_node node);

/* A source of Pub/Sub's messages, whose data is in that format. */
lr_status lr_add_subscription(lr_lowering *l, lr_text format, lr_node_address address);

/* The stage's `schema`, or else its `outputSchema`, or else NULL. */
lr_status lr_source_schema(lr_lowering *l, const lr_schema **out);

/* Reads a message's data as a row: as JSON if the delimiter is empty. The record may be NULL. */
lr_status lr_parse_message(lr_context *cx, lr_delimited dialect, const lr_schema *record,
                           lr_text data, lr_row *out);
