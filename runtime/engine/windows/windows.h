/* The windows of one operator: which log a row belongs in, and when logs are due to be replayed.
 * There are two kinds, by a time in the row and by the time at which the row arrives. */
#pragma once

#include "runtime/engine/plan.h"
#include "runtime/engine/windows/checkpoint.h"
#include "runtime/engine/windows/log_set.h"

#define LR_CLOSED_WINDOWS_FILE "closed"

/* Logs whose rows go through an operator together. They take no more rows, and a later run would
 * give the same ones again, so the result is the same however often it is worked out. */
typedef struct lr_closing {
    lr_log **logs; /* in order; from malloc */
    size_t count;
    int64_t end; /* of the last window */
} lr_closing;

typedef struct lr_windows lr_windows;

typedef struct lr_windows_ops {
    size_t size; /* of a struct that starts with an lr_windows, and is zero after that */
    lr_status (*recover)(lr_windows *windows, lr_fault *fault);

    /* Gives the start of the row's log, or rejects the row. */
    lr_status (*place)(lr_windows *windows, lr_context *cx, const lr_row *row, int64_t *start);

    /* Optional. Gives LR_DROP for a repeat of a row that may be in another log. */
    lr_status (*admit)(lr_windows *windows, lr_text identity);

    /* Closes the next windows that are due, or gives LR_END. All are due once the input
     * `has_ended`. `out` starts as zero. */
    lr_status (*close_next)(lr_windows *windows, bool has_ended, lr_closing *out, lr_fault *fault);

    /* Is given each closing in turn, once the rows that it led to are stored. */
    lr_status (*finish)(lr_windows *windows, const lr_closing *closing, lr_fault *fault);

    void (*release)(lr_windows *windows); /* optional */
} lr_windows_ops;

struct lr_windows {
    const lr_windows_ops *ops;
    lr_window window;
    lr_checkpoint *checkpoint;
    const lr_windows *earlier; /* optional: those whose results are these ones' rows */
    lr_log_set set;
};

extern const lr_windows_ops lr_event_windows;
extern const lr_windows_ops lr_arrival_windows;
