/* Reads a zip as a folder: each member is a file of its own. */
#pragma once

#include "runtime/formats/file_reader.h"
#include "runtime/formats/framer.h"

/* The reader places its own batches, and its faults name the member. Gives LR_MISMATCH if the zip
 * is a workbook. The framer, whose file is at hand, outlives the reader. */
lr_status lr_open_archive(lr_framer *framer, lr_file_reader **out, lr_fault *fault);
