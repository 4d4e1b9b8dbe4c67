/* An operator keeps state from one record to the next. It is either a node of the plan, whose rows
 * go on to later nodes, or the front of an output that takes rows instead of bytes. The threads of
 * a run share it. While it is active, they call it one at a time and in input order.
 *
 * A node meets a row in up to three steps. `pass` sees it while its record is being routed, and may
 * reject it or send it on at once. If it holds the row instead, `push` gets it once the record is
 * known to be good. `flush` gives out what the operator has made of such rows, as new records. */
#pragma once

#include "runtime/engine/ack.h"
#include "runtime/formats/batch.h"

/* Where the rows that are pushed come from. */
typedef struct lr_provenance {
    uint32_t input;        /* of the operator */
    const lr_batch *batch; /* whose `ack` an operator must hold if it has yet to store the rows */
    uint32_t record;       /* in the batch */
    /* The record was read from a source, counts as emitted, and has no rows anywhere else. So it
     * must be counted as filtered after all if the operator drops all of these later. */
    bool is_only_use;
} lr_provenance;

typedef struct lr_operator_counts {
    uint64_t filtered_records; /* of those that were pushed with `is_only_use` */
    uint64_t unmatched_rows;   /* of a join */
} lr_operator_counts;

typedef struct lr_operator_ops {
    /* Takes all the rows that one record gave to one input, or rejects them all. The rows last only
     * for the call. */
    lr_status (*push)(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows);

    /* Optional. Lets go of the rows that need not wait any longer, or of all rows if every input
     * `has_ended`. A node puts them in `out`, as packed or typed rows with an origin and any token,
     * a batch at a time, and is called again until it leaves `out` empty. Once it has done that
     * with `has_ended`, it is not called again. An output's operator gets NULL. A node may give
     * LR_AGAIN with no rows, to have all later operators flushed before it is called again. */
    lr_status (*flush)(void *state, bool has_ended, lr_batch *out, lr_fault *fault);

    /* Optional. Once this is false, it stays so. An output's rows then go to the encoder. A node
     * then holds no more rows, and threads call its `pass` at the same time and in any order. */
    bool (*is_active)(const void *state);

    /* For a node. It releases the tokens that it still holds, as not stored. */
    void (*free)(void *state);

    /* Optional, for an output. Is shown a record's rows, if there are several, before any is pushed
     * or encoded. It may become inactive, rather than take them. */
    lr_status (*preview)(void *state, lr_context *cx, lr_rows rows);

    /* Optional, for a node; without it every row is held. `rows` is one row, which may be changed.
     * LR_OK sends on whatever rows are left there, which needs the node's `passes_rows`. LR_HOLD
     * keeps the one row for `push`. LR_DROP filters it, and LR_REJECT rejects it. */
    lr_status (*pass)(void *state, lr_context *cx, uint32_t input, lr_rows *rows);

    /* Optional, for a node. Is told once, before a flush, that an input has no more rows. */
    lr_status (*end_input)(void *state, uint32_t input, lr_fault *fault);

    /* Optional, for a node. After each flush, gives what it has counted since the last call. */
    lr_operator_counts (*take_counts)(void *state);
} lr_operator_ops;

typedef struct lr_operator {
    const lr_operator_ops *ops; /* NULL if there is no operator */
    void *state;
} lr_operator;

static inline bool lr_operator_is_active(lr_operator self)
{
    return self.ops && (!self.ops->is_active || self.ops->is_active(self.state));
}

/* Adds what the operator has counted since it was last asked. It may be empty. */
static inline void lr_operator_collect_counts(lr_operator self, lr_operator_counts *total)
{
    if (!self.ops || !self.ops->take_counts)
        return;
    const lr_operator_counts more = self.ops->take_counts(self.state);
    total->filtered_records += more.filtered_records;
    total->unmatched_rows += more.unmatched_rows;
}

/* What a node's operator is told about its run. What it points to outlives the operator. */
typedef struct lr_operator_environment {
    const lr_limits *limits;
    size_t memory; /* this operator's share of --max-memory, in bytes */
    bool is_fed_by_queue;
    const atomic_bool *is_cancelled; /* optional: once true, long work gives LR_CANCELLED */
    struct lr_windowing *windowing;  /* optional: opens the operators in the nodes' place */
} lr_operator_environment;
