/* The section of a program file that holds the options for reading its input. */
#pragma once

#include "runtime/base/settings.h"
#include "runtime/data/context.h"

lr_status lr_settings_write(lr_settings settings, lr_buffer *out);

/* Into cx->arena. */
lr_status lr_settings_read(lr_context *cx, lr_text bytes, lr_settings *out);
