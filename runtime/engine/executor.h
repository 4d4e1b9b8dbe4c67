/* An executor runs a plan on one batch after another, in the caller's thread. It is the only code
 * that does: the scheduler gives one to each worker, and a direct run has one of its own. */
#pragma once

#include "runtime/engine/operator_set.h"
#include "runtime/engine/outcome.h"
#include "runtime/vm/machine.h"

typedef struct lr_executor lr_executor;

/* The plan outlives the executor. NULL limits are the defaults. Only recipes are traced. */
lr_executor *lr_executor_new(const lr_plan *plan, const lr_limits *limits, lr_tracing tracing);
void lr_executor_free(lr_executor *executor);

/* Work is cached under the addresses of outputs' schemas. Call this before an executor goes on to
 * other outputs, whose schemas may be at the same addresses. */
void lr_executor_forget_outputs(lr_executor *executor);

/* When to stop a run before its input ends. Zero sets no bound. */
typedef struct lr_bounds {
    bool stops_on_error;
    uint64_t max_rows;
    uint64_t max_records;
    int64_t deadline_ms;             /* by lr_monotonic_ms */
    const atomic_bool *is_cancelled; /* looked at between records, and within a long one */
} lr_bounds;

/* What an executor needs to know about the run that a batch belongs to. */
typedef struct lr_task {
    const lr_output *outputs; /* one for each of the plan's sinks */
    lr_operator_set *operators;
    lr_bounds bounds;
    lr_tally earlier;     /* of the run's earlier batches, which count towards the bounds */
    bool flushes_outputs; /* no output may hold rows back beyond this batch */

    /* Is given the outcome's chunks whenever one has grown large, and must be done with them when
     * it returns LR_OK. The rest of the rows are left in the outcome at the end. */
    lr_status (*pass_on)(void *user, lr_outcome *outcome, lr_fault *fault);
    void *user;
} lr_task;

/* Whether the batch touches state that threads share: an active operator, or a header that is yet
 * to be learnt. If so, it must be pushed before the next batch of the run is. */
bool lr_executor_needs_order(const lr_executor *executor, const lr_task *task,
                             const lr_batch *batch);

/* Runs the batch, and fills the outcome afresh. A bad record is a rejection in the outcome, so any
 * other status than LR_OK ends the run. */
lr_status lr_executor_push(lr_executor *executor, const lr_task *task, const lr_batch *batch,
                           lr_outcome *outcome, lr_fault *fault);

/* `flush` asks the operators for the rows that need not wait, and `finish` ends every source and
 * asks for all that they hold. Each fills the empty batch with some of those rows and runs it as
 * `push` does. Call it again until it leaves the batch empty; that last call flushes the outputs.
 */
lr_status lr_executor_flush(lr_executor *executor, const lr_task *task, lr_batch *batch,
                            lr_outcome *outcome, lr_fault *fault);
lr_status lr_executor_finish(lr_executor *executor, const lr_task *task, lr_batch *batch,
                             lr_outcome *outcome, lr_fault *fault);

/* What the executors of one run saw in the programs of one node. */
typedef struct lr_node_statistics {
    lr_program_statistics parts[LR_PART_COUNT];

    /* Of an operator that stands for a line of a recipe. Its `columns` are under LR_PART_RECIPE. */
    uint64_t dropped_rows;
    uint64_t rows; /* that it gave, or that a sink took; 0 unless the plan `counts_rows` */
    uint64_t rejections;
} lr_node_statistics;

/* `totals` has an entry for each of the plan's nodes. */
lr_status lr_executor_add_statistics(const lr_executor *executor, lr_arena *arena,
                                     lr_node_statistics *totals);
