#include "stdlib/registry.h"

extern const lr_function lr_value_check_functions[];
extern const lr_function lr_address_check_functions[];
extern const lr_function lr_check_digit_functions[];
extern const lr_function lr_literal_escape_functions[];
extern const lr_function lr_entity_functions[];
extern const lr_function lr_fence_functions[];

static const lr_function *const functions[] = {
    lr_value_check_functions,
    lr_address_check_functions,
    lr_check_digit_functions,
    lr_literal_escape_functions,
    lr_entity_functions,
    lr_fence_functions,
    NULL,
};

const lr_family lr_quality_family = { .title = "Data quality and escaping",
                                      .functions = functions };
