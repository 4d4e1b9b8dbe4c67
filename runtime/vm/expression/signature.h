/* The `params` of a function, as sets of types. */
#ifndef LR_VM_EXPRESSION_SIGNATURE_H
#define LR_VM_EXPRESSION_SIGNATURE_H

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

#endif
