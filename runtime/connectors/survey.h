/* Looking at the files of an input before the run reads them, for the outputs that must choose
 * their columns first. Each file is opened once more, and read as far as its header. A sheet has no
 * types in its header, so if types are wanted it is read to its end. Pipes and queues are left
 * alone. */
#pragma once

#include "runtime/connectors/connector.h"
#include "runtime/engine/plan.h"

/* The addresses of one source, and the options with which it was opened. */
typedef struct lr_source_request {
    const char *const *addresses;
    size_t count;
    lr_source_options options;
} lr_source_request;

/* A record that fits the rows of all the files, in the arena; or NULL, unless they are all typed.
 */
lr_status lr_survey_types(const lr_source_request *request, lr_arena *arena, const lr_schema **out,
                          lr_fault *fault);

/* Tells the outputs, one for each of the plan's sinks, what the run would learn too late: the
 * columns of later files, and if `needs_types` the types in a sheet. A file that cannot be read is
 * left for the run to report. */
lr_status lr_survey_for_outputs(const lr_source_request *request, const lr_output *outputs,
                                bool needs_types);
