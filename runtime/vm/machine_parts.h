/* The inside of a machine, for the files that implement machine.h. */
#pragma once

#include "runtime/vm/eval.h"
#include "runtime/vm/layout.h"
#include "runtime/vm/machine.h"

/* One step, with what one thread keeps about it. */
typedef struct step_state {
    lr_call call; /* first, so that a call leads back to its state */
    lr_status (*map)(lr_call *call, lr_value *cell);
    lr_status (*run)(lr_call *call, lr_row *row);
    lr_column *column;     /* argument 0, if it is one */
    uint64_t reshaped_for; /* the id of the last shape that the run starting here met */
    const lr_reshape *reshape;
    uint64_t earlier_reshaped_for; /* rows often have one of two shapes by turns */
    const lr_reshape *earlier_reshape;
    const lr_step *step;
    uint64_t counted_in; /* the segment in which the step has made `rows_made` rows out of fewer */
    uint64_t rows_made;
    lr_step_statistics statistics;
    lr_arg args[LR_MAX_PARAMS];
} step_state;

/* What lr_emit_copies was given. */
typedef struct row_copies {
    step_state *maker;
    lr_row model;
    lr_copy_changer *change;
    const void *items;
} row_copies;

/* An instruction of block 0 or of the program's shortcut, as one machine runs it. */
typedef struct operation {
    uint16_t op;
    uint16_t step_count;
    uint32_t segment_length; /* from here to the first operation that is not in its segment */
    step_state *state;       /* of its first step */
} operation;

struct lr_machine {
    lr_context *cx;
    const lr_program *program;
    step_state *step_states;
    lr_evaluator *evaluator;
    lr_rows emitted; /* by the step that is running */
    uint32_t emitted_capacity;
    row_copies postponed; /* stands for emitted rows whose `rows` is NULL */
    bool is_first_row;
    bool is_traced;
    bool is_long;
    uint32_t plain_count; /* 1, or 0 if even a single row must go by segments */
    const operation *operations;
    /* A run's summary names the columns that no row had. So the shortcut is only taken once the
     * steps that it bypasses have found theirs. These are the columns that are yet to be found. */
    const operation *shortcut; /* NULL if there is none, or it has been taken */
    LR_VECTOR(const lr_column *) awaited;
    lr_pruner *input_pruner;
    /* How many columns that steps drop had been found at the last review. */
    uint32_t found_drop_count;
    uint64_t segments_run;
    lr_buffer finished; /* of lr_row: those that have come through the current segment */
    lr_variables variables;
    const struct lr_origin *origin;
    lr_headers *headers;
    lr_headers *own_headers; /* used until the machine is told of a file */
    lr_tracing tracing;
    lr_failed_rows errors;
    lr_arena arena;
};

/* False when memory runs out. */
bool lr_machine_make_pruners(lr_machine *machine);

/* Called when a step that drops columns may have found one for the first time. */
void lr_machine_review_pruners(lr_machine *machine);

static inline lr_status make_copy(const row_copies *copies, uint32_t index, lr_row *out)
{
    lr_call *call = &copies->maker->call;
    LR_TRY(lr_row_copy(call->cx, &copies->model, out));
    return copies->change(call, copies->items, index, out);
}
