/* A script's `transform(input, emitter, context)`, as a step of a plan. It is given each row as an
 * object, and emits any number of rows and errors. */
#pragma once

#include "runtime/js/function.h"

/* False in a build without QuickJS. */
extern const bool lr_has_javascript;

/* What it points to outlives the plan. Without a schema, objects are read as JSON is. */
typedef struct lr_js_transform {
    lr_js_function function;
    const lr_schema *input;
    const lr_schema *output;
    const lr_property *arguments; /* for `context.getArguments()`; the last of a name counts */
    size_t argument_count;
} lr_js_transform;

/* Makes the built-in step of a node with `emits_errors`. It fails as lr_js_step does. */
lr_status lr_js_transform_step(lr_plan *plan, const lr_js_transform *transform,
                               const lr_program **out, lr_fault *fault);
