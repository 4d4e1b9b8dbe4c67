/* Filling the macros of a stage's properties. */
#pragma once

#include "compiler/fusion/plugin.h"

/* The result has a NUL after it. If a macro has no value, the result is empty, `*unfilled` is that
 * macro's name, and the status is still LR_OK. */
lr_status lr_fill_stage_text(const lr_lowering *l, lr_text written, lr_text *out,
                             lr_text *unfilled);

/* The same for a property, which is refused if a macro has no value. */
lr_status lr_fill_property(lr_lowering *l, const char *name, lr_text *out);
