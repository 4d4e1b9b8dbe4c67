#include "stdlib/registry.h"

extern const lr_directive lr_lookup_directives[];
extern const lr_directive lr_invoke_http_directives[];
extern const lr_directive lr_unsupported_directives[];

static const lr_directive *const directives[] = { lr_lookup_directives, lr_invoke_http_directives,
                                                  lr_unsupported_directives, NULL };

const lr_family lr_lookups_family = { .title = "Lookups", .directives = directives };
