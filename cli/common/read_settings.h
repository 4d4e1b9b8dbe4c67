/* The options for reading that a command line has, as a list to store or to apply later. */
#pragma once

#include "cli/common/session.h"

/* Checks them, and says what is wrong with a bad one. The list borrows from the command line. */
lr_exit lr_list_read_settings(const lr_command_line *line, lr_arena *arena, lr_settings *out);
