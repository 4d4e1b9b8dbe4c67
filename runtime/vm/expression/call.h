/* Finding and calling functions, methods and members. */
#pragma once

#include "runtime/vm/code.h"
#include "runtime/vm/expression/signature.h"

/* The `ordinal` of an LR_OBJECT. */
typedef enum lr_object_kind {
    LR_OBJECT_ROW, /* `this`; record */
    LR_OBJECT_CONTEXT,
    LR_OBJECT_FUNCTION,
} lr_object_kind;

static inline bool lr_is_object(lr_value value, lr_object_kind kind)
{
    return value.type == LR_OBJECT && value.ordinal == kind;
}

typedef struct lr_overload {
    const lr_function *function;
    const void *prepared;
    lr_signature signature;
} lr_overload;

/* The first function, not method, of that name; or NULL. */
const lr_function *lr_function_named(const lr_registry *registry, lr_text name);

/* Sets the callee's overloads, in cx->arena. `constants` are those that it refers to. */
lr_status lr_callee_resolve(lr_context *cx, const lr_registry *registry, const lr_value *constants,
                            lr_callee *callee);

/* The arguments may be overwritten, and the result may be put in place of the first. */
lr_status lr_callee_call(lr_context *cx, const lr_callee *callee, lr_value *args, lr_value *out);

/* `receiver[key]`. The result replaces the receiver. */
lr_status lr_index(lr_context *cx, const lr_registry *registry, lr_value *receiver, lr_value key);
