/* Help, the man page and the shells' completions, made from the commands' declarations. */
#pragma once

#include "tools/manual/command.h"

#include <stdio.h>

void lr_print_overview(const lr_command *const *commands, FILE *out);
void lr_print_command_help(const lr_command *command, FILE *out);
void lr_print_man_page(const lr_command *const *commands, FILE *out);
void lr_print_bash_completion(const lr_command *const *commands, FILE *out);
void lr_print_zsh_completion(const lr_command *const *commands, FILE *out);
