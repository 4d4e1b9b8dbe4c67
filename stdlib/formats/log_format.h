/* A web server's log format, compiled to a regular expression and the columns that it fills. */
#pragma once

#include "runtime/text/regex.h"
#include "stdlib/formats/log_tokens.h"

/* tag, type, field. A derived column is named type_SOURCE_field, and they come in this order. */
#define LR_REQUEST_PARTS(X)                                                                        \
    X(METHOD, "http_method", "method")                                                             \
    X(URI, "http_uri", "uri")                                                                      \
    X(PROTOCOL, "http_protocol_version", "protocol")                                               \
    X(PROTOCOL_NAME, "http_protocol", "protocol")                                                  \
    X(PROTOCOL_VERSION, "http_protocol_version", "protocol_version")

#define LR_URI_PARTS(X)                                                                            \
    X(QUERY, "http_querystring", "query")                                                          \
    X(PATH, "http_path", "path")                                                                   \
    X(FRAGMENT, "http_ref", "ref")                                                                 \
    X(SCHEME, "http_protocol", "protocol")                                                         \
    X(USER, "http_userinfo", "userinfo")                                                           \
    X(HOST, "http_host", "host")                                                                   \
    X(PORT, "http_port", "port")                                                                   \
    X(PARAMETERS, "string", "query_*") /* `*` stands for the name of each */

/* All but the epoch come again in UTC. */
#define LR_TIME_PARTS(X)                                                                           \
    X(DAY, "time_day", "day")                                                                      \
    X(MONTH_NAME, "time_monthname", "monthname")                                                   \
    X(MONTH, "time_month", "month")                                                                \
    X(YEAR, "time_year", "year")                                                                   \
    X(HOUR, "time_hour", "hour")                                                                   \
    X(MINUTE, "time_minute", "minute")                                                             \
    X(SECOND, "time_second", "second")                                                             \
    X(MILLISECOND, "time_millisecond", "millisecond")                                              \
    X(DATE, "time_date", "date")                                                                   \
    X(TIME, "time_time", "time")                                                                   \
    X(EPOCH, "time_epoch", "epoch")                                                                \
    X(WEEK, "time_week", "weekofweekyear")                                                         \
    X(WEEK_YEAR, "time_year", "weekyear")

#define LR_LOG_PART_TAG(tag, type, field) LR_LOG_##tag,
enum { LR_REQUEST_PARTS(LR_LOG_PART_TAG) LR_REQUEST_PART_COUNT };
enum { LR_URI_PARTS(LR_LOG_PART_TAG) LR_URI_PART_COUNT };
enum { LR_TIME_PARTS(LR_LOG_PART_TAG) LR_TIME_PART_COUNT };

/* A column that takes a group of the expression. */
typedef struct lr_log_field {
    uint32_t group;
    uint32_t column; /* in `names`, where the columns derived from it come next */
    lr_log_content content;
    const char *time_layout; /* as its token has it */
    bool is_last;            /* its name ends in `_last` */
} lr_log_field;

typedef struct lr_log_format {
    const lr_regex *regex;
    lr_log_field *fields;
    uint32_t field_count;
    /* The first is that of the flag for a line that does not match. Some are never set. */
    lr_text *names;
    uint32_t name_count;
    uint32_t name_capacity;
    uint32_t field_capacity;
} lr_log_format;

/* The result is in cx->arena. Rejects a token that it does not know. */
lr_status lr_log_format_compile(lr_context *cx, lr_text text, lr_log_format *out);

/* Appends text as it appears in a column's name. */
void lr_log_write_name(lr_text text, lr_buffer *name);

/* Whether a column of that name is left out. */
bool lr_log_is_suppressed(lr_text name);
