/* What the command line says of a recipe's input and output. Each function that gives an exit
 * status has already said what went wrong. */
#pragma once

#include "cli/common/load.h"
#include "compiler/fusion/stage_context.h"
#include "tools/lint/inspection.h"
#include "tools/lint/sample.h"

/* --input-schema and --sample. A command that lists these also lists lr_input_options. */
extern const lr_option lr_lint_input_options[];

typedef struct lr_lint_inputs {
    lr_loader loader;
    const lr_schema *input; /* each may be NULL */
    const lr_schema *output;
    const char *sample_path;
    lr_read_options read_options;
} lr_lint_inputs;

/* The loader needs releasing whatever this gives. `output_path` may be NULL. */
lr_exit lr_lint_inputs_init(lr_lint_inputs *inputs, const lr_command_line *line,
                            const char *output_path);

/* Gives the context of a recipe: what the options say, and otherwise what its stage does. The stage
 * is NULL for a recipe on its own. The caller frees `*sample` whatever this gives. */
lr_exit lr_lint_inputs_apply(const lr_lint_inputs *inputs, const lr_source_file *recipe,
                             const lr_stage_context *stage, lr_lint_context *out,
                             lr_sample **sample);

/* `explain --lineage`. */
lr_exit lr_explain_lineage(const lr_command_line *line, bool as_graphviz);
