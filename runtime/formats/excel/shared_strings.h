/* A workbook's table of strings, to which cells refer by number. Once it has been read, any number
 * of threads may look strings up. */
#pragma once

#include "runtime/formats/excel/package.h"

typedef struct lr_shared_strings lr_shared_strings;

/* The table lasts as long as the arena. It is empty if the path is NULL. */
lr_status lr_shared_strings_read(lr_package *package, const char *path, lr_arena *arena,
                                 const lr_shared_strings **out);

/* The text lasts as long as both the table and the record. Gives LR_NOT_FOUND if there is no such
 * string, and rejects one that passes the limit on a record. */
lr_status lr_shared_string(const lr_shared_strings *strings, lr_context *cx, uint64_t number,
                           lr_text *out);
