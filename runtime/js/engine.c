#include "runtime/js/engine.h"

#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"

#include <inttypes.h>
#include <stdlib.h>

/* What stack traces call the script. */
#define SCRIPT_NAME "<script>"

/* Well inside the smallest stack that a thread gets. */
enum { STACK_BYTES = 1 << 20 };

/* Dataflow's engine has `print`, which scripts use for logging. QuickJS's own `Atomics.notify`
 * takes a lock that all threads share, which an abandoned call would keep. No script can be
 * waiting. */
static const char prelude[] = "globalThis.print = function () {};"
                              "if (globalThis.Atomics) Atomics.notify = function () { return 0; };";

/* ---- Limits ---- */

static int is_out_of_time(JSRuntime *runtime, void *engine)
{
    (void)runtime;
    return atomic_load_explicit(&((lr_js_engine *)engine)->watchdog.is_out_of_time,
                                memory_order_relaxed);
}

static bool is_cancelled(const lr_js_engine *engine)
{
    return engine->is_cancelled && atomic_load_explicit(engine->is_cancelled, memory_order_relaxed);
}

static int must_stop(JSRuntime *runtime, void *engine)
{
    return is_out_of_time(runtime, engine) || is_cancelled(engine);
}

static bool has_passed_limit(lr_js_engine *engine)
{
    return is_out_of_time(NULL, engine) || engine->heap.is_over_limit;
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

static void describe_limit(lr_js_engine *engine, lr_fault *fault)
{
    if (is_out_of_time(NULL, engine))
        lr_fault_set(fault, LR_FAULT_LIMIT,
                     "the script ran for more than %" PRIu64 " ms; raise --max-js-millis",
                     engine->function->max_millis);
    else
        lr_fault_set(fault, LR_FAULT_LIMIT,
                     "the script needs more than %" PRIu64 " bytes; raise --max-js-memory",
                     engine->function->max_bytes);
}

lr_status lr_js_take_exception(lr_js_engine *engine, lr_fault *fault)
{
    JSContext *context = engine->context;
    const JSValue thrown = JS_GetException(context);
    const uint32_t line = line_of(context, thrown);
    const char *text = text_of(context, thrown);
    lr_js_enter_critical();
    if (has_passed_limit(engine))
        describe_limit(engine, fault);
    else
        lr_fault_set(fault, LR_FAULT_FAILED, "%s", text ? text : "the script threw a value");
    fault->line = line;
    lr_js_leave_critical();
    JS_FreeCString(context, text);
    JS_FreeValue(context, thrown);
    discard_exception(context);
    return LR_REJECT;
}

/* ---- Tasks ---- */

/* Anything that may run the script's own code, which includes describing what it threw. */
typedef struct task {
    lr_js_engine *engine;
    lr_fault *fault;
    lr_status status;
    lr_js_work *work; /* these two are for a call */
    void *user;
} task;

/* A script can catch the failure to allocate, but what it then does cannot be trusted. */
static lr_status run_within_limits(task *self, void (*run)(void *task))
{
    lr_js_engine *engine = self->engine;
    engine->heap.is_over_limit = false;
    const bool is_finished = lr_js_watch(&engine->watchdog, run, self);
    if (LR_LIKELY(!has_passed_limit(engine)))
        return self->status;
    const uint32_t line = is_finished && self->status == LR_REJECT ? self->fault->line : 0;
    describe_limit(engine, self->fault);
    self->fault->line = line;
    return LR_REJECT;
}

/* ---- Loading ---- */

static JSValue evaluate(const lr_js_engine *engine, lr_text code)
{
    return JS_Eval(engine->context, code.data, code.length, SCRIPT_NAME, JS_EVAL_TYPE_GLOBAL);
}

JSValue lr_js_evaluate(const lr_js_engine *engine, const char *code)
{
    return JS_Eval(engine->context, code, strlen(code), "<lariat>", JS_EVAL_TYPE_GLOBAL);
}

lr_status lr_js_discard(lr_js_engine *engine, JSValue result, lr_fault *fault)
{
    if (JS_IsException(result))
        return lr_js_take_exception(engine, fault);
    JS_FreeValue(engine->context, result);
    return LR_OK;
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
static void run_script(void *user)
{
    task *self = user;
    lr_js_engine *engine = self->engine;
    const lr_js_function *function = engine->function;
    self->status = lr_js_discard(engine, lr_js_evaluate(engine, prelude), self->fault);
    if (self->status == LR_OK && function->prelude)
        self->status =
            lr_js_discard(engine, lr_js_evaluate(engine, function->prelude), self->fault);
    if (self->status == LR_OK)
        self->status = lr_js_discard(engine, evaluate(engine, function->script), self->fault);
    engine->callee = self->status == LR_OK && is_identifier(function->name)
                         ? evaluate(engine, lr_text_of(function->name))
                         : JS_UNDEFINED;
}

static lr_status load(lr_js_engine *engine, lr_fault *fault)
{
    const lr_js_function *function = engine->function;
    JSRuntime *runtime = JS_GetRuntime(engine->context);
    JS_SetMaxStackSize(runtime, STACK_BYTES);
    JS_SetInterruptHandler(runtime, must_stop, engine);
    engine->heap.max_bytes = function->max_bytes;
    if (run_within_limits(&(task){ engine, fault }, run_script) != LR_OK)
        return fault->line > 0
                   ? lr_fail(fault, LR_INVALID, "%s:%" PRIu32 ": %s", function->path, fault->line,
                             fault->message)
                   : lr_fail(fault, LR_INVALID, "%s: %s", function->path, fault->message);
    if (JS_IsFunction(engine->context, engine->callee))
        return LR_OK;
    return lr_fail(fault, LR_INVALID, "%s has no function `%s`", function->path, function->name);
}

lr_status lr_js_load(lr_js_engine *engine, lr_fault *fault)
{
    engine->heap.max_bytes = SIZE_MAX;
    JSRuntime *runtime = lr_js_heap_runtime(&engine->heap);
    JSContext *context = runtime ? JS_NewContext(runtime) : NULL;
    if (context && lr_js_replace_json_parse(context, &engine->json_parser) &&
        lr_js_watchdog_start(&engine->watchdog, engine->function->max_millis) == LR_OK)
        engine->context = context;
    const lr_status status = engine->context ? load(engine, fault) : LR_NOMEM;
    if (status != LR_OK)
        lr_js_unload(engine);
    return status;
}

void lr_js_unload(lr_js_engine *engine)
{
    if (engine->context)
        lr_js_watchdog_stop(&engine->watchdog);
    lr_js_heap_release(&engine->heap);
    lr_js_json_parser_release(&engine->json_parser);
    engine->context = NULL;
}

lr_status lr_js_check(lr_arena *arena, lr_js_function *function, lr_fault *fault)
{
    if (!lr_kernels_choose()->is_utf8(function->script))
        return lr_fail(fault, LR_INVALID, "%s is not UTF-8; save it as that", function->path);
    function->script.data = lr_arena_copy(arena, function->script);
    if (!function->script.data)
        return LR_NOMEM;
    lr_js_engine engine = { .function = function };
    LR_TRY(lr_js_load(&engine, fault));
    lr_js_unload(&engine);
    return LR_OK;
}

/* ---- Calling ---- */

static void do_work(void *user)
{
    task *self = user;
    JS_UpdateStackTop(JS_GetRuntime(self->engine->context));
    self->status = self->work(self->engine, self->user);
}

lr_status lr_js_run(lr_js_engine *engine, lr_context *cx, lr_js_work *work, void *user)
{
    engine->is_cancelled = cx->is_cancelled;
    lr_status status =
        run_within_limits(&(task){ engine, &cx->fault, .work = work, .user = user }, do_work);
    if (status == LR_REJECT && is_cancelled(engine))
        status = LR_CANCELLED;
    engine->is_cancelled = NULL;
    if (status == LR_CANCELLED || has_passed_limit(engine))
        lr_js_unload(engine);
    return status;
}

lr_status lr_js_copy_string(lr_js_engine *engine, lr_context *cx, JSValue value, lr_text *out)
{
    size_t length = 0;
    const char *text = JS_ToCStringLen(engine->context, &length, value);
    if (!text)
        return lr_js_take_exception(engine, &cx->fault);
    lr_js_enter_critical();
    const lr_text copy = { lr_arena_copy(&cx->arena, (lr_text){ text, length }), length };
    /* A JavaScript string may hold half of a surrogate pair. */
    const lr_status status = copy.data ? lr_utf8_decode(cx, copy, out) : LR_NOMEM;
    lr_js_leave_critical();
    JS_FreeCString(engine->context, text);
    return status;
}
