#include "runtime/data/context.h"

#include "runtime/simd/kernels.h"

#include <stdlib.h>
#include <time.h>

/* The processor time that a record may take: to begin with, for each step of its budget, and for
 * each row that it has become. */
#define BASE_SECONDS 1.0
#define SECONDS_PER_STEP 1e-6
#define SECONDS_PER_ROW 50e-6

typedef struct lr_local {
    struct lr_local *next;
    const lr_local_kind *kind;
    uint64_t state[];
} lr_local;

lr_context *lr_context_new(const lr_limits *limits)
{
    lr_context *cx = calloc(1, sizeof *cx);
    if (!cx)
        return NULL;
    cx->limits = limits ? *limits : lr_default_limits;
    cx->arena.limit = cx->limits.record_memory;
    cx->steps_left = cx->limits.steps;
    cx->kernels = lr_kernels_choose();
    lr_shapes_init(&cx->shapes);
    return cx;
}

void lr_context_free(lr_context *cx)
{
    if (!cx)
        return;
    lr_arena_release(&cx->arena);
    lr_arena_release(&cx->lasting);
    lr_shapes_release(&cx->shapes);
    free(cx);
}

static int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Reading the processor time takes a system call, so it waits for the coarse clock to tick. */
lr_status lr_check_time(lr_context *cx)
{
    const int64_t now = nanoseconds_on(CLOCK_MONOTONIC_COARSE);
    if (!cx->clock.is_started) {
        cx->clock.is_started = true;
        cx->clock_read_at = now;
        cx->first_cpu_time = -1;
    }
    if (now == cx->clock_read_at)
        return LR_OK;
    cx->clock_read_at = now;
    if (cx->is_cancelled && *cx->is_cancelled)
        return LR_CANCELLED;
    const int64_t cpu_time = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    if (cx->first_cpu_time < 0)
        cx->first_cpu_time = cpu_time;
    const double allowed = BASE_SECONDS + (double)cx->limits.steps * SECONDS_PER_STEP +
                           cx->clock.rows * SECONDS_PER_ROW;
    if ((double)(cpu_time - cx->first_cpu_time) * 1e-9 <= allowed)
        return LR_OK;
    return lr_reject_as(
        cx, LR_FAULT_LIMIT,
        "more than %.0f s of processor time for one record; --max-steps raises the limit", allowed);
}

void *lr_context_local(lr_context *cx, const lr_local_kind *kind)
{
    for (lr_local *local = cx->locals; local; local = local->next)
        if (local->kind == kind)
            return local->state;
    lr_local *local = lr_arena_array(&cx->lasting, 1, sizeof *local + kind->size);
    if (!local)
        return NULL;
    if (kind->release && lr_arena_defer(&cx->lasting, kind->release, local->state) != LR_OK)
        return NULL;
    local->next = cx->locals;
    local->kind = kind;
    cx->locals = local;
    return local->state;
}
