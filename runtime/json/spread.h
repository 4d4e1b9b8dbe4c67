/* Turning the members of a JSON object into columns. */
#pragma once

#include "runtime/json/keys.h"
#include "runtime/json/tree.h"

/* Appends `name_KEY` for each member, and opens members that are objects until `depth` levels are
 * open. An object past that depth is set under its name as a JSON value. */
lr_status lr_json_spread(lr_context *cx, lr_row *row, lr_text name, const lr_json *object,
                         int64_t depth);

/* The same for a JSON object that may be lazy, whose values then stay lazy. A spreader serves one
 * column. */
lr_status lr_json_spread_value(lr_context *cx, lr_json_spreader *spreader, lr_row *row,
                               lr_column *column, lr_value object, int64_t depth);

/* The row of `--from jsonl`: the strict JSON object in valid UTF-8 text, a column for each member
 * and JSON null as plain null. */
lr_status lr_json_read_row_with(lr_context *cx, lr_json_spreader *spreader, lr_text text,
                                lr_row *out);

static inline lr_status lr_json_read_row(lr_context *cx, lr_text text, lr_row *out)
{
    return lr_json_read_row_with(cx, &(lr_json_spreader){ 0 }, text, out);
}
