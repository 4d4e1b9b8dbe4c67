/* The rules that apply to every directive. Those for one directive are its `advise`, in stdlib. */
#pragma once

#include "compiler/advice/advice.h"
#include "tools/lint/inspection.h"

/* column_rules.c: checks the columns that the current step reads and writes. `header_step` is the
 * last earlier step that named fields after a header, or LR_NO_STEP. */
void lr_check_columns(lr_advice *advice, const lr_lint_context *context, int32_t header_step);

/* Whether a step has no purpose but the values that it writes. */
static inline bool lr_only_writes(const lr_step_facts *facts)
{
    return facts->writes.count > 0 && !facts->may_filter && !facts->may_multiply &&
           !facts->has_data_names;
}

/* A node of an expression, with the types of its children. */
typedef struct lr_typed_node {
    const lr_expr *node;
    const lr_types *types;
    uint32_t offset; /* of the expression in the recipe */
} lr_typed_node;

static inline lr_span lr_expr_place(const lr_typed_node *typed, lr_span span)
{
    return (lr_span){ typed->offset + span.start, typed->offset + span.end };
}

/* expression_rules.c: checks the expressions of the current step. */
void lr_check_expressions(lr_advice *advice);

/* call_rules.c: checks a call of a function or a method against its declarations. */
void lr_check_call(lr_advice *advice, const lr_typed_node *call);

/* schema_rules.c: checks the row that the recipe ends with against the output schema. */
void lr_check_output(lr_advice *advice, const lr_lint_context *context);
