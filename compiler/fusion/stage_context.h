/* What a pipeline export says about the surroundings of its Wrangler stages. */
#ifndef LR_COMPILER_FUSION_STAGE_CONTEXT_H
#define LR_COMPILER_FUSION_STAGE_CONTEXT_H

#include "compiler/fusion/export.h"
#include "tools/lint/lint.h"

typedef struct lr_stage_context {
    lr_export_text directives;
    lr_lint_context setting;
    bool is_first; /* no Wrangler stage feeds it directly */
    bool is_last;  /* it feeds none */
} lr_stage_context;

/* A schema that is missing, a macro or unreadable is left unknown. Gives LR_OK or LR_NOMEM. */
lr_status lr_stage_context_of(lr_arena *arena, const lr_export *export, uint32_t stage,
                              lr_stage_context *out);

/* Checks all of a Wrangler stage but its directives: its precondition and schema, and that the
 * sinks it feeds can take its rows. The findings point into the file. */
lr_status lr_lint_stage(lr_arena *arena, const lr_export *export, uint32_t stage,
                        const lr_compile_options *options, lr_diagnostics *findings);

#endif
