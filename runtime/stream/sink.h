/* Where rows, or error records, go. A connector's struct starts with an lr_sink. */
#ifndef LR_STREAM_SINK_H
#define LR_STREAM_SINK_H

#include "runtime/codec/encoder.h"
#include "runtime/stream/batch.h"

#include <stdatomic.h>

/* The encoded rows of one batch. It stays valid, and the sink's to read, until `done`. */
typedef struct lr_parcel lr_parcel;
struct lr_parcel {
    lr_text bytes;
    const size_t *row_ends;      /* where each row ends in `bytes` */
    const uint32_t *row_records; /* which of the batch's records each came from */
    size_t row_count;
    const lr_batch *batch;

    /* The sink calls these from any one thread at a time: `refuse` for each row that can never be
     * stored, whose record is then rejected; `done` once, with LR_OK when all the others are safe.
     */
    void (*refuse)(lr_parcel *parcel, size_t row, const char *reason);
    void (*done)(lr_parcel *parcel, lr_status status, const lr_fault *fault);
};

typedef struct lr_sink lr_sink;

typedef struct lr_sink_ops {
    /* Takes a parcel and calls its `done`, before returning or later. It retries passing faults
     * itself. One thread at a time calls this, in input order unless the source is a queue. The
     * runner bounds the parcels that are out, so a slow sink slows the source. */
    void (*write)(lr_sink *sink, lr_parcel *parcel);

    /* Optional, from any thread: no more parcels come until some are done, so hold none back. */
    void (*flush)(lr_sink *sink);

    /* With `keep`, every parcel is done: make the output final. Without it, give up on the parcels
     * that are out, calling their `done`, and leave no partial file. Frees the sink. */
    lr_status (*close)(lr_sink *sink, bool keep, lr_fault *fault);
} lr_sink_ops;

struct lr_sink {
    const lr_sink_ops *ops;
    const lr_encoder *encoder; /* how workers must encode rows for this sink */
    bool is_deferred;          /* `done` comes later, so it pays to have many parcels out */
    atomic_uint_fast64_t retries;
    atomic_uint_fast64_t requests; /* in flight now */
};

#endif
