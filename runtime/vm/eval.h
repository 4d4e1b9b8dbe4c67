/* Runs the expression blocks of one program, in one thread. */
#ifndef LR_VM_EVAL_H
#define LR_VM_EVAL_H

#include "runtime/vm/machine.h"

typedef struct lr_evaluator lr_evaluator;

lr_evaluator *lr_evaluator_new(const lr_program *program, lr_context *cx, lr_machine *machine);
void lr_evaluator_free(lr_evaluator *evaluator);

/* The result is never lazy and never LR_OBJECT. */
lr_status lr_evaluate(lr_evaluator *evaluator, uint32_t block, lr_row *row, lr_value *out);

/* Visits the columns that a block reads. */
void lr_evaluator_visit_columns(const lr_evaluator *evaluator, uint32_t block, uint32_t line,
                                lr_column_visitor *visit, void *user);

#endif
