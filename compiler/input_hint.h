/* Chooses how to read the input of a recipe when the user does not say. */
#pragma once

#include "runtime/formats/read_options.h"

/* The hint points into the linked program. */
lr_status lr_choose_input_hint(const lr_program *program, lr_input_hint *out);
