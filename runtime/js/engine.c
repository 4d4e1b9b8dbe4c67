#include "runtime/js/engine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

/* What stack traces call the script. */
#define SCRIPT_NAME "<script>"

/* Well inside the smallest stack that a thread gets. */
enum { STACK_BYTES = 1 << 20 };

/* Dataflow's engine has `print`, which scripts use for logging. */
static const char prelude[] = "globalThis.print = function () {};";

/* ---- Limits ---- */

/* Processor time, so that a busy machine rejects nothing. QuickJS polls once in thousands of steps,
 * so most calls never read the clock. */
static int poll_time(JSRuntime *runtime, void *opaque)
{
    (void)runtime;
    lr_js_engine *engine = opaque;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    const int64_t now_ms = (int64_t)used.tv_sec * 1000 + used.tv_nsec / 1000000;
    if (engine->first_polled_ms < 0)
        engine->first_polled_ms = now_ms;
    engine->is_out_of_time =
        (uint64_t)(now_ms - engine->first_polled_ms) > engine->function->max_millis;
    return engine->is_out_of_time;
}

static void renew_limits(lr_js_engine *engine)
{
    engine->first_polled_ms = -1;
    engine->is_out_of_time = false;
    engine->heap.is_over_limit = false;
}

/* ---- Exceptions ---- */

static void discard_exception(JSContext *context)
{
    JS_FreeValue(context, JS_GetException(context));
}

/* 0 unless it is an Error, for only those have a stack trace. */
static uint32_t line_of(JSContext *context, JSValue thrown)
{
    static const char marker[] = SCRIPT_NAME ":";
    if (!JS_IsError(context, thrown))
        return 0;
    const JSValue stack = JS_GetPropertyStr(context, thrown, "stack");
    const char *trace = JS_ToCString(context, stack);
    const char *frame = trace ? strstr(trace, marker) : NULL;
    const uint32_t line = frame ? (uint32_t)strtoul(frame + strlen(marker), NULL, 10) : 0;
    JS_FreeCString(context, trace);
    JS_FreeValue(context, stack);
    return line;
}

/* A plain object says more as JSON than as "[object Object]". */
static const char *text_of(JSContext *context, JSValue thrown)
{
    if (!JS_IsObject(thrown) || JS_IsError(context, thrown))
        return JS_ToCString(context, thrown);
    const JSValue json = JS_JSONStringify(context, thrown, JS_UNDEFINED, JS_UNDEFINED);
    const char *text = JS_ToCString(context, JS_IsString(json) ? json : thrown);
    JS_FreeValue(context, json);
    return text;
}

static void describe_limit(const lr_js_engine *engine, lr_fault *fault)
{
    if (engine->is_out_of_time)
        lr_fault_set(fault, LR_FAULT_LIMIT,
                     "the script ran for more than %" PRIu64 " ms; raise " LR_JS_TIME_FLAG,
                     engine->function->max_millis);
    else
        lr_fault_set(fault, LR_FAULT_LIMIT,
                     "the script needs more than %" PRIu64 " bytes; raise " LR_JS_MEMORY_FLAG,
                     engine->function->max_bytes);
}

static void take_exception(lr_js_engine *engine, lr_fault *fault)
{
    JSContext *context = engine->context;
    const JSValue thrown = JS_GetException(context);
    const uint32_t line = line_of(context, thrown);
    const char *text = text_of(context, thrown);
    if (engine->is_out_of_time || engine->heap.is_over_limit)
        describe_limit(engine, fault);
    else
        lr_fault_set(fault, LR_FAULT_FAILED, "%s", text ? text : "the script threw a value");
    fault->line = line;
    JS_FreeCString(context, text);
    JS_FreeValue(context, thrown);
    discard_exception(context);
}

/* ---- Loading ---- */

static JSValue evaluate(const lr_js_engine *engine, lr_text code)
{
    return JS_Eval(engine->context, code.data, code.length, SCRIPT_NAME, JS_EVAL_TYPE_GLOBAL);
}

static lr_status run_top_level(lr_js_engine *engine, lr_text code, lr_fault *fault)
{
    const JSValue result = evaluate(engine, code);
    if (!JS_IsException(result)) {
        JS_FreeValue(engine->context, result);
        return LR_OK;
    }
    take_exception(engine, fault);
    const char *path = engine->function->path;
    return fault->line > 0
               ? lr_fail(fault, LR_INVALID, "%s:%" PRIu32 ": %s", path, fault->line, fault->message)
               : lr_fail(fault, LR_INVALID, "%s: %s", path, fault->message);
}

static bool is_identifier(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!lr_is_letter(*c) && !lr_is_digit(*c) && *c != '_' && *c != '$' &&
            (uint8_t)*c <= INT8_MAX)
            return false;
    return true;
}

/* The name is evaluated, because a `const` is not a property of the global object. */
static lr_status find_callee(lr_js_engine *engine, lr_fault *fault)
{
    const lr_js_function *function = engine->function;
    engine->callee =
        is_identifier(function->name) ? evaluate(engine, lr_text_of(function->name)) : JS_UNDEFINED;
    if (JS_IsFunction(engine->context, engine->callee))
        return LR_OK;
    return lr_fail(fault, LR_INVALID, "%s has no function `%s`", function->path, function->name);
}

static lr_status load(lr_js_engine *engine, lr_fault *fault)
{
    engine->heap.max_bytes = SIZE_MAX;
    JSRuntime *runtime = lr_js_heap_runtime(&engine->heap);
    engine->context = runtime ? JS_NewContext(runtime) : NULL;
    if (!engine->context)
        return LR_NOMEM;
    JS_SetMaxStackSize(runtime, STACK_BYTES);
    JS_SetInterruptHandler(runtime, poll_time, engine);
    renew_limits(engine);
    engine->heap.max_bytes = engine->function->max_bytes;
    LR_TRY(run_top_level(engine, lr_text_of(prelude), fault));
    LR_TRY(run_top_level(engine, engine->function->script, fault));
    return find_callee(engine, fault);
}

lr_status lr_js_load(lr_js_engine *engine, lr_fault *fault)
{
    const lr_status status = load(engine, fault);
    if (status != LR_OK)
        lr_js_unload(engine);
    return status;
}

void lr_js_unload(lr_js_engine *engine)
{
    lr_js_heap_release(&engine->heap);
    engine->context = NULL;
}

/* ---- Calling ---- */

static lr_status reject_for_exception(lr_js_engine *engine, lr_context *cx)
{
    take_exception(engine, &cx->fault);
    return LR_REJECT;
}

static lr_status read_result(lr_js_engine *engine, lr_context *cx, JSValue result, lr_text *out)
{
    if (JS_IsException(result))
        return reject_for_exception(engine, cx);
    if (JS_IsNull(result) || JS_IsUndefined(result))
        return LR_DROP;
    if (!JS_IsString(result))
        return lr_reject(cx, "`%s` must return a string, such as JSON.stringify(row)",
                         engine->function->name);
    size_t length = 0;
    const char *text = JS_ToCStringLen(engine->context, &length, result);
    if (!text)
        return reject_for_exception(engine, cx);
    *out = (lr_text){ lr_arena_copy(&cx->arena, (lr_text){ text, length }), length };
    JS_FreeCString(engine->context, text);
    if (!out->data)
        return LR_NOMEM;
    return length > 0 ? LR_OK : LR_DROP;
}

lr_status lr_js_call(lr_js_engine *engine, lr_context *cx, lr_text argument, lr_text *out)
{
    JSContext *context = engine->context;
    JS_UpdateStackTop(JS_GetRuntime(context));
    renew_limits(engine);
    JSValue text = JS_NewStringLen(context, argument.data, argument.length);
    const JSValue result = JS_IsException(text)
                               ? JS_EXCEPTION
                               : JS_Call(context, engine->callee, JS_UNDEFINED, 1, &text);
    const lr_status status = read_result(engine, cx, result, out);
    JS_FreeValue(context, result);
    JS_FreeValue(context, text);
    if (!engine->is_out_of_time && !engine->heap.is_over_limit)
        return status;
    lr_js_unload(engine);
    if (status == LR_REJECT)
        return status;
    /* The script caught the failure, but what it then returned cannot be trusted. */
    describe_limit(engine, &cx->fault);
    return LR_REJECT;
}
