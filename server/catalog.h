/* The server's programs and their versions. Any thread may look; one at a time may change them. */
#pragma once

#include "server/metrics.h"
#include "server/sorted_map.h"
#include "server/state.h"
#include "server/version.h"

/* The caller sets the first two members and initialises the lock. */
typedef struct lr_catalog {
    const lr_state *state;
    const lr_loader *loader;
    pthread_mutex_t lock;
    lr_sorted_map entries;
} lr_catalog;

/* Reads the state folder. A program that no longer loads is kept, with the reason. */
lr_status lr_catalog_restore(lr_catalog *catalog, lr_fault *fault);
void lr_catalog_release(lr_catalog *catalog);

/* Each of these gives LR_NOT_FOUND if there is no such program or version. */

/* The current version, for the caller to drop. Gives LR_INVALID if that did not load. */
lr_status lr_catalog_hold(lr_catalog *catalog, const char *name, lr_version **out, lr_fault *fault);

/* As a reply shows it, for the caller to own. */
lr_status lr_catalog_describe(lr_catalog *catalog, const char *name, json_t **out, lr_fault *fault);

/* Version 0 stands for the current one. */
lr_status lr_catalog_read(lr_catalog *catalog, const char *name, uint64_t version, lr_buffer *out,
                          lr_fault *fault);

/* Loads a kept version. Version 0 stands for the one before the current one. */
lr_status lr_catalog_load(lr_catalog *catalog, const char *name, uint64_t version, lr_version **out,
                          lr_fault *fault);

/* Makes a loaded version the current one. An upload gets a new number, unless it is the same as the
 * current version. Without an upload, this goes back to a version that was kept. A failure changes
 * nothing. */
lr_status lr_catalog_activate(lr_catalog *catalog, const char *name, lr_version *program,
                              const lr_upload *upload, lr_fault *fault);
lr_status lr_catalog_delete(lr_catalog *catalog, const char *name, lr_fault *fault);

bool lr_catalog_has(lr_catalog *catalog, const char *name);
json_t *lr_catalog_list(lr_catalog *catalog);

/* Counts the records of one request. */
void lr_catalog_count(lr_catalog *catalog, const char *name, const lr_tally *tally, double seconds);
void lr_catalog_measure(lr_catalog *catalog, lr_metrics *metrics);
