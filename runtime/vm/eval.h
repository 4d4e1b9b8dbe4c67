/* Runs the expression blocks of one program, in one thread. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/vm/program.h"

typedef struct lr_evaluator lr_evaluator;

/* A recipe variable. The machine keeps them, and they start unset for each record. */
typedef struct lr_binding {
    lr_text name;
    lr_scope scope;
    lr_value value;
} lr_binding;

typedef LR_VECTOR(lr_binding) lr_bindings;

/* NULL if the variable is not set in that scope. */
static inline lr_value *lr_bindings_find(const lr_bindings *bindings, lr_text name, lr_scope scope)
{
    for (uint32_t i = 0; i < bindings->count; i++)
        if (bindings->items[i].scope == scope && lr_text_equal(bindings->items[i].name, name))
            return &bindings->items[i].value;
    return NULL;
}

/* A recipe's own variable hides a counter of the same name. */
static inline const lr_value *lr_bindings_get(const lr_bindings *bindings, lr_text name)
{
    const lr_value *own = lr_bindings_find(bindings, name, LR_SCOPE_RECIPE);
    return own ? own : lr_bindings_find(bindings, name, LR_SCOPE_COUNTER);
}

lr_evaluator *lr_evaluator_new(const lr_program *program, lr_context *cx,
                               const lr_bindings *variables);
void lr_evaluator_free(lr_evaluator *evaluator);

/* The result is never lazy and never LR_OBJECT. */
lr_status lr_evaluate(lr_evaluator *evaluator, uint32_t block, lr_row *row, lr_value *out);

typedef void lr_column_visitor(void *user, uint32_t line, const lr_column *column);

/* Visits the columns that a block reads. */
void lr_evaluator_visit_columns(const lr_evaluator *evaluator, uint32_t block, uint32_t line,
                                lr_column_visitor *visit, void *user);
