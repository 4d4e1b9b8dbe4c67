/* JSON paths in Jayway's dialect. */
#pragma once

#include "runtime/json/tree.h"

typedef struct lr_path lr_path;

/* The result is in cx->arena and borrows the text. Threads may share it. A bad path rejects. */
lr_status lr_path_compile(lr_context *cx, lr_text text, const lr_path **out);

/* A path to one place gives the node there, or NULL. Any other gives an array of what it finds.
 * The number of a member prefers to be an int. */
lr_status lr_path_select(lr_context *cx, const lr_path *path, const lr_json *root,
                         const lr_json **out);
