#include "stdlib/registry.h"

extern const lr_directive lr_parse_csv_directives[];

static const lr_directive *const directives[] = { lr_parse_csv_directives, NULL };

const lr_family lr_csv_family = { .title = "CSV", .directives = directives };
