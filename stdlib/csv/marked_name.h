/* Wrangler keeps a file's byte-order mark in the first name of its header, and
 * `cleanse-column-names` makes it `_`. So recipes that were written in its editor may know the
 * first column only by such a name. lariat drops the mark from every file, and puts it back for
 * them. */
#pragma once

#include "runtime/vm/program.h"

/* Puts the mark before the first name if the steps after `step` read that column with the mark, and
 * never name it without. */
lr_status lr_restore_mark(lr_call *call, const lr_program *program, uint32_t step, lr_text *names,
                          uint32_t count);
