/* Works out what an expression reads and gives, from its bytecode. */
#pragma once

#include "compiler/infer/inference.h"

/* Gives the types of the result, and sets them among the step's `argument_types`. */
lr_types lr_infer_expression(lr_inference *in, int32_t param);
