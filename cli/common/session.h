/* What `run`, `copy` and any other command that streams records share: options, and carrying a run
 * out to its exit status. Each function that gives one has already said what went wrong. */
#ifndef LR_CLI_COMMON_SESSION_H
#define LR_CLI_COMMON_SESSION_H

#include "cli/command.h"
#include "runtime/connectors/address.h"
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
    bool wants_profile;

    /* Optional: may refuse the run once its ends are open, before anything is read. */
    lr_status (*check)(const void *user, const lr_run_config *config, lr_fault *fault);
    const void *check_user;
} lr_session;

/* Fills in what those options say. The caller adds the inputs, outputs, transform and limits. */
lr_exit lr_session_init(lr_session *session, const lr_command_line *line);

/* `sinks` is as for lr_route_open. */
lr_exit lr_session_run(lr_session *session, lr_sink **sinks);

/* Reads a number above zero that may have a fraction, as lr_option_number does a whole one. */
bool lr_option_amount(const lr_command_line *line, const lr_option *option, double *out);

#endif
