#include "runtime/js/function.h"

#include "runtime/data/schema/fit.h"
#include "runtime/js/engine.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"

static void unload(void *engine)
{
    lr_js_unload(engine);
}

/* A thread has one copy of the script, whose globals last from record to record. */
static const lr_local_kind engine_kind = { sizeof(lr_js_engine), unload };

typedef struct text_call {
    lr_context *cx;
    lr_text argument;
    lr_text result;
} text_call;

static lr_status read_result(lr_js_engine *engine, text_call *call, JSValue result)
{
    if (JS_IsException(result))
        return lr_js_take_exception(engine, &call->cx->fault);
    if (JS_IsNull(result) || JS_IsUndefined(result))
        return LR_DROP;
    if (!JS_IsString(result))
        return LR_MISMATCH;
    LR_TRY(lr_js_copy_string(engine, call->cx, result, &call->result));
    return call->result.length > 0 ? LR_OK : LR_DROP;
}

static lr_status call_with_text(lr_js_engine *engine, void *user)
{
    text_call *call = user;
    JSContext *context = engine->context;
    JSValue text = JS_NewStringLen(context, call->argument.data, call->argument.length);
    const JSValue result = JS_IsException(text)
                               ? JS_EXCEPTION
                               : JS_Call(context, engine->callee, JS_UNDEFINED, 1, &text);
    const lr_status status = read_result(engine, call, result);
    JS_FreeValue(context, result);
    JS_FreeValue(context, text);
    return status;
}

/* A template gives what its function returns to BigQuery as JSON, so it is spelt that way. */
static lr_status call_function(lr_context *cx, const lr_js_function *function, lr_text argument,
                               lr_row *out)
{
    lr_js_engine *engine = lr_context_local(cx, &engine_kind);
    if (!engine)
        return LR_NOMEM;
    engine->function = function;
    if (!engine->context)
        LR_TRY(lr_js_load(engine, &cx->fault));
    text_call call = { cx, argument };
    lr_status status = lr_js_run(engine, cx, call_with_text, &call);
    if (status == LR_MISMATCH)
        return lr_reject(cx, "`%s` must return a string, such as JSON.stringify(row)",
                         function->name);
    LR_TRY(status);
    status = lr_json_read_row(cx, call.result, out);
    for (uint32_t i = 0; status == LR_OK && i < lr_row_width(out); i++)
        out->cells[i].flags |= LR_IS_BIGQUERY_JSON;
    if (status != LR_REJECT || cx->fault.code == LR_FAULT_LIMIT)
        return status;
    return lr_reject(cx, "`%s` returned text that is not a row: %s", function->name,
                     cx->fault.message);
}

static lr_status run_function(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const lr_text argument = lr_chars(row->cells[0]);
    if (!cx->kernels->is_utf8(argument))
        return lr_reject_as(cx, LR_FAULT_UNREADABLE,
                            "the record is not UTF-8; name a file's encoding with --encoding");
    const lr_status status = call_function(cx, call->prepared, argument, row);
    if (status == LR_REJECT)
        cx->fault.directive = "javascript";
    return status;
}

lr_status lr_js_step(lr_plan *plan, const lr_js_function *function, const lr_program **out,
                     lr_fault *fault)
{
    static const lr_directive step = { "javascript", .run = run_function };
    lr_js_function *kept = LR_NEW(&plan->cx->arena, lr_js_function);
    if (!kept)
        return LR_NOMEM;
    *kept = *function;
    LR_TRY(lr_js_check(&plan->cx->arena, kept, fault));
    return lr_plan_built_in(plan, &step, kept, out);
}
