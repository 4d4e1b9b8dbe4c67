/* Finds the declarations behind a call, once. */
#include "runtime/base/vector.h"
#include "runtime/vm/expression/call.h"

static bool is_named(const lr_function *function, lr_text name)
{
    return name.length > 0 && function->name[0] == name.data[0] && lr_text_is(name, function->name);
}

const lr_function *lr_function_named(const lr_registry *registry, lr_text name)
{
    lr_registry_cursor cursor = { 0 };
    const lr_function *function = NULL;
    while ((function = lr_registry_next_function(registry, &cursor)))
        if (!function->receivers && is_named(function, name))
            break;
    return function;
}

/* `getYear` for `year`, and `isLeapYear` for `leapYear`. */
static bool is_getter(const char *method, const char *prefix, lr_text member)
{
    const size_t skipped = strlen(prefix);
    if (member.length == 0 || strncmp(method, prefix, skipped) != 0)
        return false;
    const lr_text rest = lr_text_of(method + skipped);
    return rest.length == member.length && strncasecmp(rest.data, member.data, 1) == 0 &&
           memcmp(rest.data + 1, member.data + 1, rest.length - 1) == 0;
}

static bool answers_to(const lr_function *function, const lr_callee *callee)
{
    if ((function->receivers == 0) != (callee->kind == LR_CALLEE_FUNCTION))
        return false;
    if (callee->kind == LR_CALLEE_MEMBER)
        return is_getter(function->name, "get", callee->name) ||
               is_getter(function->name, "is", callee->name);
    return is_named(function, callee->name);
}

static lr_status prepare(lr_context *cx, const lr_value *constants, const lr_callee *callee,
                         lr_overload *overload)
{
    const lr_function *function = overload->function;
    if (!function->prepare || function->prepared_from >= LR_PREPARED_ARGUMENTS)
        return LR_OK;
    const uint32_t constant = callee->constants[function->prepared_from];
    if (constant == 0)
        return LR_OK;
    const void *prepared = NULL;
    const lr_status status =
        function->prepare(cx, lr_chars(constants[constant - 1]), function->variant, &prepared);
    overload->prepared = status == LR_OK ? prepared : NULL;
    return status == LR_NOMEM ? status : LR_OK;
}

lr_status lr_callee_resolve(lr_context *cx, const lr_registry *registry, const lr_value *constants,
                            lr_callee *callee)
{
    lr_overload *overloads = NULL;
    uint32_t count = 0;
    uint32_t capacity = 0;
    lr_registry_cursor cursor = { 0 };
    for (const lr_function *function; (function = lr_registry_next_function(registry, &cursor));) {
        if (!answers_to(function, callee))
            continue;
        lr_overload overload = { .function = function };
        const lr_signature *signature = &overload.signature;
        if (!lr_signature_parse(function, &overload.signature))
            return lr_fail(&cx->fault, LR_INVALID, "`%s` is declared with malformed parameters",
                           function->name);
        if (callee->count < signature->required ||
            (callee->count > signature->count && !signature->is_variadic))
            continue;
        LR_TRY(prepare(cx, constants, callee, &overload));
        LR_TRY(LR_APPEND(&cx->arena, overloads, count, capacity, overload));
    }
    callee->overloads = overloads;
    callee->overload_count = count;
    return LR_OK;
}
