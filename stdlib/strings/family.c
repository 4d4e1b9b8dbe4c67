#include "stdlib/registry.h"

extern const lr_function lr_string_method_functions[], lr_string_pattern_functions[],
    lr_string_test_functions[], lr_string_cleaning_functions[], lr_string_part_functions[],
    lr_string_building_functions[], lr_string_search_functions[], lr_string_replacing_functions[],
    lr_string_splitting_functions[], lr_string_comparing_functions[];

static const lr_function *const functions[] = {
    lr_string_method_functions,
    lr_string_pattern_functions,
    lr_string_building_functions,
    lr_string_test_functions,
    lr_string_cleaning_functions,
    lr_string_part_functions,
    lr_string_search_functions,
    lr_string_comparing_functions,
    lr_string_replacing_functions,
    lr_string_splitting_functions,
    NULL,
};

const lr_family lr_strings_family = { .title = "String functions", .functions = functions };
