/* Finds what is wrong with a recipe, without running it on its real input. */
#ifndef LR_TOOLS_LINT_LINT_H
#define LR_TOOLS_LINT_LINT_H

#include "compiler/compile.h"
#include "runtime/data/schema/schema.h"

typedef struct lr_code_set {
    bool has[LR_CODE_COUNT];
} lr_code_set;

/* Adds the codes in a list such as `L0204, L04`, where a code's start stands for all that begin
 * so. Gives the first word that is neither, or a text whose data is NULL. */
lr_text lr_code_set_add(lr_code_set *set, lr_text list);

/* What is known of a recipe's surroundings. Each may be NULL. */
typedef struct lr_lint_context {
    const lr_schema *input;
    const struct lr_sample *sample; /* counts only if there is no input schema */
    const lr_schema *output;
    bool output_selects; /* the schema is meant to leave out columns of the input */
    bool never_guesses;  /* a type that is only likely counts as unknown */
} lr_lint_context;

/* Adds every finding that no comment ignores, in the order of the source. Macros may be unfilled.
 * Gives LR_OK or LR_NOMEM. */
lr_status lr_lint(const lr_source_file *source, const lr_compile_options *options,
                  const lr_lint_context *setting, lr_diagnostics *findings);

/* Takes out the findings that have one of the codes. */
void lr_findings_remove(lr_diagnostics *findings, const lr_code_set *codes);

/* Writes the text with the safe edits of sorted findings made. Gives their number. */
size_t lr_findings_fix(const lr_diagnostics *findings, lr_text text, lr_buffer *out);

#endif
