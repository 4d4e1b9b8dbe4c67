/* What turns a record into rows. A kind's struct starts with an lr_transform, which threads share;
 * each has a state of its own. */
#ifndef LR_ENGINE_TRANSFORM_H
#define LR_ENGINE_TRANSFORM_H

#include "runtime/data/schema/schema.h"
#include "runtime/formats/encoder.h"
#include "runtime/formats/read_options.h"
#include "runtime/vm/machine.h"

typedef struct lr_transform lr_transform;

typedef struct lr_transform_ops {
    /* Optional, as a pair. The context outlives the state. Threads may call these at once. */
    lr_status (*start)(lr_transform *transform, lr_context *cx, void **state, lr_fault *fault);
    void (*finish)(lr_transform *transform, void *state);

    /* Turns a record, which it may change, into rows for each output; `out` starts with none.
     * LR_OK gives at least one row. LR_DROP: the record was filtered. LR_REJECT: see cx->fault; any
     * rows are still written, as an error branch needs. Anything else ends the run. */
    lr_status (*apply)(void *state, lr_row *record, lr_rows *out);

    /* Optional, as a pair, for one that learns from a file's first records and keeps that in the
     * origin's `learnt`. `enter` comes before each batch. Until it `has_learnt`, the origin's
     * records run one at a time and in order. */
    lr_status (*enter)(void *state, lr_origin *origin);
    bool (*has_learnt)(const lr_transform *transform, const lr_origin *origin);

    void (*free)(lr_transform *transform); /* optional */
} lr_transform_ops;

struct lr_transform {
    const lr_transform_ops *ops;
    uint32_t output_count;
    const lr_schema *const *schemas; /* that each output's rows are fitted to; any may be NULL */
    lr_input_hint hint;
    bool takes_bytes; /* every record comes unread, as bytes in `body` */
};

void lr_transform_free(lr_transform *transform);

static inline const lr_schema *lr_transform_schema(const lr_transform *transform, uint32_t output)
{
    return transform->schemas ? transform->schemas[output] : NULL;
}

static inline bool lr_transform_is_learning(const lr_transform *transform, const lr_origin *origin)
{
    return transform->ops->has_learnt && !transform->ops->has_learnt(transform, origin);
}

/* Passes each record on: as the row that it decodes to, or else as it is, for lr_raw_encoder. */
lr_transform lr_copy_transform(bool takes_bytes);

/* Writes the bytes in a row's first column, and a line end. */
extern const lr_encoder lr_raw_encoder;

#endif
