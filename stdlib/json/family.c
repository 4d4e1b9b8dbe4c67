#include "stdlib/registry.h"

extern const lr_directive lr_parse_json_directives[];

static const lr_directive *const directives[] = { lr_parse_json_directives, NULL };

const lr_family lr_json_family = { .title = "JSON", .directives = directives };
