/* Running a plan for `lariat run`, or each flow of a pipeline that has several steps. Each function
 * has already said what went wrong when it gives an exit status. */
#pragma once

#include "cli/common/session.h"
#include "compiler/load.h"

/* A sink without an address gets `fallback`. */
lr_exit lr_run_plan(lr_session *session, lr_loader *loader, const lr_plan *plan,
                    const char *fallback);

/* The options are those that the pipeline was loaded with. */
lr_exit lr_run_steps(const lr_session *session, lr_loader *loader, const lr_loaded *loaded,
                     const lr_load_options *options);
