/* How long-running library code keeps in touch with whoever started it. All zero will do. */
#ifndef LR_CORE_CALLER_H
#define LR_CORE_CALLER_H

#include "runtime/core/status.h"

#include <stdatomic.h>

typedef struct lr_caller {
    /* Is told, from any thread, of trouble that does not end the run. */
    void (*notice)(void *user, const char *message);
    void *user;
    const atomic_bool *stop; /* is set to end a wait while something is being opened */
} lr_caller;

#define lr_notify(caller, ...) \
    do { \
        lr_fault notice_; \
        lr_fault_set(&notice_, LR_FAULT_FAILED, __VA_ARGS__); \
        if ((caller)->notice) \
            (caller)->notice((caller)->user, notice_.message); \
    } while (0)

#endif
