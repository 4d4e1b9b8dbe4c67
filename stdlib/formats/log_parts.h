/* The columns that parse-as-log derives. `columns` are in the order that log_format.h gives. */
#pragma once

#include "runtime/data/row.h"

lr_status lr_log_set_request(lr_context *cx, lr_row *row, lr_column *columns, lr_text request);
lr_status lr_log_set_uri(lr_context *cx, lr_row *row, lr_column *columns, lr_text uri);

typedef struct lr_log_time {
    int64_t wall; /* seconds since the server's clock showed 1970 */
    int32_t offset;
} lr_log_time;

/* The text has the layout of `05/Mar/2021:00:07:09 +0100`. False if there is no such time. */
bool lr_log_read_time(lr_text text, lr_log_time *out);
lr_status lr_log_set_time(lr_context *cx, lr_row *row, lr_column *columns, lr_log_time time);
