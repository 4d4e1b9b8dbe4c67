#include "runtime/vm/expression/signature.h"

#define WHOLE (LR_INTEGERS | LR_A(BIGINT) | LR_A(DECIMAL))

static const struct {
    const char *name;
    lr_parameter parameter;
} kinds[] = {
    { "int", { LR_A(INT), WHOLE, LR_INT } },
    { "long", { LR_A(LONG), WHOLE, LR_LONG } },
    { "double", { LR_A(DOUBLE), LR_NUMBERS, LR_DOUBLE } },
    { "char", { LR_A(CHAR), LR_A(STRING), LR_CHAR } },
    { "integer", { LR_INTEGERS } },
    { "number", { LR_NUMBERS } },
    { "sequence", { LR_SEQUENCES } },
    { "temporal", { LR_TEMPORALS } },
    { "row", { LR_ROWS } },
    { "any", { LR_STORABLE & ~LR_A(NULL) } },
};

static bool add_exact_type(lr_text name, lr_parameter *parameter)
{
    for (lr_type type = 0; type < LR_OBJECT; type++) {
        if (lr_text_is(name, lr_type_name(type))) {
            parameter->takes |= (lr_types)1 << type;
            return true;
        }
    }
    return false;
}

/* In a union, only the first name that converts does so. */
static bool add_type(lr_text name, lr_parameter *parameter)
{
    for (size_t i = 0; i < LR_COUNT(kinds); i++) {
        if (!lr_text_is(name, kinds[i].name))
            continue;
        parameter->takes |= kinds[i].parameter.takes;
        if (parameter->converts == 0) {
            parameter->converts = kinds[i].parameter.converts;
            parameter->to = kinds[i].parameter.to;
        }
        return true;
    }
    return add_exact_type(name, parameter);
}

/* Reads `string|json?`, and gives what follows; or NULL. */
static const char *parse_types(const char *at, lr_parameter *parameter)
{
    for (;; at++) {
        const lr_text name = { at, strcspn(at, "|? ,].") };
        if (!add_type(name, parameter))
            return NULL;
        at += name.length;
        if (*at == '?') {
            parameter->takes |= LR_A(NULL);
            at++;
        }
        if (*at != '|')
            return at;
    }
}

bool lr_signature_parse(const lr_function *function, lr_signature *out)
{
    *out = (lr_signature){ 0 };
    if (function->receivers) {
        const lr_types allowed = function->receivers == LR_ROWS ? LR_ROWS : LR_STORABLE;
        out->parameters[0].takes = function->receivers & allowed & ~LR_A(NULL);
        out->count = out->required = 1;
    }
    bool is_optional = false;
    for (const char *at = function->params ? function->params : ""; *at != '\0';) {
        if (strchr(" ,[]", *at)) {
            is_optional |= *at++ == '[';
            continue;
        }
        if (out->count == LR_LONGEST_SIGNATURE || out->is_variadic)
            return false;
        at = parse_types(at, &out->parameters[out->count++]);
        if (!at)
            return false;
        const size_t name_length = strcspn(at, ",[]");
        out->is_variadic = memchr(at, '.', name_length) != NULL;
        out->required += !is_optional && !out->is_variadic;
        at += name_length;
    }
    if (function->null_gives_null && !function->receivers)
        out->parameters[0].takes |= LR_A(NULL);
    return true;
}

const lr_parameter *lr_parameter_at(const lr_signature *signature, uint32_t position)
{
    return &signature->parameters[position < signature->count ? position : signature->count - 1];
}

lr_types lr_types_taken_at(const lr_signature *signature, uint32_t position)
{
    const lr_parameter *parameter = lr_parameter_at(signature, position);
    const bool is_spread = signature->is_variadic && position + 1 >= signature->count;
    return parameter->takes | parameter->converts | (is_spread ? LR_SEQUENCES : 0);
}
