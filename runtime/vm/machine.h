/* Runs a program on one record after another, in one thread. */
#ifndef LR_VM_MACHINE_H
#define LR_VM_MACHINE_H

#include "runtime/vm/headers.h"
#include "runtime/vm/program.h"

typedef struct lr_machine lr_machine;

/* The linked program and the context must outlive the machine. */
lr_machine *lr_machine_new(const lr_program *program, lr_context *cx);
void lr_machine_free(lr_machine *machine);

/* Says which file the next records come from. Without it they all count as one file's. */
void lr_machine_use_headers(lr_machine *machine, lr_headers *headers);

typedef struct lr_rows {
    lr_row *rows;
    uint32_t count;
} lr_rows;

/* Turns a record, which it may change, into rows. They last until lr_context_next_record.
 * LR_OK gives at least one. LR_DROP: the record was filtered. LR_REJECT: see cx->fault. */
lr_status lr_machine_run(lr_machine *machine, lr_row *record, lr_rows *out);

/* What one thread saw at one step. */
typedef struct lr_step_tally {
    uint64_t filtered;    /* records whose last row ended here */
    uint64_t nanoseconds; /* only while profiling; a fused run is charged to its first step */
} lr_step_tally;

void lr_machine_profile(lr_machine *machine);
const lr_step_tally *lr_machine_tally(const lr_machine *machine, uint32_t step);

/* Visits each column that the recipe reads or removes, with the line that names it. Its
 * `was_sought` and `was_found` tell whether any record had it. */
typedef void lr_column_visitor(void *user, uint32_t line, const lr_column *column);
void lr_machine_visit_columns(const lr_machine *machine, lr_column_visitor *visit, void *user);

#endif
