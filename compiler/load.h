/* From the bytes of a recipe, a `.lbc` file or a Data Fusion export to something that runs. */
#ifndef LR_COMPILER_LOAD_H
#define LR_COMPILER_LOAD_H

#include "compiler/compile.h"
#include "compiler/fusion/redirect.h"
#include "runtime/engine/transform.h"

/* Zero is the default for all but the first, whose environment outlives what is loaded. */
typedef struct lr_load_options {
    const lr_compile_options *compile;
    lr_text schema; /* JSON that rows are fitted to, in place of the program's or the sinks' own */
    bool is_profiled;

    /* For pipelines. */
    const char *stage; /* run only this Wrangler stage */
    lr_redirection redirection;
    bool never_stops; /* a stage with `fail-pipeline` only rejects */
    bool needs_ends;  /* a source or sink that lariat cannot run is an error, not an obstacle */
} lr_load_options;

/* It keeps nothing of the source or the options. */
typedef struct lr_loaded {
    lr_transform *transform;
    lr_program *program; /* one of these two is NULL */
    lr_stage_graph *pipeline;
    lr_pipeline_end source;         /* of a pipeline */
    const lr_pipeline_end *outputs; /* of a pipeline: one for each of the transform's */
} lr_loaded;

/* Prints nothing. A failure leaves `out` empty and sets the fault, unless it is LR_NOMEM: to the
 * first error of the diagnostics if it added any, and otherwise to a cause that has no place in
 * the source. Warnings may be added either way. LR_USAGE blames the options. */
lr_status lr_load(const lr_source_file *source, const lr_load_options *options,
                  lr_diagnostics *diagnostics, lr_loaded *out, lr_fault *fault);

void lr_loaded_release(lr_loaded *loaded);

/* Its `.lbc` file. */
lr_status lr_loaded_write(const lr_loaded *loaded, lr_buffer *out, lr_fault *fault);

#endif
