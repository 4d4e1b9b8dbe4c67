/* How parse-as-csv tells a header from data, which is as Wrangler does. */
#pragma once

#include "runtime/formats/csv/fields.h"

/* Gives a name for each field, or NULL if the line reads as data: a field is blank, repeated, a
 * boolean, a number, a date or a time. */
lr_status lr_csv_header_names(lr_context *cx, const lr_csv_fields *line, lr_text **names);
