/* A Data Fusion export to a pipeline of linked programs. */
#pragma once

#include "compiler/compile.h"
#include "compiler/fusion/stages.h"

/* What the pipeline is wanted for. Zero is to be run whole. */
typedef struct lr_import_scope {
    const char *stage; /* only this Wrangler stage is compiled, for lr_stage_graph_isolate */
    /* A source or sink that lariat cannot run is an error, even if replaceable. */
    bool needs_ends;
} lr_import_scope;

/* As lr_compile. Diagnostics point into the JSON. */
lr_status lr_import(const lr_source_file *source, const lr_compile_options *options,
                    lr_import_scope scope, lr_diagnostics *diagnostics, lr_stage_graph **out);
