/* The inside of a machine, shared by the files that build it, run it and serve its directives. */
#ifndef LR_VM_STATION_H
#define LR_VM_STATION_H

#include "runtime/vm/eval.h"
#include "runtime/vm/layout.h"

/* One step, with what one thread keeps about it. */
typedef struct lr_step_state {
    lr_call call; /* first, so that a call leads back to its step state */
    lr_status (*map)(lr_call *call, lr_value *cell);
    lr_status (*run)(lr_call *call, lr_row *row);
    lr_column *column;     /* argument 0, if it is one */
    uint64_t reshaped_for; /* the id of the last shape that the run starting here met */
    const lr_reshape *reshape;
    const lr_step *step;
    lr_step_tally tally;
    lr_arg args[LR_MAX_PARAMS];
} lr_step_state;

typedef struct lr_binding {
    lr_text name;
    lr_scope scope;
    lr_value value;
} lr_binding;

struct lr_machine {
    lr_context *cx;
    const lr_program *program;
    lr_step_state *step_states;
    lr_evaluator *evaluator;
    lr_rows emitted; /* by the step that is running */
    bool is_first_row;
    bool is_profiling;
    lr_binding *variables;
    uint32_t variable_count;
    lr_headers *headers;
    lr_headers *own_headers;
    lr_arena arena;
    uint32_t emitted_capacity;
    uint32_t variable_capacity;
};

#endif
