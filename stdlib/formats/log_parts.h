/* The columns that parse-as-log derives. `columns` are in the order that log_format.h gives. */
#pragma once

#include "runtime/data/row.h"

typedef lr_status lr_log_deriver(lr_context *cx, lr_row *row, lr_column *columns, lr_text text);
lr_log_deriver lr_log_set_request, lr_log_set_uri, lr_log_set_parameters, lr_log_set_protocol,
    lr_log_set_duration, lr_log_set_millis;

typedef struct lr_log_time {
    bool has_date; /* a layout may have only a part of the time, from which nothing is derived */
    int64_t wall;  /* seconds since the server's clock showed 1970 */
    int32_t offset;
} lr_log_time;

/* The text has the layout of `05/Mar/2021:00:07:09 +0100`. False if there is no such time. */
bool lr_log_read_time(lr_text text, lr_log_time *out);

/* The same for any layout that strptime takes. A time without a zone is in UTC. */
bool lr_log_read_time_as(const char *layout, lr_text text, lr_log_time *out);

lr_status lr_log_set_time(lr_context *cx, lr_row *row, lr_column *columns, lr_log_time time);
