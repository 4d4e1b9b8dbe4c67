/* The JavaScript function of a Dataflow template, as a step of a plan. It is given a record's text,
 * and returns a row as the text of a JSON object, or nothing. */
#pragma once

#include "runtime/engine/plan.h"

/* What it points to outlives the plan. */
typedef struct lr_js_function {
    const char *path; /* for messages */
    lr_text script;
    const char *name;
    uint64_t max_millis; /* of processor time, for one call */
    uint64_t max_bytes;  /* for one worker's copy of the script */
    const char *prelude; /* optional: code that runs before the script */
} lr_js_function;

/* Makes a built-in step that takes a record's bytes. Gives LR_INVALID if the script does not load
 * or lacks the function, or if this build has no JavaScript. */
lr_status lr_js_step(lr_plan *plan, const lr_js_function *function, const lr_program **out,
                     lr_fault *fault);
