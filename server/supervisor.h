/* Keeps one pipeline going. A thread of its own carries out one run after another, for as long as
 * the pipeline is meant to be running. Any thread that holds a supervisor may call these. */
#pragma once

#include "server/catalog.h"
#include "server/definition.h"
#include "server/rejections.h"
#include "server/request.h"

/* What all supervisors share. */
typedef struct lr_supervisor_shared {
    lr_catalog *catalog;
    lr_permissions permissions;
    uint64_t max_pushes; /* how many pushes may wait for one pipeline */
} lr_supervisor_shared;

#define LR_DESIRED_STATE_CHOICES "stopped|running|finished"

/* What a pipeline is meant to be, which is saved with its definition. */
typedef enum lr_desired_state {
    LR_DESIRED_STOPPED,
    LR_DESIRED_RUNNING,
    LR_DESIRED_FINISHED
} lr_desired_state;

typedef struct lr_supervisor lr_supervisor;

/* The supervisor keeps a reference to the definition, and the caller gets the only reference to the
 * supervisor. It does nothing until it is directed. */
lr_status lr_supervisor_new(const lr_supervisor_shared *shared, const char *name,
                            json_t *definition, lr_supervisor **out);
lr_supervisor *lr_supervisor_hold(lr_supervisor *supervisor);

/* Dropping the last reference waits for the supervisor's thread. */
void lr_supervisor_drop(lr_supervisor *supervisor);

/* Saves the desired state and a new definition, if any, and acts on them. Giving a finished
 * pipeline the same definition again changes nothing. */
lr_status lr_supervisor_direct(lr_supervisor *supervisor, json_t *definition,
                               lr_desired_state desired_state, lr_fault *fault);

/* Acts on a desired state that has been saved already. */
void lr_supervisor_resume(lr_supervisor *supervisor, lr_desired_state desired_state);

/* Switches to the program's current version, and waits for that. */
void lr_supervisor_refresh(lr_supervisor *supervisor);

/* Each ends the run at hand and starts no more. After closing, it resumes with the next server. */
void lr_supervisor_close(lr_supervisor *supervisor);
lr_status lr_supervisor_delete(lr_supervisor *supervisor, lr_fault *fault);

/* Waits, though not for ever, while the pipeline is starting or stopping. */
void lr_supervisor_await(lr_supervisor *supervisor);

/* The caller owns what each of these gives. */
json_t *lr_supervisor_definition(lr_supervisor *supervisor);
json_t *lr_supervisor_describe(lr_supervisor *supervisor);

void lr_supervisor_measure(lr_supervisor *supervisor, lr_metrics *metrics);

/* Each lasts as long as the supervisor. */
const char *lr_supervisor_name(const lr_supervisor *supervisor);
lr_recent_errors *lr_supervisor_errors(lr_supervisor *supervisor);
lr_push_source *lr_supervisor_push_source(lr_supervisor *supervisor);
