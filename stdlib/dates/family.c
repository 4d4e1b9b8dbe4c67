#include "stdlib/registry.h"

extern const lr_directive lr_date_pattern_directives[], lr_timestamp_directives[];
extern const lr_function lr_datetime_part_functions[], lr_datetime_offset_functions[],
    lr_date_functions[], lr_temporal_methods[];

static const lr_directive *const directives[] = {
    lr_date_pattern_directives,
    lr_timestamp_directives,
    NULL,
};

static const lr_function *const functions[] = {
    lr_datetime_part_functions,
    lr_datetime_offset_functions,
    lr_date_functions,
    lr_temporal_methods,
    NULL,
};

const lr_family lr_dates_family = {
    .title = "Dates and times",
    .directives = directives,
    .functions = functions,
};
