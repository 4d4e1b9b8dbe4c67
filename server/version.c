#include "server/version.h"

#include <stdlib.h>

/* ---- Idle runs ---- */

lr_direct_run *lr_version_take_run(lr_version *program)
{
    pthread_mutex_lock(&program->lock);
    lr_direct_run *run = program->idle_count > 0 ? program->idle_runs[--program->idle_count] : NULL;
    pthread_mutex_unlock(&program->lock);
    return run ? run
               : lr_direct_run_new(program->loaded.plan, &program->loader->limits,
                                   (lr_tracing){ 0 });
}

void lr_version_give_back_run(lr_version *program, lr_direct_run *run)
{
    pthread_mutex_lock(&program->lock);
    const bool is_kept = program->idle_count < LR_MAX_IDLE_RUNS;
    if (is_kept)
        program->idle_runs[program->idle_count++] = run;
    pthread_mutex_unlock(&program->lock);
    if (!is_kept)
        lr_direct_run_free(run);
}

/* ---- Loading ---- */

static lr_status add_macros(lr_arena *arena, const json_t *defines, lr_compile_options *options,
                            lr_fault *fault)
{
    lr_macro *macros =
        LR_NEW_ARRAY(arena, lr_macro, options->macro_count + json_array_size(defines));
    if (!macros)
        return LR_NOMEM;
    memcpy(macros, options->macros, options->macro_count * sizeof *macros);
    options->macros = macros;
    for (size_t i = 0; i < json_array_size(defines); i++) {
        const char *define = json_string_value(json_array_get(defines, i));
        const char *sign = define ? strchr(define, '=') : NULL;
        if (!sign || sign == define)
            return lr_fail(fault, LR_USAGE, "`define` takes NAME=VALUE");
        macros[options->macro_count++] =
            (lr_macro){ { define, (size_t)(sign - define) }, lr_text_of(sign + 1) };
    }
    return LR_OK;
}

static lr_status load(const lr_loader *loader, const lr_upload *upload, lr_load_options options,
                      lr_diagnostics *diagnostics, lr_loaded *out, lr_fault *fault)
{
    lr_arena scratch = { 0 };
    lr_compile_options compile = loader->options;
    options.compile = &compile;
    lr_status status = add_macros(&scratch, upload->defines, &compile, fault);
    if (status == LR_OK)
        status = lr_load(&upload->source, &options, diagnostics, out, fault);
    lr_arena_release(&scratch);
    return status;
}

static lr_status load_afresh(lr_version *program, const lr_upload *upload, lr_load_options options,
                             lr_diagnostics *diagnostics, lr_fault *fault)
{
    lr_diagnostics_release(diagnostics);
    return load(program->loader, upload, options, diagnostics, &program->loaded, fault);
}

/* An export that cannot serve requests may still serve a pipeline: its sinks may get different
 * rows, or it may need its conditions or its actions. */
static lr_status load_for_some_use(lr_version *program, const lr_upload *upload,
                                   lr_diagnostics *diagnostics, lr_fault *fault)
{
    const lr_load_options for_requests = { .redirection.has_one_output = true };
    lr_status status = load_afresh(program, upload, for_requests, diagnostics, fault);
    if (status == LR_USAGE)
        status = load_afresh(program, upload, (lr_load_options){ 0 }, diagnostics, fault);
    const lr_text bytes = upload->source.text;
    if (status != LR_INVALID || !(lr_is_export(bytes) || lr_is_stage_graph_file(bytes)))
        return status;
    program->is_only_for_pipelines = true;
    program->request_refusal = *fault;
    for (lr_control control = LR_CONTROL_CONDITIONS;
         status == LR_INVALID && control <= LR_CONTROL_ALL; control++)
        status = load_afresh(program, upload, (lr_load_options){ .control = control }, diagnostics,
                             fault);
    return status;
}

static lr_status fill_version(lr_version *program, const lr_upload *upload,
                              lr_diagnostics *diagnostics, lr_fault *fault)
{
    const lr_loaded *loaded = &program->loaded;
    LR_TRY(load_for_some_use(program, upload, diagnostics, fault));
    program->kind = lr_is_program_file(upload->source.text) ? "lbc"
                    : loaded->stages                        ? "export"
                                                            : "recipe";
    if (!loaded->stages)
        return LR_OK;
    program->defines = json_deep_copy(upload->defines);
    lr_buffer_text(&program->export, upload->source.text);
    return program->defines ? lr_buffer_status(&program->export) : LR_NOMEM;
}

static void free_version(lr_version *program)
{
    for (size_t i = 0; i < program->idle_count; i++)
        lr_direct_run_free(program->idle_runs[i]);
    lr_loaded_release(&program->loaded);
    lr_buffer_release(&program->export);
    json_decref(program->defines);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

lr_status lr_version_new(const lr_loader *loader, const lr_upload *upload,
                         lr_diagnostics *diagnostics, lr_version **out, lr_fault *fault)
{
    *out = NULL;
    lr_version *program = malloc(sizeof *program);
    if (!program)
        return LR_NOMEM;
    *program = (lr_version){ .references = 1, .loader = loader, .lock = PTHREAD_MUTEX_INITIALIZER };
    const lr_status status = fill_version(program, upload, diagnostics, fault);
    if (status == LR_OK)
        *out = program;
    else
        free_version(program);
    return status;
}

lr_status lr_version_reload(const lr_version *program, lr_load_options options, lr_loaded *out,
                            lr_fault *fault)
{
    const lr_upload upload = { { "the export", lr_buffer_view(&program->export) },
                               program->defines };
    lr_diagnostics ignored = { 0 };
    const lr_status status = load(program->loader, &upload, options, &ignored, out, fault);
    lr_diagnostics_release(&ignored);
    return status;
}

lr_version *lr_version_hold(lr_version *program)
{
    if (program)
        program->references++;
    return program;
}

void lr_version_drop(lr_version *program)
{
    if (program && --program->references == 0)
        free_version(program);
}
