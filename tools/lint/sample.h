/* The columns that some real records have: as they arrive, and after each line of a recipe that
 * leaves the names of its columns to the data. */
#ifndef LR_TOOLS_LINT_SAMPLE_H
#define LR_TOOLS_LINT_SAMPLE_H

#include "compiler/compile.h"

typedef struct lr_seen_column {
    lr_text name;
    lr_types types;
} lr_seen_column;

/* In the order in which they were first seen. */
typedef struct lr_census {
    lr_seen_column *columns;
    size_t count;
    uint32_t capacity;
} lr_census;

typedef struct lr_sample lr_sample;

/* Only the lines before the first that has an error, an unfilled macro, an unbound resource or a
 * need of the network are ever run. NULL when memory runs out. */
lr_sample *lr_sample_new(const lr_source_file *source, const lr_compile_options *options);
void lr_sample_free(lr_sample *sample);

/* Those lines, to tell what kind of records they want. */
const lr_program *lr_sample_program(const lr_sample *sample);

/* All records come in one context, and lr_sample_finish is called before that is freed. */
lr_status lr_sample_add(lr_sample *sample, lr_context *cx, const lr_row *record);
void lr_sample_finish(lr_sample *sample);

/* NULL if the sample is, or if no row was seen there. */
const lr_census *lr_sample_input(const lr_sample *sample);
const lr_census *lr_sample_after(const lr_sample *sample, int32_t step);

#endif
