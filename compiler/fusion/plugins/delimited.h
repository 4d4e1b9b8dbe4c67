/* How sources read `csv`, `tsv` and `delimited`, whose fields go to a schema by position. */
#pragma once

#include "compiler/fusion/plugin.h"

/* The delimiter of a stage in that format; empty if the format is none of the three. */
lr_text lr_choose_delimiter(lr_lowering *l, lr_text format);

typedef struct lr_delimited {
    lr_text delimiter;
    bool ignores_quotes;
    const lr_csv_style *style; /* optional: it says which fields are null */
} lr_delimited;

/* An empty field is null where it may be. Without a record, the columns are `body_1` and so on. */
lr_status lr_read_delimited(lr_context *cx, lr_delimited dialect, const lr_schema *record,
                            lr_text line, lr_row *out);
