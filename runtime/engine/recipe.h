/* A linked program as a transform with one output. */
#ifndef LR_ENGINE_RECIPE_H
#define LR_ENGINE_RECIPE_H

#include "runtime/engine/transform.h"

/* The program outlives the transform. Rows are fitted to the schema in `schema_json` or, if that is
 * empty, to the program's own. Gives LR_INVALID for a bad one. */
lr_status lr_recipe_transform_new(const lr_program *program, lr_text schema_json, bool is_profiled,
                                  lr_transform **out, lr_fault *fault);

/* What a program expects of its records, going by how it starts. */
lr_input_hint lr_program_hint(const lr_program *program);

typedef struct lr_column_sighting {
    uint32_t line;
    lr_text name;
    bool was_sought;
    bool was_found;
} lr_column_sighting;

/* What the threads that have finished saw, together. */
typedef struct lr_recipe_findings {
    const lr_program *program;
    lr_step_tally *steps;
    lr_column_sighting *columns;
    size_t column_count;
    uint32_t column_capacity;
} lr_recipe_findings;

/* NULL for another kind of transform. */
const lr_recipe_findings *lr_recipe_findings_of(const lr_transform *transform);

#endif
