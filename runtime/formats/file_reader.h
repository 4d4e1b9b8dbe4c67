/* A reader of a format that cannot be read from front to back, such as a workbook. The framer gives
 * it the input's own file if that is a regular one, and otherwise a temporary copy. */
#pragma once

#include "runtime/formats/batch.h"
#include "runtime/formats/read_options.h"

/* A format's own struct starts with this. The framer puts "cannot read NAME: " before a fault. */
typedef struct lr_file_reader {
    /* Adds about a batch of records, or none, to an empty batch. The framer numbers them. Gives
     * LR_END after the last, and LR_IO if the file is damaged. */
    lr_status (*next)(struct lr_file_reader *reader, lr_batch *batch, lr_fault *fault);
    void (*close)(struct lr_file_reader *reader);
    double progress; /* from 0 to 1, if `next` can tell how much of the file it has read */
    const char
        *notice; /* optional: what the opener has to tell the user; it lasts as the origin does */
} lr_file_reader;

/* The descriptor and the options, whose `limits` is set, outlive the reader. The opener, or `next`
 * before it gives a record that is not filtered, describes the rows in the origin. Workers read the
 * origin from then on, perhaps after the reader is closed. */
typedef lr_status lr_file_reader_opener(int descriptor, const lr_read_options *read_options,
                                        lr_origin *origin, lr_file_reader **out, lr_fault *fault);
