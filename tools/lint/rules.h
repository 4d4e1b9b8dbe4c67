/* The checks that know particular directives, functions and surroundings. */
#ifndef LR_TOOLS_LINT_RULES_H
#define LR_TOOLS_LINT_RULES_H

#include "grammar/expression/tree.h"
#include "tools/lint/flow.h"

/* ---- directive_rules.c: for the current line, once it has read its arguments ---- */

void lr_check_directive(lr_flow *flow);

/* The types that the line writes to a parameter's column, which had `before`. */
lr_types lr_written_types(lr_flow *flow, size_t param, lr_types before);

/* Whether the line gives the name a meaning of its own, and looks for no such column. */
bool lr_is_pseudo_column(const lr_flow *flow, lr_text name);

/* Whether the line makes this of the columns that its directive may derive. */
bool lr_does_derive(const lr_flow *flow, const lr_derived *derived);

/* ---- pattern_rules.c ---- */

/* A text of the recipe, and where it is without its quotes. */
typedef struct lr_quotation {
    lr_text text;
    lr_span span;
} lr_quotation;

lr_quotation lr_quote_argument(const lr_flow *flow, size_t param);

/* Where a part of the text is; all of it, if it is not spelt as it reads. */
lr_span lr_quoted_span(const lr_flow *flow, lr_quotation quotation, size_t at, size_t length);

/* Advises replacing a part of the text. */
void lr_advise_part(lr_flow *flow, lr_diagnostic *finding, lr_quotation quotation, size_t at,
                    size_t length, lr_edit edit);

void lr_check_separator(lr_flow *flow, lr_quotation separator);
void lr_check_regex(lr_flow *flow, lr_quotation regex);
void lr_check_sed(lr_flow *flow, lr_quotation script);
void lr_check_backslashes(lr_flow *flow, lr_quotation text);

/* ---- date_rules.c: each for a line whose second argument is its pattern ---- */

void lr_check_lenient_parse(lr_flow *flow);
void lr_check_strict_parse(lr_flow *flow);
void lr_check_date_format(lr_flow *flow);

/* ---- expression_rules.c, call_rules.c ---- */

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

void lr_check_node(lr_flow *flow, const lr_typed_node *typed);

/* For a function or a method. Gives the types of its result. */
lr_types lr_check_call(lr_flow *flow, const lr_typed_node *call);

/* ---- schema_rules.c: at the end of the recipe ---- */

void lr_check_output(lr_flow *flow);

/* The field that a column of that name fills, or NULL. */
const lr_field *lr_field_for_column(const lr_schema *record, lr_text name);

/* ---- macro_rules.c ---- */

/* Finds what is wrong with the statements that hold unfilled macros, whatever those will be. */
lr_status lr_check_around_macros(const lr_recipe *recipe);

/* ---- findings.c ---- */

/* Obeys the comments `// lariat: ignore CODE`. */
void lr_obey_comments(lr_recipe *recipe);

#endif
