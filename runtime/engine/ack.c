#include "runtime/engine/ack.h"

#include <stdatomic.h>
#include <stdlib.h>

struct lr_ack {
    lr_ack_callback *callback;
    void *owner;
    void *receipt;
    atomic_uint holders;
    atomic_bool is_lost;
};

lr_ack *lr_ack_new(lr_ack_callback *callback, void *owner, void *receipt)
{
    lr_ack *ack = malloc(sizeof *ack);
    if (ack)
        *ack = (lr_ack){ callback, owner, receipt, 1, false };
    else
        callback(owner, receipt, false);
    return ack;
}

lr_ack *lr_ack_hold(lr_ack *ack)
{
    if (ack)
        ack->holders++;
    return ack;
}

void lr_ack_release(lr_ack *ack, bool is_stored)
{
    if (ack && !is_stored)
        ack->is_lost = true;
    if (!ack || --ack->holders > 0)
        return;
    ack->callback(ack->owner, ack->receipt, !ack->is_lost);
    free(ack);
}
