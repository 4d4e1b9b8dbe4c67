#include "cli/server/release.h"

#include "runtime/stream/recipe.h"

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
        lr_worker_new(release->transform, release->limits, &rig->worker, fault);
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

static void note_link_fault(void *fault, int32_t step, int32_t argument, const char *message)
{
    (void)step;
    (void)argument;
    lr_fault_set(fault, LR_FAULT_FAILED, "%s", message);
}

static lr_status load(lr_release *release, const lr_source *source,
                      const lr_compile_options *options, lr_diagnostics *diagnostics,
                      lr_fault *fault)
{
    release->kind = lr_is_program_file(source->text) ? "lbc" : "recipe";
    if (lr_is_program_file(source->text)) {
        LR_TRY(lr_program_read(source->text, release->limits, &release->program, fault));
        LR_TRY(lr_program_link(release->program, options->registry, options->environment,
                               note_link_fault, fault));
    } else {
        LR_TRY(lr_compile(source, options, diagnostics, &release->program));
    }
    return lr_recipe_transform_new(release->program, LR_TEXT(""), false, &release->transform,
                                   fault);
}

static void blame_first_error(const lr_diagnostics *diagnostics, lr_fault *fault)
{
    for (size_t i = diagnostics->count; i > 0; i--)
        if (diagnostics->items[i - 1].severity == LR_SEVERITY_ERROR)
            lr_fault_set(fault, LR_FAULT_FAILED, "%s", diagnostics->items[i - 1].message);
}

lr_status lr_release_new(const lr_loader *loader, const lr_upload *upload,
                         lr_diagnostics *diagnostics, lr_release **out, lr_fault *fault)
{
    *out = NULL;
    lr_release *release = malloc(sizeof *release);
    if (!release)
        return LR_NOMEM;
    *release = (lr_release){ .references = 1,
                             .limits = &loader->limits,
                             .lock = PTHREAD_MUTEX_INITIALIZER };
    lr_arena scratch = { 0 };
    lr_compile_options options = loader->options;
    lr_status status = add_macros(&scratch, upload->defines, &options, fault);
    if (status == LR_OK)
        status = load(release, &upload->source, &options, diagnostics, fault);
    lr_arena_release(&scratch);
    blame_first_error(diagnostics, fault);
    if (status == LR_OK)
        *out = release;
    else
        lr_release_drop(release);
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
    if (!release || --release->references > 0)
        return;
    while (release->idle_rigs)
        free_rig(take_idle_rig(release));
    if (release->transform)
        lr_transform_free(release->transform);
    lr_program_free(release->program);
    pthread_mutex_destroy(&release->lock);
    free(release);
}
