/* Parsing a command line, and reporting what is wrong with it. */
#pragma once

#include "runtime/base/status.h"

#include "tools/manual/generate.h"

/* The last value given for an option, or NULL. */
const char *lr_option_value(const lr_command_line *line, const lr_option *option);

/* Leaves `*out` alone if the option is absent. Takes a K, M or G suffix, in powers of 1024. On a
 * bad or too small number, says so and gives false. */
bool lr_option_number(const lr_command_line *line, const lr_option *option, uint64_t least,
                      uint64_t *out);

/* Each prints to standard error and gives the exit status. */
lr_exit lr_usage_error(const lr_command_line *line, const char *format, ...) LR_PRINTF(2, 3);
lr_exit lr_report_failure(lr_status status, const lr_fault *fault);

/* Parses what follows the command's name, and runs it. */
lr_exit lr_command_execute(const lr_command *const *commands, const lr_command *command,
                           size_t count, char *const *words);
