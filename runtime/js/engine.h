/* One thread's copy of a script. It has the language's own objects, and so no way to reach a file
 * or the network. */
#pragma once

#include "runtime/js/function.h"
#include "runtime/js/heap.h"
#include "runtime/js/json_parse.h"
#include "runtime/js/watchdog.h"

/* Only `function` needs setting, to one whose script ends with a NUL; the rest starts as zero. */
typedef struct lr_js_engine {
    const lr_js_function *function;
    lr_js_heap heap;
    lr_js_json_parser json_parser;
    JSContext *context; /* NULL until it is loaded */
    JSValue callee;
    lr_js_watchdog watchdog;         /* runs while the script is loaded */
    const atomic_bool *is_cancelled; /* the caller's, during a call; may be NULL */
} lr_js_engine;

/* Runs the script's top level. Gives LR_INVALID if that fails or leaves no such function. */
lr_status lr_js_load(lr_js_engine *engine, lr_fault *fault);
void lr_js_unload(lr_js_engine *engine);

/* Copies the script to the arena and loads it once, so that a bad one fails before anything is
 * read.
 */
lr_status lr_js_check(lr_arena *arena, lr_js_function *function, lr_fault *fault);

/* Work that may be abandoned at any point outside a critical section: see watchdog.h. */
typedef lr_status lr_js_work(lr_js_engine *engine, void *user);

/* Does the work within the limits. Work that passes one or is cancelled may leave the globals full
 * or half changed, so the script is then unloaded. */
lr_status lr_js_run(lr_js_engine *engine, lr_context *cx, lr_js_work *work, void *user);

/* ---- For such work ---- */

/* Runs code of lariat's own, whose lines no error names. */
JSValue lr_js_evaluate(const lr_js_engine *engine, const char *code);

/* Describes the pending exception, and gives LR_REJECT. */
lr_status lr_js_take_exception(lr_js_engine *engine, lr_fault *fault);

/* Frees a result, or takes the exception that it stands for. */
lr_status lr_js_discard(lr_js_engine *engine, JSValue result, lr_fault *fault);

/* Gives the value as a string of valid UTF-8, in the context's arena. */
lr_status lr_js_copy_string(lr_js_engine *engine, lr_context *cx, JSValue value, lr_text *out);
