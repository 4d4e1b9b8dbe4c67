#include "runtime/connectors/net/latch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

lr_status lr_latch_init(lr_latch *latch, lr_fault *fault)
{
    atomic_init(&latch->is_raised, false);
    latch->descriptor = eventfd(0, EFD_CLOEXEC);
    if (latch->descriptor < 0)
        return lr_fail(fault, LR_IO, "cannot open a descriptor: %s", strerror(errno));
    return LR_OK;
}

void lr_latch_release(lr_latch *latch)
{
    if (latch->descriptor >= 0)
        close(latch->descriptor);
}

void lr_latch_raise(lr_latch *latch)
{
    atomic_store(&latch->is_raised, true);
    (void)eventfd_write(latch->descriptor, 1);
}

lr_status lr_latch_wait(const lr_latch *latch, int descriptor, int16_t events, int64_t wait_ms)
{
    struct pollfd watched[] = { { latch->descriptor, POLLIN }, { descriptor, events } };
    const int timeout = wait_ms < 0 ? 0 : wait_ms < INT32_MAX ? (int)wait_ms : INT32_MAX;
    const int ready = poll(watched, LR_COUNT(watched), timeout);
    return lr_latch_is_raised(latch) ? LR_CANCELLED : ready > 0 ? LR_OK : LR_AGAIN;
}
