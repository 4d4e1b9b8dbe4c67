/* What lariat knows of each input format, and the code that reads it. Their first bytes are listed
 * in signature.c. */
#pragma once

#include "runtime/formats/file_reader.h"
#include "runtime/formats/splitter.h"

enum { LR_MAX_EXTENSIONS = 5 };

#define LR_OPTION(tag) (1U << LR_READ_##tag)

/* A format has either a splitter or a file reader. */
typedef struct lr_format_reader {
    const char *title; /* as in "it is a workbook" */
    const char *extensions[LR_MAX_EXTENSIONS];
    uint32_t options; /* those that apply to it, apart from the ones that apply to any format */

    lr_splitter *split;
    /* The splitter starts at the first byte, with no encoding, byte-order mark or lines to skip. */
    bool is_binary;
    lr_file_reader_opener *open;
} lr_format_reader;

enum { LR_FORMAT_COUNT = LR_FROM_XML + 1 };

/* By lr_input_format. The entry of LR_FROM_DEFAULT is empty. */
extern const lr_format_reader lr_format_readers[LR_FORMAT_COUNT];
