/* The row reaches the script as CDAP's JSON. `emit` and `emitError` read their object at once, and
 * throw if it does not fit, so a script may catch that. What a call has emitted is given up if it
 * then fails. */
#include "runtime/js/transform.h"

#include "runtime/data/schema/stored_json.h"
#include "runtime/js/row.h"
#include "runtime/vm/machine.h"

#include <math.h>

/* Such scripts are written for Nashorn, whose strings have Java's methods too. */
static const char java_strings[] =
    "Object.entries({"
    "  contains(part) { return this.includes(part); },"
    "  equals(other) { return String(this) === other; },"
    "  equalsIgnoreCase(other) {"
    "    return typeof other === 'string' && this.toLowerCase() === other.toLowerCase(); },"
    "  isEmpty() { return this.length === 0; },"
    "  matches(pattern) { return new RegExp('^(?:' + pattern + ')$').test(this); },"
    "  replaceAll(pattern, by) {"
    "    return this.replace(typeof pattern === 'string' ? new RegExp(pattern, 'g') : pattern, by);"
    "  },"
    "}).forEach(([name, value]) =>"
    "  Object.defineProperty(String.prototype, name, { value, writable: true, configurable: true "
    "}));";

/* Gives the function that is called for each row, with the row alone. */
static const char binder[] =
    "(transform, emit, emitError, values) => {"
    "  const ignore = () => {};"
    "  const logger = { trace: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore };"
    "  const metrics = { count: ignore, gauge: ignore, pipelineCount: ignore,"
    "                    pipelineGauge: ignore };"
    "  const given = { get: name => name in values ? values[name] : null,"
    "                  has: name => name in values };"
    "  const context = { getArguments: () => given, getLogger: () => logger,"
    "    getMetrics: () => metrics,"
    "    getLookup(table) { throw new Error('the lookup table ' + table + ' is not declared'); } };"
    "  const emitter = { emit, emitAlert: ignore, emitError(error) {"
    "    const { errorCode, errorMsg, invalidRecord } = error;"
    "    if (typeof errorCode !== 'number' || !(errorCode >= -(2 ** 31) && errorCode < 2 ** 31))"
    "      throw new TypeError('emitError needs an errorCode that an int can hold');"
    "    if (invalidRecord === undefined || invalidRecord === null)"
    "      throw new TypeError('emitError needs an invalidRecord');"
    "    emitError(invalidRecord, errorCode,"
    "              errorMsg === undefined || errorMsg === null ? 'the script gave no errorMsg'"
    "                                                          : String(errorMsg)); } };"
    "  return input => { transform(input, emitter, context); };"
    "}";

/* It makes the JSON after it an expression. */
#define LITERAL_PREFIX "0,"

/* One thread's copy of one stage's script. */
typedef struct instance {
    struct instance *next;
    lr_js_engine engine;
    bool is_bound;
    JSValue bound; /* what the binder gave */

    /* The call that is under way. */
    lr_call *call;
    const lr_row *input;
    lr_text literal;  /* with a NUL after it */
    lr_status status; /* of a failure that the script may not catch */
    lr_fault fault;   /* of the same */
} instance;

/* ---- Emitting ---- */

/* A double cannot tell large longs apart. One that comes out as it went in gets its digits back. */
static void restore_longs(lr_context *cx, const lr_row *input, lr_row *row)
{
    for (uint32_t i = 0; i < lr_row_width(row); i++) {
        lr_value *cell = &row->cells[i];
        if (cell->type != LR_LONG || fabs((double)cell->integer) < 0x1p53)
            continue;
        const int32_t slot = lr_row_find_named(cx, input, lr_row_name(row, i));
        lr_value given;
        if (slot != LR_MISSING && lr_row_read(cx, input, (uint32_t)slot, &given) == LR_OK &&
            given.type == LR_LONG && (double)given.integer == (double)cell->integer)
            *cell = given;
    }
}

static JSValue throw_unless_ok(instance *self, const char *method, lr_status status)
{
    if (status == LR_OK)
        return JS_UNDEFINED;
    const lr_fault *fault = &self->call->cx->fault;
    if (status != LR_REJECT || fault->code == LR_FAULT_LIMIT) {
        self->status = status;
        self->fault = *fault;
    }
    return JS_ThrowTypeError(self->engine.context, "%s: %s", method,
                             lr_failure_message(status, fault));
}

enum { EMIT, EMIT_ERROR };

/* The arguments of an error are its record, its code and its message. */
static lr_status emit_object(instance *self, int method, const JSValue *arguments)
{
    lr_call *call = self->call;
    const lr_js_transform *transform = call->prepared;
    lr_failed_row made = { 0 };
    LR_TRY(lr_js_read_row(&self->engine, call->cx,
                          method == EMIT ? transform->output : transform->input, arguments[0],
                          &made.row));
    if (method == EMIT_ERROR) {
        JS_ToInt32(self->engine.context, &made.code, arguments[1]);
        LR_TRY(lr_js_copy_string(&self->engine, call->cx, arguments[2], &made.message));
    }
    lr_js_enter_critical();
    restore_longs(call->cx, self->input, &made.row);
    const lr_status status = method == EMIT ? lr_emit(call, &made.row) : lr_emit_error(call, made);
    lr_js_leave_critical();
    return status;
}

static JSValue emit(JSContext *context, JSValue receiver, int count, JSValue *arguments, int method)
{
    (void)receiver, (void)count;
    instance *self = JS_GetContextOpaque(context);
    return throw_unless_ok(self, method == EMIT ? "emit" : "emitError",
                           emit_object(self, method, arguments));
}

/* ---- Calling ---- */

static JSValue new_arguments(JSContext *context, const lr_js_transform *transform)
{
    const JSValue values = JS_NewObjectProto(context, JS_NULL);
    for (size_t i = 0; !JS_IsException(values) && i < transform->argument_count; i++) {
        const lr_property *each = &transform->arguments[i];
        const JSAtom name = JS_NewAtomLen(context, each->name.data, each->name.length);
        JS_DefinePropertyValue(context, values, name,
                               JS_NewStringLen(context, each->value.data, each->value.length),
                               JS_PROP_C_W_E);
        JS_FreeAtom(context, name);
    }
    return values;
}

/* What this makes lasts as long as the runtime, which is freed whole. */
static lr_status bind_transform(lr_js_engine *engine, instance *self)
{
    JSContext *context = engine->context;
    JS_SetContextOpaque(context, self);
    JSValue parts[] = {
        engine->callee,
        JS_NewCFunctionMagic(context, emit, "emit", 1, JS_CFUNC_generic_magic, EMIT),
        JS_NewCFunctionMagic(context, emit, "emitError", 3, JS_CFUNC_generic_magic, EMIT_ERROR),
        new_arguments(context, self->call->prepared),
    };
    const JSValue make = lr_js_evaluate(engine, binder);
    self->bound = engine->heap.is_over_limit || JS_IsException(make)
                      ? JS_EXCEPTION
                      : JS_Call(context, make, JS_UNDEFINED, LR_COUNT(parts), parts);
    self->is_bound = !JS_IsException(self->bound);
    return self->is_bound ? LR_OK : lr_js_take_exception(engine, &self->call->cx->fault);
}

/* JSON is read faster than an expression, but cannot hold NaN or an infinity. */
static JSValue new_input(lr_js_engine *engine, lr_text literal)
{
    const size_t skipped = strlen(LITERAL_PREFIX);
    const JSValue parsed =
        JS_ParseJSON(engine->context, literal.data + skipped, literal.length - skipped, "<input>");
    if (!JS_IsException(parsed))
        return parsed;
    JS_FreeValue(engine->context, JS_GetException(engine->context));
    return lr_js_evaluate(engine, literal.data);
}

static lr_status call_transform(lr_js_engine *engine, void *user)
{
    instance *self = user;
    if (!self->is_bound)
        LR_TRY(bind_transform(engine, self));
    JSValue input = new_input(engine, self->literal);
    const JSValue result = JS_IsException(input)
                               ? JS_EXCEPTION
                               : JS_Call(engine->context, self->bound, JS_UNDEFINED, 1, &input);
    JS_FreeValue(engine->context, input);
    return lr_js_discard(engine, result, &self->call->cx->fault);
}

static void unload_all(void *first)
{
    for (instance *each = *(instance **)first; each; each = each->next)
        lr_js_unload(&each->engine);
}

/* The context keeps a list of its thread's instances, in order to unload them at its end. */
static instance *instance_of(lr_call *call)
{
    static const lr_local_kind instances = { sizeof(instance *), unload_all };
    instance **known = call->local;
    if (*known)
        return *known;
    instance **first = lr_context_local(call->cx, &instances);
    instance *self = first ? LR_NEW(&call->cx->lasting, instance) : NULL;
    if (!self)
        return NULL;
    self->engine.function = &((const lr_js_transform *)call->prepared)->function;
    self->next = *first;
    return *known = *first = self;
}

static lr_status run_script(lr_call *call, const lr_row *row)
{
    lr_context *cx = call->cx;
    const lr_js_transform *transform = call->prepared;
    instance *self = instance_of(call);
    if (!self)
        return LR_NOMEM;
    if (!self->engine.context) {
        self->is_bound = false;
        LR_TRY(lr_js_load(&self->engine, &cx->fault));
    }
    lr_buffer literal = lr_scratch(cx);
    lr_buffer_string(&literal, LITERAL_PREFIX);
    LR_TRY(lr_stored_json_write(cx, transform->input, row, true, &literal));
    lr_buffer_put(&literal, '\0');
    LR_TRY(lr_buffer_status(&literal));
    self->literal = (lr_text){ literal.data, literal.length - 1 };
    self->call = call;
    self->input = row;
    self->status = LR_OK;
    const lr_status status = lr_js_run(&self->engine, cx, call_transform, self);
    if (self->status == LR_OK)
        return status;
    cx->fault = self->fault;
    return self->status;
}

static lr_status run_transform(lr_call *call, lr_row *row)
{
    const lr_status status = run_script(call, row);
    if (status == LR_OK)
        return LR_DROP;
    call->cx->fault.directive = "javascript";
    (void)lr_machine_take_errors(call->machine);
    return status;
}

const bool lr_has_javascript = true;

lr_status lr_js_transform_step(lr_plan *plan, const lr_js_transform *transform,
                               const lr_program **out, lr_fault *fault)
{
    static const lr_directive step = { "javascript", .traits = LR_READS_ALL | LR_IMPURE,
                                       .local_size = sizeof(instance *), .run = run_transform };
    lr_js_transform *kept = LR_NEW(&plan->cx->arena, lr_js_transform);
    if (!kept)
        return LR_NOMEM;
    *kept = *transform;
    kept->function.prelude = java_strings;
    LR_TRY(lr_js_check(&plan->cx->arena, &kept->function, fault));
    return lr_plan_built_in(plan, &step, kept, out);
}
