/* What `run`, `copy` and any other command that streams records share: options, and carrying a run
 * out to its exit status. Each function that gives one has already said what went wrong. */
#pragma once

#include "cli/command.h"
#include "runtime/connectors/route.h"
#include "server/exporter.h"

/* --from and the like; --to and the like; --errors, --workers and the like. A command lists those
 * that it wants. */
extern const lr_option lr_input_options[];
extern const lr_option lr_format_options[];
extern const lr_option lr_running_options[];

typedef struct lr_session {
    lr_route route;
    lr_run_config config;
    const char *stats_path;
    const char *metrics_address;
    lr_exporter exporter;
    bool never_stops; /* --on-error reject was given, and is not just the default */
    bool wants_summary;

    /* Optional: a recipe that is checked against the output's table before anything is read. */
    const lr_program *table_writer;

    /* Optional: the run is one flow of several, and lr_session_finish reports on them all. */
    struct lr_flow *flow;
    lr_counters counters; /* these two are the flow's, once it has run */
    lr_ending ending;
} lr_session;

/* Sets the options of lr_input_options that were given. On a bad one, says so and gives false. */
bool lr_take_read_options(const lr_command_line *line, lr_read_options *read_options);

/* Fills in what those options say. The caller adds the inputs, outputs, plan and limits. */
lr_exit lr_session_init(lr_session *session, const lr_command_line *line);

/* The arena must last until this returns. */
lr_exit lr_session_run(lr_session *session, lr_arena *arena);

/* After the last flow: writes --stats and the summary's totals, and gives the status to exit with.
 */
lr_exit lr_session_finish(const lr_session *session, const lr_counters *total, lr_exit status);

/* Prints a connector's or an action's notice. */
void lr_print_notice(void *user, const char *message);

/* Reads a number above zero that may have a fraction, as lr_option_number does a whole one. */
bool lr_option_amount(const lr_command_line *line, const lr_option *option, double *out);
