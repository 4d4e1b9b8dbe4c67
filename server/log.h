/* The server's log: a JSON object on each line of standard error, as Cloud Logging reads them. */
#pragma once

#include <jansson.h>

typedef enum lr_log_level { LR_LOG_INFO, LR_LOG_WARNING, LR_LOG_ERROR } lr_log_level;

/* Takes over an object of further fields, which may be NULL. */
void lr_log(lr_log_level level, const char *message, json_t *fields);
