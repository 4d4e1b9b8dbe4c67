/* A subcommand and its options, declared once for parsing, `--help`, the man page and completion.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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
    const struct lr_command *const *commands; /* all that there are; ends with NULL */
    lr_given_option *options;                 /* in the order given */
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
