#include "cli/common/session.h"

#include <math.h>
#include <stdlib.h>

#define AS_OPTION(tag, name, value, doc) { "--" name, 0, value, doc },
const lr_option lr_input_options[] = { LR_READ_OPTIONS(AS_OPTION){ NULL } };

enum { TO, ESCAPE_FORMULAS, ROLL_AFTER };
const lr_option lr_format_options[] = {
    [TO] = { "--to", 0, LR_OUTPUT_FORMAT_CHOICES,
             "How to write rows (default: as the extension implies, or jsonl)" },
    [ESCAPE_FORMULAS] = { "--escape-formulas", 0, NULL,
                          "In CSV, put ' before text that a spreadsheet would run" },
    [ROLL_AFTER] = { "--roll-after", 0, "SECONDS",
                     "Close a queue's rolling file or object once it is that old" },
    { NULL },
};

enum { ERRORS, ON_ERROR, MAX_REJECTED, WORKERS, LIMIT, UNTIL_IDLE, STATS, METRICS, SUMMARY };
const lr_option lr_running_options[] = {
    [ERRORS] = { "--errors", 0, "OUTPUT", "Where rejected records go (default: standard error)" },
    [ON_ERROR] = { "--on-error", 0, "reject|stop", "Go on after a bad record (default), or stop" },
    [MAX_REJECTED] = { "--max-rejected", 0, "N|P%",
                       "Fail, and replace no output file, if more records are rejected" },
    [WORKERS] = { "--workers", 0, "N|auto", "Use at most N threads (default: as the load needs)" },
    [LIMIT] = { "--limit", 0, "N", "Stop after N rows" },
    [UNTIL_IDLE] = { "--until-idle", 0, "SECONDS", "Stop once a queue has been quiet that long" },
    [STATS] = { "--stats", 0, "FILE", "Write the counts there as JSON, on exit" },
    [METRICS] = { "--metrics", 0, "HOST:PORT", "Serve /metrics, /healthz and /readyz there" },
    [SUMMARY] = { "--summary", 0, NULL, "Print the summary even when not on a terminal" },
    { NULL },
};

bool lr_option_amount(const lr_command_line *line, const lr_option *option, double *out)
{
    const char *text = lr_option_value(line, option);
    if (!text)
        return true;
    char *end = NULL;
    *out = strtod(text, &end);
    if (*end == '\0' && *out > 0 && isfinite(*out))
        return true;
    (void)lr_usage_error(line, "%s needs a number above 0, not `%s`", option->flag, text);
    return false;
}

static bool is_given_as(const lr_command_line *line, const lr_option *option, const char *value)
{
    const char *given = lr_option_value(line, option);
    return given && strcmp(given, value) == 0;
}

bool lr_take_read_options(const lr_command_line *line, lr_read_options *read_options)
{
    for (size_t i = 0; i < line->option_count; i++) {
        const lr_given_option *given = &line->options[i];
        for (lr_read_option option = 0; option < LR_READ_OPTION_COUNT; option++) {
            lr_fault fault;
            if (given->option != &lr_input_options[option] || option == LR_READ_SKIP_LINES ||
                lr_read_option_set(read_options, lr_read_option_names[option], given->value,
                                   &fault) == LR_OK)
                continue;
            (void)lr_usage_error(line, "%s", fault.message);
            return false;
        }
    }
    /* On the command line, this number may have a suffix like any other. */
    const lr_option *skip_lines = &lr_input_options[LR_READ_SKIP_LINES];
    if (lr_option_value(line, skip_lines)) {
        read_options->is_start_known = true;
        read_options->given |= 1U << LR_READ_SKIP_LINES;
    }
    return lr_option_number(line, skip_lines, 0, &read_options->skip_lines);
}

static bool take_max_rejected(const lr_command_line *line, lr_max_rejected *out)
{
    const lr_option *option = &lr_running_options[MAX_REJECTED];
    const char *text = lr_option_value(line, option);
    lr_fault fault;
    if (!text || lr_max_rejected_parse(option->flag, text, out, &fault) == LR_OK)
        return true;
    (void)lr_usage_error(line, "%s", fault.message);
    return false;
}

static bool take_plan(const lr_command_line *line, lr_run_config *config)
{
    uint64_t workers = 0;
    if (!is_given_as(line, &lr_running_options[WORKERS], "auto") &&
        !lr_option_number(line, &lr_running_options[WORKERS], 1, &workers))
        return false;
    config->max_workers = workers < UINT32_MAX ? (uint32_t)workers : UINT32_MAX;
    config->stops_on_error = is_given_as(line, &lr_running_options[ON_ERROR], "stop");
    return take_max_rejected(line, &config->max_rejected) &&
           lr_option_number(line, &lr_running_options[LIMIT], 1, &config->max_rows) &&
           lr_option_amount(line, &lr_running_options[UNTIL_IDLE], &config->idle_seconds);
}

lr_exit lr_session_init(lr_session *session, const lr_command_line *line)
{
    const char *format = lr_option_value(line, &lr_format_options[TO]);
    *session = (lr_session){
        .route.errors = lr_option_value(line, &lr_running_options[ERRORS]),
        .route.sink.format = format ? lr_output_format_named(format) : NULL,
        .route.sink.writer.escapes_formulas =
            lr_option_value(line, &lr_format_options[ESCAPE_FORMULAS]) != NULL,
        .stats_path = lr_option_value(line, &lr_running_options[STATS]),
        .metrics_address = lr_option_value(line, &lr_running_options[METRICS]),
        .exporter.program = line->operand_count > 0 ? line->operands[0] : line->command->name,
        .never_stops = is_given_as(line, &lr_running_options[ON_ERROR], "reject"),
        .wants_summary = lr_option_value(line, &lr_running_options[SUMMARY]) != NULL,
    };
    lr_read_options *read_options = &session->route.source.read_options;
    if (!lr_take_read_options(line, read_options) || !take_plan(line, &session->config) ||
        !lr_option_amount(line, &lr_format_options[ROLL_AFTER], &session->route.sink.roll_seconds))
        return LR_EXIT_USAGE;
    session->route.sink.max_threads = session->config.max_workers;
    return LR_EXIT_DONE;
}
