/* Rolling files: a queue's rows as a series of complete files ("parts"), for a format or a store
 * that cannot be added to. A chunk is done only once the part that holds its rows is in place. */
#pragma once

#include "runtime/connectors/connector.h"

/* Where parts are kept. Each of the roller's threads makes one part after another, and has
 * `state_size` bytes for that, which start as zero. */
typedef struct lr_part_store {
    size_t state_size;
    uint32_t max_threads;

    /* The name lasts until the part is ended. After a failure there is nothing to end. */
    lr_status (*begin)(lr_sink *sink, void *state, const char *name, lr_fault *fault);
    lr_status (*add)(void *state, lr_text bytes, lr_fault *fault);
    /* With `keep` the part appears, whole and safe. Without it, nothing is left of the part. */
    lr_status (*end)(lr_sink *sink, void *state, bool keep, lr_fault *fault);
    void (*release)(void *state); /* optional */
} lr_part_store;

typedef struct lr_roller lr_roller;

/* Parts are named after `name`, which is copied. The store, and the sink with its open output,
 * must outlive the roller. Gives NULL for want of memory. */
lr_roller *lr_roller_new(const lr_part_store *store, lr_sink *sink, const char *name,
                         const lr_sink_options *options);

/* The name of a part that is never made, for checking that parts can be. NULL for want of memory.
 */
const char *lr_roller_trial_name(const lr_roller *roller, lr_arena *arena);

/* These two do what `write` and `flush` do in lr_sink_ops. */
void lr_roller_write(lr_roller *roller, lr_chunk *chunk);
void lr_roller_flush(lr_roller *roller);

/* Gives up on the chunks that wait, and waits for the store's calls that are under way. */
void lr_roller_free(lr_roller *roller);
