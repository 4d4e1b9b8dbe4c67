/* The `params` of a function, as sets of types. */
#pragma once

#include "runtime/vm/function.h"

enum { LR_LONGEST_SIGNATURE = 10 };

typedef struct lr_parameter {
    lr_types takes;    /* as they are */
    lr_types converts; /* to `to`, if their value fits */
    lr_type to;
} lr_parameter;

/* A method's receiver counts as its first parameter. */
typedef struct lr_signature {
    lr_parameter parameters[LR_LONGEST_SIGNATURE];
    uint32_t count;
    uint32_t required;
    bool is_variadic; /* the last parameter takes any number of arguments */
} lr_signature;

/* False if the declaration is malformed. */
bool lr_signature_parse(const lr_function *function, lr_signature *out);

/* The parameter that takes an argument, which for a variadic one may be past the last. */
const lr_parameter *lr_parameter_at(const lr_signature *signature, uint32_t position);

/* The types that an argument may have, as it is or by conversion. */
lr_types lr_types_taken_at(const lr_signature *signature, uint32_t position);
