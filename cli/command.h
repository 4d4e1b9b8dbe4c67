/* A subcommand and its options, declared once for parsing, `--help`, the man page and completion.
 */
#ifndef LR_CLI_COMMAND_H
#define LR_CLI_COMMAND_H

#include "runtime/base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef enum lr_exit {
    LR_EXIT_DONE = 0,
    LR_EXIT_BAD_PROGRAM = 1, /* also lint findings and failed tests */
    LR_EXIT_USAGE = 2,
    LR_EXIT_REJECTED = 3,
    LR_EXIT_IO = 4,
} lr_exit;

typedef struct lr_option {
    const char *flag;  /* "--output" */
    char letter;       /* 'o', or 0 */
    const char *value; /* "FILE", or the choices as "text|json"; NULL for a switch */
    const char *doc;
} lr_option;

typedef struct lr_given_option {
    const lr_option *option;
    const char *value; /* "" for a switch */
} lr_given_option;

typedef struct lr_command_line {
    const struct lr_command *command;
    lr_given_option *options; /* in the order given */
    size_t option_count;
    const char **operands;
    size_t operand_count;
} lr_command_line;

typedef struct lr_command {
    const char *name;
    const char *operands; /* "PROGRAM [INPUT...]" */
    size_t min_operands;
    size_t max_operands;
    const char *doc;
    const lr_option *const *options; /* tables, each ending with a NULL flag; ends with NULL */
    lr_exit (*run)(const lr_command_line *line);
} lr_command;

/* Ends with NULL. */
extern const lr_command *const lr_commands[];

/* The last value given for an option, or NULL. */
const char *lr_option_value(const lr_command_line *line, const lr_option *option);

/* Leaves `*out` alone if the option is absent. Takes a K, M or G suffix, in powers of 1024. On a
 * bad or too small number, says so and gives false. */
bool lr_option_number(const lr_command_line *line, const lr_option *option, uint64_t least,
                      uint64_t *out);

/* Each prints to standard error and gives the exit status. */
lr_exit lr_usage_error(const lr_command_line *line, const char *format, ...) LR_PRINTF(2, 3);
lr_exit lr_report_failure(lr_status status, const lr_fault *fault);

void lr_print_overview(FILE *out);
void lr_print_command_help(const lr_command *command, FILE *out);

/* Parses what follows the command's name, and runs it. */
lr_exit lr_command_execute(const lr_command *command, size_t count, char *const *words);

#endif
