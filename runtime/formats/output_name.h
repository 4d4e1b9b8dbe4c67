/* What the name of an output file or object promises about its content. */
#pragma once

#include "runtime/formats/compression/compress.h"
#include "runtime/formats/output_formats.h"

/* How such a file can be copied: whole, by its lines, or not at all because reading unpacks it. */
typedef enum lr_foreign_kind {
    LR_FOREIGN_BINARY,
    LR_FOREIGN_XML,
    LR_FOREIGN_PACKED
} lr_foreign_kind;

/* A format that its extension makes known, and that rows cannot be written in. */
typedef struct lr_foreign_format {
    const char *extension;
    const char *description;
    lr_foreign_kind kind;
} lr_foreign_format;

/* At most one of `format` and `foreign` is set. */
typedef struct lr_output_name {
    const char *extension;    /* the end of the name, as in `.csv.gz`; it may be empty */
    lr_text format_extension; /* that without the compression's part */
    const lr_output_format *format;
    const lr_foreign_format *foreign;
    const lr_compression *compression; /* NULL for none */
} lr_output_name;

/* Extensions may be in any case. The result points into the name. */
lr_output_name lr_output_name_parse(const char *name);
