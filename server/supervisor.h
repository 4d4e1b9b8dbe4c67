/* Keeps one pipeline going. A thread of its own carries out one run after another, for as long as
 * the pipeline is meant to be running. Any thread that holds a keeper may call these. */
#ifndef LR_SERVER_SUPERVISOR_H
#define LR_SERVER_SUPERVISOR_H

#include "server/catalog.h"
#include "server/definition.h"
#include "server/rejections.h"
#include "server/request.h"

/* What all keepers share. */
typedef struct lr_keeper_home {
    lr_catalog *catalog;
    lr_bounds bounds;
    uint64_t most_pushes; /* that may wait for one pipeline */
} lr_keeper_home;

#define LR_AIM_CHOICES "stopped|running|finished"

/* What a pipeline is meant to be, which is saved with its definition. */
typedef enum lr_aim { LR_AIM_STOPPED, LR_AIM_RUNNING, LR_AIM_FINISHED } lr_aim;

typedef struct lr_keeper {
    char name[LR_NAME_SIZE];
    const lr_keeper_home *home;
    atomic_uint references;
    pthread_t thread;
    lr_inbox inbox;
    lr_recent recent;
    atomic_bool is_interrupted; /* the run at hand, or the wait for the next, is to end */

    /* Held while the runner is given another program, and to free the runner. It comes first. */
    pthread_mutex_t swap_lock;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t has_changed;
    json_t *definition; /* replaced, never changed */
    lr_aim aim;
    bool is_closing;
    bool is_deleted;
    bool is_busy; /* with a run, from opening its ends to closing them */
    lr_runner *runner;
    lr_release *release; /* that the runner uses */
    uint64_t version;
    uint64_t restarts;
    bool has_failed;
    lr_fault failure;
    lr_counters past; /* of the runs that are over */
} lr_keeper;

/* It holds the definition, and the caller the one reference. It does nothing until it is directed.
 */
lr_status lr_keeper_new(const lr_keeper_home *home, const char *name, json_t *definition,
                        lr_keeper **out);
lr_keeper *lr_keeper_hold(lr_keeper *keeper);

/* The last to do so waits for its thread. */
void lr_keeper_drop(lr_keeper *keeper);

/* Saves the aim and a new definition, if any, and acts on them. Giving a finished pipeline the same
 * definition again changes nothing. */
lr_status lr_keeper_direct(lr_keeper *keeper, json_t *definition, lr_aim aim, lr_fault *fault);

/* Acts on an aim that has been saved already. */
void lr_keeper_resume(lr_keeper *keeper, lr_aim aim);

/* Switches to the program's current version, and waits for that. */
void lr_keeper_refresh(lr_keeper *keeper);

/* Each ends the run at hand and starts no more. After closing, it resumes with the next server. */
void lr_keeper_close(lr_keeper *keeper);
lr_status lr_keeper_delete(lr_keeper *keeper, lr_fault *fault);

/* Waits, though not for ever, while the pipeline is starting or stopping. */
void lr_keeper_await(lr_keeper *keeper);

/* Each is the caller's to let go of. */
json_t *lr_keeper_definition(lr_keeper *keeper);
json_t *lr_keeper_describe(lr_keeper *keeper);

void lr_keeper_measure(lr_keeper *keeper, lr_metrics *metrics);

/* ---- Between keeper.c and supervise.c ---- */

/* The body of a keeper's thread. */
void *lr_keeper_supervise(void *argument);

/* The lock is held for these. */
lr_status lr_keeper_save(const lr_keeper *keeper, json_t *definition, lr_aim aim, lr_fault *fault);
void lr_keeper_interrupt(lr_keeper *keeper);
lr_counters lr_keeper_count(const lr_keeper *keeper);

#endif
