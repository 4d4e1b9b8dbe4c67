/* The numbers and texts that program files are made of. All are little-endian, as the processor is.
 */
#pragma once

#include "runtime/data/context.h"

static inline void lr_wire_put32(lr_buffer *out, uint32_t number)
{
    lr_buffer_append(out, &number, sizeof number);
}

static inline void lr_wire_put64(lr_buffer *out, uint64_t number)
{
    lr_buffer_append(out, &number, sizeof number);
}

/* Its length, then its bytes. */
void lr_wire_put_text(lr_buffer *out, lr_text text);

/* The first failure is remembered, and from then on everything reads as zero or empty. So a reader
 * takes freely and asks once. */
typedef struct lr_wire {
    lr_context *cx;
    lr_text rest;
    lr_status status; /* LR_INVALID or LR_NOMEM */
} lr_wire;

void lr_wire_require(lr_wire *wire, bool condition);
uint32_t lr_wire_take32(lr_wire *wire);
uint64_t lr_wire_take64(lr_wire *wire);

/* What lr_wire_put_text wrote: borrowed as it is, or checked to be UTF-8 and copied with a NUL. */
lr_text lr_wire_take_bytes(lr_wire *wire);
lr_text lr_wire_take_text(lr_wire *wire);

/* Takes a count, and gives that many zeroed items. Each must have four bytes or more still to come,
 * so a false count cannot ask for much memory. */
void *lr_wire_take_array(lr_wire *wire, size_t item_size, uint32_t *count);

/* Also fails if bytes are left. LR_INVALID comes with the reason in cx->fault. */
lr_status lr_wire_finish(lr_wire *wire, const char *section);
