/* The logical start time of a run, and the macro function that formats it. */
#pragma once

#include "compiler/compile.h"

/* The argument that holds the time, in milliseconds since 1970. */
#define LR_START_TIME_ARGUMENT "logical.start.time"

/* Gives LR_NOT_FOUND if the argument is not given, and rejects one that is not such a time. */
lr_status lr_start_time(lr_context *cx, const lr_compile_options *options, int64_t *milliseconds);

/* Appends the value of `logicalStartTime(ARGUMENTS)`. It fails as lr_start_time does, and also
 * rejects bad arguments. */
lr_status lr_write_start_time(lr_context *cx, const lr_compile_options *options, lr_text arguments,
                              lr_buffer *out);
