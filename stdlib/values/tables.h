#ifndef LR_STDLIB_VALUES_TABLES_H
#define LR_STDLIB_VALUES_TABLES_H

#include "runtime/vm/function.h"

extern const lr_function lr_null_functions[];
extern const lr_function lr_array_functions[];
extern const lr_function lr_value_methods[];
extern const lr_function lr_collection_methods[];
extern const lr_function lr_row_methods[];

#endif
