/* `--metrics`: the server's health checks and metrics, for one run of the command line. */
#pragma once

#include "runtime/engine/scheduler.h"

/* A zeroed one does nothing. It stays where it was opened. */
typedef struct lr_exporter {
    struct lr_listener *listener;
    const char *program;             /* the label of its metrics */
    lr_scheduler *_Atomic scheduler; /* NULL until the run is ready */
} lr_exporter;

/* It needs closing whatever this gives, and before its scheduler is freed. */
lr_status lr_exporter_open(lr_exporter *exporter, const char *address, lr_fault *fault);
void lr_exporter_close(lr_exporter *exporter);
