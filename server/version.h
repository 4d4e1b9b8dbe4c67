/* One version of a program, loaded. Requests and pipelines share it, and the last frees it. */
#pragma once

#include "compiler/load.h"
#include "runtime/engine/direct_run.h"

#include <jansson.h>
#include <pthread.h>

enum { LR_MAX_IDLE_RUNS = 16 };

/* What an upload holds. `defines` is an array of NAME=VALUE, which come after the loader's own. */
typedef struct lr_upload {
    lr_source_file source;
    json_t *defines;
} lr_upload;

typedef struct lr_version {
    atomic_uint references;
    uint64_t version;
    const char *kind; /* "recipe", "lbc" or "export" */
    const lr_loader *loader;
    lr_loaded loaded; /* for requests, so with one output if that can be */
    bool is_only_for_pipelines;
    lr_fault request_refusal; /* says why, if that is so */

    /* An export is kept, to be loaded again with its own sinks for each run of a pipeline. */
    lr_buffer export;
    json_t *defines;

    /* Requests leave their runs here for the next, with the caches warm. */
    pthread_mutex_t lock;
    lr_direct_run *idle_runs[LR_MAX_IDLE_RUNS];
    size_t idle_count;
} lr_version;

/* The caller holds the one reference. LR_INVALID comes with the first error as its fault. */
lr_status lr_version_new(const lr_loader *loader, const lr_upload *upload,
                         lr_diagnostics *diagnostics, lr_version **out, lr_fault *fault);
lr_version *lr_version_hold(lr_version *program);
void lr_version_drop(lr_version *program);

/* Loads an export again, for one run of a pipeline. It supplies the options for compiling. */
lr_status lr_version_reload(const lr_version *program, lr_load_options options, lr_loaded *out,
                            lr_fault *fault);

/* Gives an idle run of the version's plan, or a new one. NULL when memory runs out. */
lr_direct_run *lr_version_take_run(lr_version *program);
void lr_version_give_back_run(lr_version *program, lr_direct_run *run);
