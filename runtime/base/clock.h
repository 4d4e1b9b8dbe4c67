/* Time for measuring and waiting, which never goes back. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <time.h>

static inline int64_t lr_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t lr_monotonic_ms(void)
{
    return lr_monotonic_ns() / 1000000;
}

/* Waits on a condition until lr_monotonic_ms reaches the deadline, at the latest. */
static inline void lr_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
                                 int64_t deadline_ms)
{
    const struct timespec deadline = { deadline_ms / 1000, deadline_ms % 1000 * 1000000 };
    (void)pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
}

static inline double lr_seconds_now(void)
{
    return (double)lr_monotonic_ns() * 1e-9;
}

/* The pause before the next try, when each is twice as long as the last up to a ceiling. */
static inline int64_t lr_next_pause(int64_t pause, int64_t longest)
{
    return pause < longest / 2 ? 2 * pause : longest;
}
