/* The sections of a program file that hold its steps: what they do, and where they came from. */
#pragma once

#include "runtime/vm/program.h"

lr_status lr_steps_write(const lr_program *program, lr_buffer *out);
lr_status lr_steps_read(lr_program *program, lr_text bytes);

/* The steps must have been read. */
lr_status lr_line_table_write(const lr_program *program, lr_buffer *out);
lr_status lr_line_table_read(lr_program *program, lr_text bytes);
