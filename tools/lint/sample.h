/* The columns that some real records have: as they arrive, and after each line of a recipe that
 * leaves the names of its columns to the data. */
#pragma once

#include "compiler/infer/analysis.h"
#include "compiler/plan.h"
#include "runtime/engine/source.h"

typedef struct lr_sample lr_sample;

/* Only the lines before the first that has an error, an unfilled macro, an unbound resource or a
 * need of the network are ever run. NULL when memory runs out. */
lr_sample *lr_sample_new(const lr_source_file *source, const lr_compile_options *options);
void lr_sample_free(lr_sample *sample);

/* How those lines want their records to be read. */
lr_input_hint lr_sample_hint(const lr_sample *sample);

/* Runs them on the first records of a source. Gives LR_IO if it has no record that can be read. */
lr_status lr_sample_read(lr_sample *sample, lr_source *source, const char *name, lr_fault *fault);

/* The columns after that many steps. NULL if the sample is, or if no row was seen there. */
const lr_seen_columns *lr_sample_columns(const lr_sample *sample, uint32_t steps_run);
