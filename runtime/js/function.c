#include "runtime/js/function.h"

#include "runtime/js/engine.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"

#include <stdlib.h>

typedef struct js_transform {
    lr_transform transform;
    lr_js_function function;
    const lr_schema *schema;
    lr_arena arena;
} js_transform;

typedef struct js_state {
    lr_context *cx;
    lr_js_engine engine;
} js_state;

static lr_status start(lr_transform *transform, lr_context *cx, void **out, lr_fault *fault)
{
    (void)fault;
    js_state *state = LR_NEW(&cx->lasting, js_state);
    if (!state)
        return LR_NOMEM;
    state->cx = cx;
    state->engine.function = &((const js_transform *)transform)->function;
    *out = state;
    return LR_OK;
}

static void finish(lr_transform *transform, void *state)
{
    (void)transform;
    lr_js_unload(&((js_state *)state)->engine);
}

static lr_status call(js_state *state, lr_text argument, lr_row *out)
{
    lr_context *cx = state->cx;
    if (!state->engine.context)
        LR_TRY(lr_js_load(&state->engine, &cx->fault));
    lr_text returned;
    lr_text json;
    LR_TRY(lr_js_call(&state->engine, cx, argument, &returned));
    /* A JavaScript string may hold half of a surrogate pair. */
    LR_TRY(lr_utf8_decode(cx, returned, &json));
    const lr_status status = lr_json_read_row(cx, json, out);
    if (status != LR_REJECT || cx->fault.code == LR_FAULT_LIMIT)
        return status;
    return lr_reject(cx, "`%s` returned text that is not a row: %s", state->engine.function->name,
                     cx->fault.message);
}

static lr_status apply(void *opaque, lr_row *record, lr_rows *out)
{
    js_state *state = opaque;
    const lr_text argument = lr_chars(record->cells[0]);
    if (!state->cx->kernels->is_utf8(argument))
        return lr_reject_as(state->cx, LR_FAULT_UNREADABLE,
                            "the record is not UTF-8; name a file's encoding with --encoding");
    const lr_status status = call(state, argument, record);
    if (status == LR_OK)
        *out = (lr_rows){ record, 1 };
    else if (status == LR_REJECT)
        state->cx->fault.directive = "javascript";
    return status;
}

static void free_transform(lr_transform *transform)
{
    js_transform *self = (js_transform *)transform;
    lr_arena_release(&self->arena);
    free(self);
}

/* Loads the script once, so that a bad one fails before anything is read. */
static lr_status set_up(js_transform *self, lr_text schema_json, lr_fault *fault)
{
    lr_js_function *function = &self->function;
    if (!lr_kernels_choose()->is_utf8(function->script))
        return lr_fail(fault, LR_INVALID, "%s is not UTF-8; save it as that", function->path);
    function->script.data = lr_arena_copy(&self->arena, function->script);
    if (!function->script.data)
        return LR_NOMEM;
    lr_js_engine engine = { .function = function };
    LR_TRY(lr_js_load(&engine, fault));
    lr_js_unload(&engine);
    return schema_json.length > 0 ? lr_schema_parse(&self->arena, schema_json, &self->schema, fault)
                                  : LR_OK;
}

lr_status lr_js_transform_new(const lr_js_function *function, lr_text schema_json,
                              lr_transform **out, lr_fault *fault)
{
    static const lr_transform_ops ops = { start, finish, apply, .free = free_transform };
    *out = NULL;
    js_transform *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->function = *function;
    self->transform = (lr_transform){ .ops = &ops,
                                      .output_count = 1,
                                      .schemas = &self->schema,
                                      .hint.format = LR_FROM_LINES,
                                      .takes_bytes = true };
    const lr_status status = set_up(self, schema_json, fault);
    if (status == LR_OK)
        *out = &self->transform;
    else
        free_transform(&self->transform);
    return status;
}
