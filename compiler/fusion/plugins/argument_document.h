/* The document that argument setters read: {"arguments": [{"name": ..., "type": ..., "value":
 * ...}]}.
 */
#pragma once

#include "compiler/fusion/action.h"

/* What differs between the plugins that read it. */
typedef struct lr_argument_dialect {
    char pair_separator; /* these two are for the type `map` */
    char item_separator;
    /* Optional: gives the text at a URL, for the type `import`. */
    lr_status (*import)(lr_action_call *call, const char *url, lr_text *out);
} lr_argument_dialect;

/* Adds the document's arguments to the call's. A message never shows a value, which may be a
 * secret.
 */
lr_status lr_set_arguments(lr_action_call *call, const lr_argument_dialect *dialect, lr_text json);
