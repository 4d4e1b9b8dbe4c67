/* One version of a program, loaded. Requests and pipelines share it, and the last frees it. */
#ifndef LR_SERVER_VERSION_H
#define LR_SERVER_VERSION_H

#include "cli/common/load.h"
#include "compiler/load.h"
#include "runtime/engine/errors.h"
#include "runtime/engine/executor.h"

#include <jansson.h>
#include <pthread.h>

/* What a request needs in order to run records. It is kept for the next, with its caches warm. */
typedef struct lr_cached_run {
    struct lr_cached_run *next;
    lr_worker *worker;
    lr_batch batch;
    lr_outcome outcome;
    lr_error_encoder error_encoder;
    lr_packed errors;
} lr_cached_run;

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

    /* An export is kept, to be loaded again with its own sinks for each run of a pipeline. */
    lr_buffer export;
    json_t *defines;

    pthread_mutex_t lock; /* for the two below */
    lr_cached_run *idle_cached_runs;
    size_t idle_count;
} lr_version;

/* The caller holds the one reference. LR_INVALID comes with the first error as its fault. */
lr_status lr_version_new(const lr_loader *loader, const lr_upload *upload,
                         lr_diagnostics *diagnostics, lr_version **out, lr_fault *fault);
lr_version *lr_version_hold(lr_version *program);
void lr_version_drop(lr_version *program);

/* Of an export. The output, if not NULL, is as `-o` takes it. */
lr_status lr_version_reload(const lr_version *program, const char *output, lr_loaded *out,
                            lr_fault *fault);

lr_status lr_cached_run_take(lr_version *program, lr_cached_run **out, lr_fault *fault);
void lr_cached_run_give_back(lr_version *program, lr_cached_run *cached_run);

#endif
