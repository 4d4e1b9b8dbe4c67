/* A place in source text, as byte offsets. */
#pragma once

#include "runtime/base/slice.h"

typedef struct lr_span {
    uint32_t start;
    uint32_t end; /* just past the last byte */
} lr_span;

static inline lr_text lr_span_text(lr_text source, lr_span span)
{
    return lr_text_slice(source, span.start, span.end);
}
