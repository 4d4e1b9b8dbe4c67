/* The man page and the shells' completions, made from the commands' declarations. */
#ifndef LR_TOOLS_MANUAL_GENERATE_H
#define LR_TOOLS_MANUAL_GENERATE_H

#include "cli/command.h"

void lr_print_man_page(FILE *out);
void lr_print_bash_completion(FILE *out);
void lr_print_zsh_completion(FILE *out);

#endif
