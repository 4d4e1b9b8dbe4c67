#include "stdlib/registry.h"

extern const lr_directive lr_row_filter_directives[];
extern const lr_directive lr_row_splitting_directives[];
extern const lr_directive lr_error_routing_directives[];
extern const lr_directive lr_variable_directives[];

static const lr_directive *const directives[] = { lr_row_filter_directives,
                                                  lr_row_splitting_directives,
                                                  lr_error_routing_directives,
                                                  lr_variable_directives, NULL };

const lr_family lr_rows_family = { .title = "Rows, filters and variables",
                                   .directives = directives };
