#include "api/handles.h"
#include "runtime/number/parse.h"
#include "stdlib/registry.h"

#include <inttypes.h>
#include <stdlib.h>

lariat_program *lariat_program_new(void)
{
    lariat_program *program = malloc(sizeof *program);
    if (!program)
        return NULL;
    *program = (lariat_program){
        .limits = lr_default_limits,
        .environment = { .limits = &program->limits },
        .options = { .registry = &lr_stdlib, .environment = &program->environment },
        .loading = { &program->options, .never_stops = true },
        .locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
        .message = "",
    };
    /* JavaScript needs a thread and a signal, so the host must ask for it. */
    program->limits.js_millis = 0;
    if (program->locale)
        return program;
    free(program);
    return NULL;
}

void lariat_program_free(lariat_program *program)
{
    if (!program)
        return;
    lr_loaded_release(&program->loaded);
    lr_diagnostics_release(&program->findings);
    lr_buffer_release(&program->report);
    lr_buffer_release(&program->stretches);
    lr_arena_release(&program->arena);
    freelocale(program->locale);
    free(program);
}

/* ---- Messages ---- */

/* Ends the report, with the fault unless it already shows an error. */
static lariat_status conclude(lariat_program *program, lr_status status, lr_fault *fault)
{
    const lariat_status result = lr_public_status(status, fault);
    if (status != LR_OK && (program->report.length == 0 || program->findings.error_count == 0))
        lr_buffer_string(&program->report, fault->message);
    lr_buffer_put(&program->report, '\0');
    program->message = program->report.failed ? "out of memory" : program->report.data;
    return result;
}

static lr_status begin_change(lariat_program *program, lr_fault *fault)
{
    lr_buffer_clear(&program->report);
    return program->loaded.plan ? lr_fail(fault, LR_USAGE, "the program is already loaded") : LR_OK;
}

const char *lariat_program_message(const lariat_program *program)
{
    return program->message;
}

const lariat_diagnostic *lariat_program_diagnostic(const lariat_program *program, size_t index)
{
    return program->diagnostics && index < program->findings.count ? &program->diagnostics[index]
                                                                   : NULL;
}

static lr_status publish_findings(lariat_program *program, const lr_source_file *source)
{
    lr_diagnostics *findings = &program->findings;
    lr_diagnostics_render(findings, source, false, &program->report);
    program->diagnostics = LR_NEW_ARRAY(&findings->arena, lariat_diagnostic, findings->count);
    if (!program->diagnostics)
        return LR_NOMEM;
    lr_position position = { 0 };
    for (size_t i = 0; i < findings->count; i++) {
        const lr_diagnostic *finding = &findings->items[i];
        lr_position_seek(&position, source->text, finding->symptom.span.start);
        program->diagnostics[i] = (lariat_diagnostic){
            .code = lr_codes[finding->code].name,
            .message = finding->message,
            .help = finding->help,
            .line = position.line,
            .column = position.column,
            .is_error = finding->severity == LR_SEVERITY_ERROR,
        };
    }
    return LR_OK;
}

/* ---- Options ---- */

/* Each of these keeps the value, which is already in the program's arena. */

static lr_status split_binding(const char *option, char *binding, const char **value,
                               lr_fault *fault)
{
    char *equals = strchr(binding, '=');
    if (!equals || equals == binding)
        return lr_fail(fault, LR_USAGE, "%s takes NAME=VALUE, not `%s`", option, binding);
    *equals = '\0';
    *value = equals + 1;
    return LR_OK;
}

static lr_status add_macro(lariat_program *program, char *binding, lr_fault *fault)
{
    lr_compile_options *options = &program->options;
    const char *value = NULL;
    LR_TRY(split_binding("define", binding, &value, fault));
    LR_TRY(LR_PUSH(&program->arena, program->macros,
                   (lr_macro){ lr_text_of(binding), lr_text_of(value) }));
    options->macros = program->macros.items;
    options->macro_count = program->macros.count;
    return LR_OK;
}

static lr_status add_resource(lariat_program *program, char *binding, lr_fault *fault)
{
    lr_environment *environment = &program->environment;
    const char *path = NULL;
    LR_TRY(split_binding("resource", binding, &path, fault));
    LR_TRY(LR_PUSH(&program->arena, program->resources, (lr_resource){ binding, path }));
    environment->resources = program->resources.items;
    environment->resource_count = program->resources.count;
    return LR_OK;
}

static lr_status add_host(lariat_program *program, const char *host)
{
    lr_environment *environment = &program->environment;
    LR_TRY(LR_PUSH(&program->arena, program->hosts, host));
    environment->allowed_hosts = program->hosts.items;
    environment->allowed_host_count = program->hosts.count;
    return LR_OK;
}

static lr_status set_stretches(lariat_program *program, const char *value, lr_fault *fault)
{
    if (strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return lr_fail(fault, LR_USAGE, "stretches takes true|false, not `%s`", value);
    program->environment.hosts_joins = strcmp(value, "true") == 0;
    return LR_OK;
}

static lr_status set_limit(lr_limits *limits, const char *option, const char *value,
                           lr_fault *fault)
{
#define AS_ENTRY(field, flag, initial, what) { flag, &limits->field },
    const struct {
        const char *flag;
        uint64_t *place;
    } entries[] = { LR_LIMITS(AS_ENTRY) };
    for (size_t i = 0; i < LR_COUNT(entries); i++)
        if (strcmp(entries[i].flag + strlen("--"), option) == 0)
            return lr_parse_setting(option, value, 1, entries[i].place, fault);
    return lr_fail(fault, LR_USAGE, "a program has no option `%s`", option);
}

static lr_status set_option(lariat_program *program, const char *option, const char *value,
                            lr_fault *fault)
{
    LR_TRY(begin_change(program, fault));
    char *kept = lr_arena_copy(&program->arena, lr_text_of(value));
    if (!kept)
        return LR_NOMEM;
    if (strcmp(option, "define") == 0)
        return add_macro(program, kept, fault);
    if (strcmp(option, "resource") == 0)
        return add_resource(program, kept, fault);
    if (strcmp(option, "allow-host") == 0)
        return add_host(program, kept);
    if (strcmp(option, "stretches") == 0)
        return set_stretches(program, kept, fault);
    if (strcmp(option, "schema") == 0)
        program->loading.schema = lr_text_of(kept);
    else if (strcmp(option, "stage") == 0)
        program->loading.stage = kept;
    else
        return set_limit(&program->limits, option, value, fault);
    return LR_OK;
}

lariat_status lariat_program_set(lariat_program *program, const char *option, const char *value)
{
    lr_fault fault = { 0 };
    return conclude(program, set_option(program, option, value, &fault), &fault);
}

/* ---- Loading ---- */

static lr_status require_single_ends(const lr_loaded *loaded, const char *name, lr_fault *fault)
{
    if (loaded->plan->sources.count > 1)
        return lr_fail(fault, LR_USAGE,
                       "%s has %" PRIu32
                       " sources, and a runner has one; set `stage` or `stretches`",
                       name, loaded->plan->sources.count);
    if (loaded->plan->sinks.count == 1)
        return LR_OK;
    return lr_fail(fault, LR_USAGE,
                   "%s has %" PRIu32 " outputs, and a runner has one; set `stage` or `stretches`",
                   name, loaded->plan->sinks.count);
}

static lr_status describe_stretches(lariat_program *program, lr_fault *fault)
{
    lr_buffer_clear(&program->stretches);
    LR_TRY(lr_describe_stretches(program->loaded.plan, &program->stretches, fault));
    lr_buffer_put(&program->stretches, '\0');
    return lr_buffer_status(&program->stretches);
}

static lr_status load(lariat_program *program, const lr_source_file *source, lr_fault *fault)
{
    LR_TRY(begin_change(program, fault));
    lr_diagnostics_release(&program->findings);
    program->findings = (lr_diagnostics){ 0 };

    lr_status status =
        lr_load(source, &program->loading, &program->findings, &program->loaded, fault);
    if (status == LR_OK)
        status = program->environment.hosts_joins
                     ? describe_stretches(program, fault)
                     : require_single_ends(&program->loaded, source->name, fault);
    if (publish_findings(program, source) != LR_OK)
        status = LR_NOMEM;
    if (status != LR_OK)
        lr_loaded_release(&program->loaded);
    return status;
}

lariat_status lariat_program_load(lariat_program *program, const char *name, const void *bytes,
                                  size_t size)
{
    const lr_source_file source = { name, { size > 0 ? bytes : "", size } };
    lr_fault fault = { 0 };
    const locale_t hosts = uselocale(program->locale);
    const lr_status status = load(program, &source, &fault);
    uselocale(hosts);
    return conclude(program, status, &fault);
}

bool lariat_program_reads_header(const lariat_program *program)
{
    return program->loaded.plan && lr_plan_input(program->loaded.plan)->header_count > 0;
}

bool lariat_program_has_operators(const lariat_program *program)
{
    return program->loaded.plan && program->loaded.plan->operators.count > 0;
}

const char *lariat_program_stretches(const lariat_program *program)
{
    return program->loaded.plan && program->environment.hosts_joins ? program->stretches.data
                                                                    : NULL;
}
