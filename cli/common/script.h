/* The PROGRAM of `run` as FILE.js:FUNCTION. */
#pragma once

#include "cli/common/load.h"

/* Also true of FILE.js alone, so that loading it can ask for the function. */
bool lr_names_script(const char *program);

/* Loads the first operand. On LR_EXIT_DONE the caller owns `*out`, which the loader outlives. */
lr_exit lr_load_script(const lr_command_line *line, lr_loader *loader, lr_text schema_json,
                       lr_loaded *out);
