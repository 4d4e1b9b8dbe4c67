#include "stdlib/paths/tables.h"
#include "stdlib/registry.h"

static const lr_directive *const directives[] = { lr_json_path_directives,
                                                  lr_json_writer_directives, NULL };
static const lr_function *const functions[] = { lr_json_functions, lr_json_methods, NULL };

const lr_family lr_paths_family = { "JSON paths and functions", directives, functions };
