/* The windowed operator before this one gives a whole window's rows before this one is flushed. So
 * each flush is the end of an input. The window's token is held until the last result is out. */
#include "runtime/engine/windows/windowed.h"

#include <stdlib.h>

typedef struct per_window {
    const lr_node *node;
    lr_operator_environment environment;
    lr_operator inner; /* is opened by a window's first row */
    bool is_flushing;
    lr_ack *ack;
    lr_operator_counts counts;
} per_window;

static lr_status pass(void *state, lr_context *cx, uint32_t input, lr_rows *rows)
{
    per_window *self = state;
    if (!self->inner.ops)
        LR_TRY(self->node->open(self->node, &self->environment, &self->inner, &cx->fault));
    return self->inner.ops->pass ? self->inner.ops->pass(self->inner.state, cx, input, rows)
                                 : LR_HOLD;
}

/* The window's own operator is not shown the token, which it would only hold in the same way. */
static lr_status push(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    per_window *self = state;
    if (!self->ack)
        self->ack = lr_ack_hold(from->batch->ack);
    lr_batch batch = *from->batch;
    batch.ack = NULL;
    return self->inner.ops->push(
        self->inner.state, cx, &(lr_provenance){ from->input, &batch, from->record, false }, rows);
}

static void end_window(per_window *self, bool is_whole)
{
    if (self->inner.ops)
        self->inner.ops->free(self->inner.state);
    lr_ack_release(self->ack, is_whole);
    *self = (per_window){ self->node, self->environment, .counts = self->counts };
}

static lr_status flush(void *state, bool has_ended, lr_batch *out, lr_fault *fault)
{
    (void)has_ended;
    per_window *self = state;
    if (!self->inner.ops)
        return LR_OK;
    if (!self->is_flushing)
        LR_TRY(lr_end_all_inputs(self->inner, self->node, fault));
    self->is_flushing = true;
    if (self->inner.ops->flush)
        LR_TRY(self->inner.ops->flush(self->inner.state, true, out, fault));
    lr_operator_collect_counts(self->inner, &self->counts);
    if (out->count > 0)
        out->ack = lr_ack_hold(self->ack);
    else
        end_window(self, true);
    return LR_OK;
}

static lr_operator_counts take_counts(void *state)
{
    per_window *self = state;
    const lr_operator_counts counts = self->counts;
    self->counts = (lr_operator_counts){ 0 };
    return counts;
}

static void free_per_window(void *state)
{
    end_window(state, false);
    free(state);
}

lr_status lr_per_window_open(const lr_node *node, const lr_operator_environment *environment,
                             lr_operator *out, lr_fault *fault)
{
    (void)fault;
    static const lr_operator_ops ops = { .push = push,
                                         .flush = flush,
                                         .free = free_per_window,
                                         .pass = pass,
                                         .take_counts = take_counts };
    per_window *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (per_window){ node, *environment };
    *out = (lr_operator){ &ops, self };
    return LR_OK;
}
