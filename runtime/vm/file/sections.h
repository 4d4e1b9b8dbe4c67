/* The frame of a `.lbc` file: a header, then tagged sections. See docs/program-files.md. */
#pragma once

#include "runtime/data/context.h"

enum { LR_TAG_SIZE = 4 };

/* The subject is the program or the pipeline. */
typedef struct lr_section {
    char tag[LR_TAG_SIZE + 1];
    lr_status (*write)(const void *subject, lr_buffer *out);
    lr_status (*read)(void *subject, lr_text bytes);

    /* Makes the section optional. A file without it stays readable by the releases before it. */
    bool (*is_needed)(const void *subject);
} lr_section;

lr_status lr_sections_write(const lr_section *sections, size_t count, const void *subject,
                            lr_buffer *out);

/* Each that is not optional must be there, and all come in this order. Gives LR_INVALID with the
 * reason in cx->fault. */
lr_status lr_sections_read(const lr_section *sections, size_t count, lr_context *cx, lr_text file,
                           void *subject);

bool lr_starts_with_section(lr_text file, const lr_section *section);
