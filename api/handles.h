/* What is behind the opaque types of lariat.h. */
#pragma once

#include "api/lariat.h"
#include "api/stretch.h"
#include "compiler/load.h"
#include "runtime/engine/direct_run.h"

#include <locale.h>

struct lariat_program {
    lr_arena arena; /* for the options */
    LR_VECTOR(lr_macro) macros;
    LR_VECTOR(lr_resource) resources;
    LR_VECTOR(const char *) hosts;
    lr_limits limits;
    lr_environment environment; /* `hosts_joins` stands for the option `stretches` */
    lr_compile_options options;
    lr_load_options loading;
    locale_t locale; /* "C", which stands in for the host's while lariat is at work */

    lr_diagnostics findings;
    lariat_diagnostic *diagnostics; /* one for each finding, or NULL */
    lr_buffer report;
    const char *message;

    lr_loaded loaded;    /* without a plan until it is loaded */
    lr_buffer stretches; /* their description, with a NUL after it */
};

struct lariat_runner {
    const lariat_program *program;
    lr_stretch stretch; /* zero if it runs the whole program */
    const lr_plan *plan;
    lariat_row_receiver *on_rows;
    lariat_rejection_receiver *on_rejection;
    void *user;

    char *source;
    lr_read_options read_options;
    lr_output *outputs; /* for each of the plan's sinks */
    lr_arena arena;     /* for those, and for what they point to */

    /* The input at hand has a framer if it comes as bytes, and an origin if as records. */
    lr_framer *framer;
    lr_origin *origin;
    uint64_t next_record;
    lr_status input_status;
    atomic_bool is_stopped;

    lr_direct_run *run;
    lr_batch batch;
    lr_buffer positions;
    locale_t host_locale;
    lr_tally tally;
    lariat_counts counts;
    lr_fault fault;
};

/* LR_CANCELLED stands for an input that was stopped. Describes LR_NOMEM in the fault. */
lariat_status lr_public_status(lr_status status, lr_fault *fault);
