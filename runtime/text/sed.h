/* The one-command scripts of find-and-replace and columns-replace. */
#pragma once

#include "runtime/data/context.h"

typedef struct lr_sed lr_sed;

typedef enum lr_sed_use {
    LR_SED_FOR_NAMES,  /* `s` and `y` */
    LR_SED_FOR_VALUES, /* also `/regex/d`, and the flag `i` for `I` */
} lr_sed_use;

/* The result lasts as long as cx->arena and the script, and threads may share it. A bad script
 * rejects. */
lr_status lr_sed_compile(lr_context *cx, lr_text script, lr_sed_use use, const lr_sed **out);

/* The result may borrow the text. */
lr_status lr_sed_apply(lr_context *cx, const lr_sed *sed, lr_text text, lr_text *out);
