/* Opening all the sources and sinks of a run. */
#pragma once

#include "runtime/connectors/address.h"
#include "runtime/engine/scheduler.h"

typedef struct lr_route_input {
    const char *const *addresses;
    size_t count;
} lr_route_input;

typedef struct lr_route {
    lr_connector_environment environment; /* for every source and sink */
    const char *const *inputs;            /* of the plan's first source */
    size_t input_count;
    lr_route_input *later_inputs; /* optional: for each further source, in place of its address */
    const char *const *outputs;   /* one for each of the plan's sinks */
    const char *errors;           /* NULL for standard error */
    bool appends_errors;          /* to those of an earlier flow, in the way that a queue's are */
    bool keeps_columns;           /* the plan only copies, so a table's columns keep their order */
    const char *also_written;     /* optional: a file that the caller writes, such as --stats */
    const char *checkpoint;       /* optional: the folder for windows on a queue, and for cursors */
    lr_source_options source;     /* the hint and the limits come from the configuration */
    lr_sink_options sink;         /* and so do the schemas and the limits here */

    /* Optional: each is taken over in place of the first source or the first sink. */
    lr_source *opened_source;
    lr_sink *opened_sink;
} lr_route;

/* Fills in the outputs, and the input unless the route has one, from the addresses in the plan.
 * A sink without an address gets `fallback`. */
lr_status lr_route_follow_plan(lr_route *route, lr_arena *arena, const lr_plan *plan,
                               const char *fallback);

/* What one of the plan's sources reads. No address stands for standard input. */
lr_route_input lr_route_input_of(const lr_route *route, const lr_plan *plan, uint32_t source);

bool lr_route_reads_queue(const lr_route *route, const lr_plan *plan);

/* Gives LR_USAGE if a source of the plan cannot be given the queue at that address. */
lr_status lr_check_queue_reader(const lr_node *source, const char *address, lr_fault *fault);

/* Fills in the sources and sinks of a configuration that has its plan and limits, or leaves none
 * open. Writing over an input, or twice to one file or object, gives LR_USAGE. */
lr_status lr_route_open(const lr_route *route, lr_arena *arena, lr_run_config *config,
                        lr_fault *fault);
