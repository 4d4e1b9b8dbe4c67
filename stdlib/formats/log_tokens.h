/* The tokens of Apache's LogFormat and the variables of nginx's log_format. */
#pragma once

#include "runtime/base/slice.h"

/* What a token's text is, which decides the columns that are derived from it, and their order. */
typedef enum lr_log_content {
    LR_LOG_PLAIN,
    LR_LOG_BYTE_COUNT,     /* derives nothing, but a dash is 0 */
    LR_LOG_REQUEST,        /* the request's parts, then its URI's */
    LR_LOG_WHOLE_URI,      /* a URI's parts */
    LR_LOG_QUERY_STRING,   /* a column for each parameter */
    LR_LOG_WHOLE_PROTOCOL, /* the name and the version in `HTTP/1.1` */
    LR_LOG_DURATION,       /* milliseconds and microseconds, from seconds with three decimals */
    LR_LOG_EPOCH_SECONDS,  /* milliseconds, from the same */
    LR_LOG_TIMESTAMP,      /* the time's parts, then the same in UTC */
} lr_log_content;

/* An Apache token may give its column again, with `_last` after the name. */
typedef enum lr_log_repeat { LR_LOG_ONCE, LR_LOG_ALSO_AS_LAST } lr_log_repeat;

typedef struct lr_log_token {
    const char *spelling; /* after the `%` or `$`; `*` stands for any name */
    const char *pattern;  /* a regular expression with one group */
    const char *type;     /* the column is type_source, and then that name */
    const char *source;
    lr_log_content content;
    lr_log_repeat repeat;
    const char *second_source; /* optional: of another column with the same value */
    const char *time_layout;   /* as strptime takes it; NULL for that of `%t` */
} lr_log_token;

/* Each sets `*name` to what the `*` stands for. The first gives NULL for a token that Apache does
 * not have, and the second takes any variable. */
const lr_log_token *lr_find_apache_token(lr_text spelling, lr_text *name);
const lr_log_token *lr_find_nginx_variable(lr_text spelling, lr_text *name);
