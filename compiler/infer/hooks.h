/* `infer` hooks for directives whose declarations say all there is to say, and the parts of those
 * hooks for directives that have more to add. */
#pragma once

#include "compiler/infer/inference.h"

/* Reads the columns of one parameter. */
void lr_infer_columns(lr_inference *in, int32_t param);

/* Reads every column and expression among the arguments, and changes nothing. */
void lr_infer_arguments(lr_inference *in);

/* The same, for a directive whose expressions must be true or false. */
void lr_infer_condition(lr_inference *in);

/* Removes, writes and derives the columns that the declaration lists. `absence` is LR_ABSENT if the
 * directive may also pass a row on unchanged, and otherwise 0. */
void lr_infer_results(lr_inference *in, lr_types absence);

/* Adds the columns of a list like the declaration's `derives`. */
void lr_infer_derived(lr_inference *in, const lr_derived *list, lr_types absence);

/* The name that lr_row_add_suffixed gives a column. It lasts as long as the analysis. */
lr_text lr_infer_suffixed(lr_inference *in, lr_text base, lr_text suffix);

/* Appends `base_1` up to `base_COUNT`. */
void lr_infer_series(lr_inference *in, lr_text base, uint32_t count, lr_types types);

/* Reads the arguments and writes the results: for every row, or only for some. */
void lr_infer_as_declared(lr_inference *in);
void lr_infer_for_some_rows(lr_inference *in);

/* Replaces each value of the first argument's columns: with one of the types that the parameter
 * `gives`, where only null gives null; or with one of the same type. */
void lr_infer_conversion(lr_inference *in);
void lr_infer_same_type(lr_inference *in);

/* Sets the column of a parameter. */
void lr_infer_set_argument(lr_inference *in, int32_t param, lr_types types);
