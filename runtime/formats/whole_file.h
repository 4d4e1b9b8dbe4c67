/* The part of a framer that has a file reader. That is given the input's own file if there is one,
 * and otherwise a temporary copy, once all of it has come. */
#pragma once

#include "runtime/base/spill_buffer.h"
#include "runtime/formats/file_reader.h"
#include "runtime/formats/framer.h"

typedef struct lr_whole_file {
    bool has_own_file;
    int descriptor;
    lr_spill_buffer copy;
    lr_file_reader *reader; /* NULL until the file is at hand */
    bool may_be_archive;    /* it is a zip, and not known to be a workbook */
    bool is_archive;
} lr_whole_file;

/* The splitter that gathers the file and opens its reader. */
lr_status lr_gather_file(lr_framer *framer, lr_batch *batch, lr_fault *fault);

void lr_whole_file_release(lr_whole_file *file);
