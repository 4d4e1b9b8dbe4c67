#include "server/version.h"

#include <stdlib.h>

enum { MAX_IDLE_CACHED_RUNS = 16 };

/* ---- Rigs ---- */

static void free_cached_run(lr_cached_run *cached_run)
{
    lr_worker_free(cached_run->worker);
    lr_batch_release(&cached_run->batch);
    lr_outcome_release(&cached_run->outcome);
    lr_error_encoder_release(&cached_run->error_encoder);
    lr_packed_release(&cached_run->errors);
    free(cached_run);
}

static lr_cached_run *take_idle_cached_run(lr_version *program)
{
    pthread_mutex_lock(&program->lock);
    lr_cached_run *cached_run = program->idle_cached_runs;
    if (cached_run) {
        program->idle_cached_runs = cached_run->next;
        program->idle_count--;
    }
    pthread_mutex_unlock(&program->lock);
    return cached_run;
}

lr_status lr_cached_run_take(lr_version *program, lr_cached_run **out, lr_fault *fault)
{
    *out = take_idle_cached_run(program);
    if (*out)
        return LR_OK;
    lr_cached_run *cached_run = calloc(1, sizeof *cached_run);
    if (!cached_run)
        return LR_NOMEM;
    cached_run->error_encoder.output.encoder = &lr_jsonl_encoder;
    const lr_status status = lr_worker_new(program->loaded.transform, &program->loader->limits,
                                           &cached_run->worker, fault);
    if (status == LR_OK)
        *out = cached_run;
    else
        free_cached_run(cached_run);
    return status;
}

void lr_cached_run_give_back(lr_version *program, lr_cached_run *cached_run)
{
    lr_batch_clear(&cached_run->batch);
    lr_packed_clear(&cached_run->errors);
    for (uint32_t i = 0; i < cached_run->outcome.output_count; i++)
        lr_packed_clear(&cached_run->outcome.outputs[i]);
    pthread_mutex_lock(&program->lock);
    const bool is_kept = program->idle_count < MAX_IDLE_CACHED_RUNS;
    if (is_kept) {
        cached_run->next = program->idle_cached_runs;
        program->idle_cached_runs = cached_run;
        program->idle_count++;
    }
    pthread_mutex_unlock(&program->lock);
    if (!is_kept)
        free_cached_run(cached_run);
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

static lr_status load(const lr_loader *loader, const lr_upload *upload, lr_redirection redirection,
                      lr_diagnostics *diagnostics, lr_loaded *out, lr_fault *fault)
{
    lr_arena scratch = { 0 };
    lr_compile_options compile = loader->options;
    const lr_load_options options = { .compile = &compile, .redirection = redirection };
    lr_status status = add_macros(&scratch, upload->defines, &compile, fault);
    if (status == LR_OK)
        status = lr_load(&upload->source, &options, diagnostics, out, fault);
    lr_arena_release(&scratch);
    return status;
}

static lr_status fill_version(lr_version *program, const lr_upload *upload,
                              lr_diagnostics *diagnostics, lr_fault *fault)
{
    lr_loaded *loaded = &program->loaded;
    lr_status status = load(program->loader, upload, (lr_redirection){ .has_one_output = true },
                            diagnostics, loaded, fault);
    /* Sinks that get different rows cannot become one, but may still serve a pipeline. */
    if (status == LR_USAGE) {
        lr_diagnostics_release(diagnostics);
        *diagnostics = (lr_diagnostics){ 0 };
        status = load(program->loader, upload, (lr_redirection){ 0 }, diagnostics, loaded, fault);
    }
    LR_TRY(status);
    program->kind = lr_is_program_file(upload->source.text) ? "lbc"
                    : loaded->pipeline                      ? "export"
                                                            : "recipe";
    if (!loaded->pipeline)
        return LR_OK;
    program->defines = json_deep_copy(upload->defines);
    lr_buffer_text(&program->export, upload->source.text);
    return program->defines ? lr_buffer_status(&program->export) : LR_NOMEM;
}

static void free_version(lr_version *program)
{
    while (program->idle_cached_runs)
        free_cached_run(take_idle_cached_run(program));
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

lr_status lr_version_reload(const lr_version *program, const char *output, lr_loaded *out,
                            lr_fault *fault)
{
    const lr_upload upload = { { "the export", lr_buffer_view(&program->export) },
                               program->defines };
    lr_diagnostics ignored = { 0 };
    const lr_status status =
        load(program->loader, &upload, (lr_redirection){ &output, output ? 1 : 0 }, &ignored, out,
             fault);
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
