/* Rows that one run stores and a later run of the same process reads, with their types intact. They
 * are in memory while they are few, and then in a temporary file. */
#pragma once

#include "runtime/base/spill_buffer.h"
#include "runtime/connectors/connector.h"

/* The address of a source or a sink whose options have `held_rows`. */
#define LR_HELD_ADDRESS "held://"
extern const lr_scheme lr_held_scheme;

typedef struct lr_held_rows {
    const char *name;      /* the `source` of their error records */
    lr_spill_buffer bytes; /* each row packed, after its length in four bytes */
    uint64_t count;
} lr_held_rows;

/* They last until the arena is reset. NULL when memory runs out. */
lr_held_rows *lr_held_rows_new(lr_arena *arena, const char *name);
