/* The elements around a file's records: which are open, and which names have come. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/vector.h"

typedef struct lr_outer_element {
    size_t name_start; /* in the outline's `names` */
    uint64_t offset;   /* of its start tag in the file */
    bool is_excused;   /* an end tag that may have been meant for it has been reported */
} lr_outer_element;

typedef struct lr_element_count {
    lr_text name;
    uint64_t count;
} lr_element_count;

/* A zeroed one is empty. */
typedef struct lr_xml_outline {
    lr_arena arena;
    LR_VECTOR(lr_outer_element) open;
    lr_buffer names;
    LR_VECTOR(lr_element_count) counts; /* of the first distinct names */
} lr_xml_outline;

lr_status lr_outline_open(lr_xml_outline *outline, lr_text name, uint64_t offset);

/* Leaves that many open. */
void lr_outline_close_to(lr_xml_outline *outline, uint32_t depth);

/* Of an open element; the root is at 0. */
lr_text lr_outline_name(const lr_xml_outline *outline, uint32_t level);

/* Finds the innermost open element of that name. */
bool lr_outline_find(const lr_xml_outline *outline, lr_text name, uint32_t *level);

lr_status lr_outline_count(lr_xml_outline *outline, lr_text name);

/* Gives LR_IO, and suggests the names that were counted. */
lr_status lr_outline_fail_to_find(lr_xml_outline *outline, lr_text wanted, lr_fault *fault);

void lr_outline_release(lr_xml_outline *outline);

/* A name without a prefix stands for that name with any prefix too. */
static inline bool lr_is_element_named(lr_text name, lr_text wanted)
{
    if (name.length <= wanted.length)
        return lr_text_equal(name, wanted);
    const size_t prefix = name.length - wanted.length;
    return name.data[prefix - 1] == ':' &&
           lr_text_equal(lr_text_slice(name, prefix, name.length), wanted);
}
