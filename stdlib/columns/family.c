#include "stdlib/registry.h"

extern const lr_directive lr_column_choice_directives[];
extern const lr_directive lr_column_naming_directives[];
extern const lr_directive lr_column_value_directives[];
extern const lr_directive lr_column_splitting_directives[];
extern const lr_directive lr_record_directives[];

static const lr_directive *const directives[] = {
    lr_column_choice_directives,    lr_column_naming_directives, lr_column_value_directives,
    lr_column_splitting_directives, lr_record_directives,        NULL
};

const lr_family lr_columns_family = { .title = "Columns", .directives = directives };
