/* What executor.c and routing.c share. */
#pragma once

#include "runtime/base/clock.h"
#include "runtime/engine/executor.h"

typedef LR_VECTOR(lr_row) held_rows;

/* A node in one thread, with what it has made of the current record. */
typedef struct node_state {
    const lr_node *node;
    lr_machine *machines[LR_PART_COUNT]; /* for the parts that the node has, without gaps */
    uint32_t machine_count;
    const lr_machine *precondition;

    /* The node's one input, if nothing else needs the rows that come from there; or else NULL. */
    const struct node_state *sole_input;
    lr_rows rows;
    uint32_t row_capacity; /* 0 while `rows` is borrowed */
    lr_failed_rows failed; /* the rows on its error port */
    lr_column *reads; /* of an operator's step: the node's `reads`, and then its window's start */
    uint64_t dropped_rows; /* by an operator, in all records */
    held_rows *held;       /* of an operator, for each input: the rows that are yet to be pushed */
    bool is_encoded;       /* of a sink: its rows go to the encoder, not to the output's operator */
    uint64_t row_total;    /* these two are of all records, for the statistics */
    uint64_t rejection_total;
    bool has_found_columns; /* of an operator: look_for_columns has nothing left to do */
} node_state;

/* What a rejection means to the run, from the mildest to the most severe. */
typedef enum severity { NOT_REJECTED, COLLECTED, REJECTED, FATAL } severity;

struct lr_executor {
    const lr_plan *plan;
    lr_context *cx;
    node_state *nodes;
    node_state **sinks;

    /* The current batch. */
    const lr_task *task;
    lr_outcome *outcome;
    node_state *start;      /* the node that it comes from */
    node_state **route;     /* the later nodes that it reaches, in order and ending with NULL */
    node_state **operators; /* those of them that are operators, likewise */
    bool has_operators;     /* on the route, or active in front of the outputs */
    bool reaches_sink;

    /* The current record. */
    uint32_t holding_count; /* of operators' inputs that hold some of its rows */
    node_state *holder;     /* the operator of the last of those, and its number there */
    uint32_t holding_input;
    uint32_t record;
    severity severity;        /* of its worst failure */
    uint32_t first_rejection; /* in the outcome, if it has any */
};

static inline uint32_t read_count(const lr_node *node)
{
    return node->step && node->reads ? node->reads->count : 0;
}

static LR_ALWAYS_INLINE bool is_cancelled(const lr_bounds *bounds)
{
    return (bounds->is_cancelled &&
            atomic_load_explicit(bounds->is_cancelled, memory_order_relaxed)) ||
           (bounds->deadline_ms > 0 && lr_monotonic_ms() > bounds->deadline_ms);
}

static inline void clear_node(node_state *state)
{
    state->rows.count = state->row_capacity = 0;
    state->failed.count = state->failed.capacity = 0;
}

static inline lr_operator operator_of(const lr_executor *self, const node_state *state)
{
    return self->task->operators->by_node[state - self->nodes];
}

static inline void blame_step(lr_context *cx, const lr_step *step)
{
    if (step) {
        cx->fault.line = step->line;
        cx->fault.directive = step->directive->name;
    }
}

/* For a record that goes no further: then it no longer matters which of its rows had failed. */
static inline void forget_rejections(lr_executor *self)
{
    if (self->severity != NOT_REJECTED)
        self->outcome->rejections.count = self->first_rejection;
    self->severity = NOT_REJECTED;
}

/* ---- In routing.c ---- */

/* Gives the record a rejection for the fault in the context. `culprit` may be NULL. */
lr_status lr_note_rejection(lr_executor *self, const lr_node *culprit, severity level);

/* Deals with a row that a node has rejected. Gives LR_OK if the record's other rows may go on. */
lr_status lr_fail_row(lr_executor *self, node_state *state, const lr_row *input);

/* Give a node the rows that its inputs have made of the record. The second is for an operator. */
lr_status lr_take_inputs(lr_executor *self, node_state *state);
lr_status lr_pass_inputs(lr_executor *self, node_state *state);

/* Replaces one row with what the node makes of it, which is no rows if it is filtered or fails. */
static LR_ALWAYS_INLINE lr_status run_parts(lr_executor *self, node_state *state,
                                            const lr_row *input, lr_rows *rows)
{
    for (uint32_t i = 0; i < state->machine_count; i++) {
        lr_status status = lr_machine_run(state->machines[i], rows);
        if (LR_LIKELY(status == LR_OK))
            continue;
        rows->count = 0;
        if (status == LR_REJECT && state->machines[i] == state->precondition)
            status = lr_reject_as(self->cx, self->cx->fault.code, "in the precondition, %s",
                                  self->cx->fault.message);
        return status == LR_REJECT ? lr_fail_row(self, state, input)
               : status == LR_DROP ? LR_OK
                                   : status;
    }
    return LR_OK;
}
