#include "stdlib/registry.h"

extern const lr_directive lr_set_type_directives[];
extern const lr_directive lr_quantize_directives[];
extern const lr_directive lr_currency_directives[];

extern const lr_function lr_number_conversion_functions[];
extern const lr_function lr_format_functions[];
extern const lr_function lr_math_functions[];
extern const lr_function lr_arithmetic_functions[];
extern const lr_function lr_decimal_functions[];
extern const lr_function lr_bit_functions[];
extern const lr_function lr_bytes_functions[];

static const lr_directive *const directives[] = {
    lr_set_type_directives,
    lr_quantize_directives,
    lr_currency_directives,
    NULL,
};

static const lr_function *const functions[] = {
    lr_number_conversion_functions,
    lr_format_functions,
    lr_math_functions,
    lr_arithmetic_functions,
    lr_decimal_functions,
    lr_bit_functions,
    lr_bytes_functions,
    NULL,
};

const lr_family lr_numbers_family = {
    .title = "Numbers and types",
    .directives = directives,
    .functions = functions,
};
