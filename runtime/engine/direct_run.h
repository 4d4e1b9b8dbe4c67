/* A run in the caller's own thread, whose rows and rejections go to callbacks. The library, the
 * server's requests, the workbench, `test` and `lint --sample` all run plans this way. */
#pragma once

#include "runtime/engine/executor.h"
#include "runtime/engine/source.h"
#include "runtime/formats/framer.h"

/* Either callback may be NULL. One that gives LR_CANCELLED stops the run. `take_rows` must not
 * give LR_REJECT, which in the middle of a record would be taken for that record's. */
typedef struct lr_receiver {
    /* A chunk has no rows only if the output has a writer. */
    lr_status (*take_rows)(void *user, uint32_t sink, const lr_chunk *chunk, lr_fault *fault);
    /* `json` is the error record, as a line. */
    lr_status (*take_error)(void *user, const lr_error *error, lr_text json, lr_fault *fault);
    void *user;
    bool ignores_json; /* which is then left empty, since it may repeat a long header */
} lr_receiver;

/* What it points to outlasts the input. */
typedef struct lr_direct_config {
    const lr_output *outputs; /* one for each of the plan's sinks */
    lr_bounds bounds;
    lr_receiver receiver;
} lr_direct_config;

typedef struct lr_direct_run lr_direct_run;

/* One of these can run any number of inputs in turn, and keeps its caches between them. The plan
 * and the limits outlive it. */
lr_direct_run *lr_direct_run_new(const lr_plan *plan, const lr_limits *limits, lr_tracing tracing);
void lr_direct_run_free(lr_direct_run *run);

/* Starts an input afresh. What becomes of its records is added to `*tally`. */
lr_status lr_direct_run_begin(lr_direct_run *run, const lr_direct_config *config, lr_tally *tally,
                              lr_fault *fault);

/* Frees what the operators hold of the last input, for a run that may now be idle for long. */
void lr_direct_run_forget_input(lr_direct_run *run);

/* Each of the rest gives LR_CANCELLED if a bound, a fatal rejection or a callback stopped the run.
 *
 * Runs a batch for the plan's first source, and clears it. */
lr_status lr_direct_run_push(lr_direct_run *run, lr_batch *batch, lr_fault *fault);

/* Runs the whole records that a framer has at hand. */
lr_status lr_direct_run_drain(lr_direct_run *run, lr_framer *framer, lr_fault *fault);

/* Gives the bytes to the framer, and runs the records that they complete. */
lr_status lr_direct_run_feed(lr_direct_run *run, lr_framer *framer, lr_text bytes, lr_fault *fault);

/* Ends the input: runs the rest of the framer, which may be NULL, and empties the operators. */
lr_status lr_direct_run_finish(lr_direct_run *run, lr_framer *framer, lr_fault *fault);

/* A file that is in memory. The hint in the options is replaced by the plan's. */
typedef struct lr_text_input {
    lr_read_options options;
    const char *name;
    lr_text bytes;
} lr_text_input;

/* Runs a plan on an input for each of its sources. */
lr_status lr_run_texts(const lr_plan *plan, const lr_direct_config *config,
                       const lr_text_input *inputs, lr_tally *tally, lr_fault *fault);

/* The same for a plan with one source. Any other gives LR_USAGE. */
lr_status lr_run_text(const lr_plan *plan, const lr_direct_config *config, lr_read_options options,
                      const char *name, lr_text bytes, lr_tally *tally, lr_fault *fault);

/* Runs a source that needs no acknowledgements to its end. */
lr_status lr_direct_run_read(lr_direct_run *run, lr_source *source, lr_fault *fault);
