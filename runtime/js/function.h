/* The JavaScript function of a Dataflow template, as a transform. It is given a record's text, and
 * returns a row as the text of a JSON object, or nothing. */
#ifndef LR_JS_FUNCTION_H
#define LR_JS_FUNCTION_H

#include "runtime/engine/transform.h"

#define LR_JS_TIME_FLAG "--max-js-millis"
#define LR_JS_MEMORY_FLAG "--max-js-memory"

enum { LR_JS_DEFAULT_MILLIS = 5000, LR_JS_DEFAULT_MEMORY_BYTES = 256 << 20 };

/* What it points to outlives the transform. */
typedef struct lr_js_function {
    const char *path; /* for messages */
    lr_text script;
    const char *name;
    uint64_t max_millis; /* of processor time, for one call */
    uint64_t max_bytes;  /* for one worker's copy of the script */
} lr_js_function;

/* Gives LR_INVALID if the script does not load or lacks the function, or if this build has no
 * JavaScript. The schema may be empty. */
lr_status lr_js_transform_new(const lr_js_function *function, lr_text schema_json,
                              lr_transform **out, lr_fault *fault);

#endif
