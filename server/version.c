#include "server/version.h"

#include <stdlib.h>

enum { MOST_IDLE_RIGS = 16 };

/* ---- Rigs ---- */

static void free_rig(lr_rig *rig)
{
    lr_worker_free(rig->worker);
    lr_batch_release(&rig->batch);
    lr_outcome_release(&rig->outcome);
    lr_error_packer_release(&rig->error_packer);
    lr_packed_release(&rig->errors);
    free(rig);
}

static lr_rig *take_idle_rig(lr_release *release)
{
    pthread_mutex_lock(&release->lock);
    lr_rig *rig = release->idle_rigs;
    if (rig) {
        release->idle_rigs = rig->next;
        release->idle_count--;
    }
    pthread_mutex_unlock(&release->lock);
    return rig;
}

lr_status lr_rig_take(lr_release *release, lr_rig **out, lr_fault *fault)
{
    *out = take_idle_rig(release);
    if (*out)
        return LR_OK;
    lr_rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        return LR_NOMEM;
    rig->error_packer.packing.encoder = &lr_jsonl_encoder;
    const lr_status status =
        lr_worker_new(release->loaded.transform, &release->loader->limits, &rig->worker, fault);
    if (status == LR_OK)
        *out = rig;
    else
        free_rig(rig);
    return status;
}

void lr_rig_give_back(lr_release *release, lr_rig *rig)
{
    lr_batch_clear(&rig->batch);
    lr_packed_clear(&rig->errors);
    for (uint32_t i = 0; i < rig->outcome.output_count; i++)
        lr_packed_clear(&rig->outcome.outputs[i]);
    pthread_mutex_lock(&release->lock);
    const bool is_kept = release->idle_count < MOST_IDLE_RIGS;
    if (is_kept) {
        rig->next = release->idle_rigs;
        release->idle_rigs = rig;
        release->idle_count++;
    }
    pthread_mutex_unlock(&release->lock);
    if (!is_kept)
        free_rig(rig);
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

static lr_status fill_release(lr_release *release, const lr_upload *upload,
                              lr_diagnostics *diagnostics, lr_fault *fault)
{
    lr_loaded *loaded = &release->loaded;
    lr_status status = load(release->loader, upload, (lr_redirection){ .has_one_output = true },
                            diagnostics, loaded, fault);
    /* Sinks that get different rows cannot become one, but may still serve a pipeline. */
    if (status == LR_USAGE) {
        lr_diagnostics_release(diagnostics);
        *diagnostics = (lr_diagnostics){ 0 };
        status = load(release->loader, upload, (lr_redirection){ 0 }, diagnostics, loaded, fault);
    }
    LR_TRY(status);
    release->kind = lr_is_program_file(upload->source.text) ? "lbc"
                    : loaded->pipeline                      ? "export"
                                                            : "recipe";
    if (!loaded->pipeline)
        return LR_OK;
    release->defines = json_deep_copy(upload->defines);
    lr_buffer_text(&release->export, upload->source.text);
    return release->defines ? lr_buffer_status(&release->export) : LR_NOMEM;
}

static void free_release(lr_release *release)
{
    while (release->idle_rigs)
        free_rig(take_idle_rig(release));
    lr_loaded_release(&release->loaded);
    lr_buffer_release(&release->export);
    json_decref(release->defines);
    pthread_mutex_destroy(&release->lock);
    free(release);
}

lr_status lr_release_new(const lr_loader *loader, const lr_upload *upload,
                         lr_diagnostics *diagnostics, lr_release **out, lr_fault *fault)
{
    *out = NULL;
    lr_release *release = malloc(sizeof *release);
    if (!release)
        return LR_NOMEM;
    *release = (lr_release){ .references = 1, .loader = loader, .lock = PTHREAD_MUTEX_INITIALIZER };
    const lr_status status = fill_release(release, upload, diagnostics, fault);
    if (status == LR_OK)
        *out = release;
    else
        free_release(release);
    return status;
}

lr_status lr_release_reload(const lr_release *release, const char *output, lr_loaded *out,
                            lr_fault *fault)
{
    const lr_upload upload = { { "the export", lr_buffer_view(&release->export) },
                               release->defines };
    lr_diagnostics ignored = { 0 };
    const lr_status status =
        load(release->loader, &upload, (lr_redirection){ &output, output ? 1 : 0 }, &ignored, out,
             fault);
    lr_diagnostics_release(&ignored);
    return status;
}

lr_release *lr_release_hold(lr_release *release)
{
    if (release)
        release->references++;
    return release;
}

void lr_release_drop(lr_release *release)
{
    if (release && --release->references == 0)
        free_release(release);
}
