/* From the bytes of a recipe, a `.lbc` file or a Data Fusion export to a plan. */
#pragma once

#include "compiler/compile.h"
#include "compiler/fusion/redirect.h"

/* The options for compiling, with all that they point to. A loader points into itself, so it stays
 * where it was initialised. It outlives what it loads. */
typedef struct lr_loader {
    lr_limits limits;
    lr_environment environment; /* a command that runs nothing sets `only_checking` */
    lr_compile_options options;
    lr_arena arena;
} lr_loader;

/* Zero is the default for all but the first, whose environment outlives what is loaded. */
typedef struct lr_load_options {
    const lr_compile_options *compile;
    lr_text schema; /* JSON that rows are fitted to, in place of the program's or the sinks' own */
    lr_settings read_settings; /* if there are any, they are stored in place of the program's own */

    /* For exports. */
    const char *stage; /* run only this Wrangler stage */
    bool keeps_source; /* and read its input in the format of the source that feeds it */
    lr_redirection redirection;
    bool never_stops; /* a stage with `fail-pipeline` only rejects */
    bool needs_ends;  /* a source or sink that lariat cannot run is an error, even if replaceable */
    bool uses_ends;   /* those that are not replaced will be opened, so report their faults too */
    lr_control control;
} lr_load_options;

/* It keeps nothing of the source or the options. */
typedef struct lr_loaded {
    lr_plan *plan;

    /* What a `.lbc` file stores. One of the two is NULL, and the plan points into the other. */
    lr_program *program;
    lr_stage_graph *stages;
} lr_loaded;

/* Prints nothing. A failure leaves `out` empty and sets the fault, unless it is LR_NOMEM: to the
 * first error of the diagnostics if it added any, and otherwise to a cause that has no place in
 * the source. Warnings may be added either way. LR_USAGE blames the options. */
lr_status lr_load(const lr_source_file *source, const lr_load_options *options,
                  lr_diagnostics *diagnostics, lr_loaded *out, lr_fault *fault);
void lr_loaded_release(lr_loaded *loaded);

/* Whether it has several steps. Its plan then only shows them, and lr_loaded_run_steps runs it. */
bool lr_loaded_has_steps(const lr_loaded *loaded, const lr_load_options *options);

/* Takes the options that it was loaded with, and may be called once. */
struct lr_workflow_host;
lr_status lr_loaded_run_steps(const lr_loaded *loaded, const lr_load_options *options,
                              const struct lr_workflow_host *host, lr_fault *fault);

/* Writes its `.lbc` file. */
lr_status lr_loaded_write(const lr_loaded *loaded, lr_buffer *out, lr_fault *fault);
