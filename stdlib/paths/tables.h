/* The directives and functions of this family, by file. */
#ifndef LR_STDLIB_PATHS_TABLES_H
#define LR_STDLIB_PATHS_TABLES_H

#include "runtime/vm/directive.h"
#include "runtime/vm/function.h"

extern const lr_directive lr_json_path_directives[];
extern const lr_directive lr_json_writer_directives[];
extern const lr_function lr_json_functions[];
extern const lr_function lr_json_methods[];

#endif
