/* The parts of lr_import. They report every fault that they find and go on. Running out of memory
 * is remembered in the diagnostics. */
#pragma once

#include "compiler/fusion/export.h"
#include "compiler/fusion/import.h"

/* One stage on its way from the export to the pipeline. */
typedef struct lr_importer {
    const lr_compile_options *options;
    lr_import_scope scope;
    lr_diagnostics *diagnostics;
    lr_stage_graph *pipeline;
    const lr_export_stage *from;
    lr_stage *to;
} lr_importer;

/* A text that lasts as long as the pipeline. */
lr_text lr_import_text(const lr_importer *im, const char *format, ...) LR_PRINTF(2, 3);

/* Reports why the stage cannot run. A source or a sink may yet be replaced, so for those the first
 * reason is only kept, for a run that uses them. */
void lr_import_refuse(const lr_importer *im, lr_diagnostic_code code, const char *property,
                      lr_text reason);

/* A property with its macros filled. One that has an unfilled macro is refused, and empty. */
lr_text lr_import_property(const lr_importer *im, const char *property);

/* What -D gives for a name, or else empty. */
lr_text lr_import_argument(const lr_importer *im, const char *name);

/* Fills in what the export's properties say, and checks the schema. */
void lr_import_settings(const lr_importer *im);

/* The stage's `outputSchema` if that is a schema, or else empty. */
lr_text lr_import_output_schema(const lr_importer *im);

void lr_import_wrangler(const lr_importer *im);
void lr_import_endpoint(const lr_importer *im);
