/* The columns of a CSV file. Both functions are for an origin that has its delimiter and that
 * nobody else has yet. They give LR_REJECT, with the cause in cx->fault, for a line that cannot be
 * used. */
#pragma once

#include "runtime/formats/read_options.h"

/* The first record that is neither blank nor passed over. */
typedef struct lr_csv_first_record {
    const lr_read_options *read_options;
    lr_text line;
    lr_text text; /* from its start to the end of what is at hand */
    uint64_t lines_before;
} lr_csv_first_record;

/* Names the columns after the record or, under --no-header, numbers them. The origin has a `header`
 * afterwards, unless the recipe is to learn the names from the record itself. Gives LR_DROP if all
 * its fields are blank. A doubt is put in `notice`, which lasts as long as the context. */
lr_status lr_origin_take_first_record(lr_origin *origin, lr_context *cx,
                                      const lr_csv_first_record *first, const char **notice);

/* For a replay. `width` is the number of columns, or 0 if the last is the last that has a name. */
lr_status lr_origin_recall_header(lr_origin *origin, lr_context *cx, lr_text line, uint32_t width,
                                  bool numbers_columns);
