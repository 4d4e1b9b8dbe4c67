#include "stdlib/registry.h"
#include "stdlib/values/tables.h"

static const lr_function *const functions[] = {
    lr_null_functions,     lr_array_functions, lr_value_methods,
    lr_collection_methods, lr_row_methods,     NULL,
};

const lr_family lr_values_family = { .title = "Values and collections", .functions = functions };
