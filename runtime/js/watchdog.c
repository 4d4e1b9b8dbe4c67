#include "runtime/js/watchdog.h"

#include "runtime/base/clock.h"

#include <setjmp.h>

/* Nothing else in the process uses it, and by default it is ignored. */
#define STOP_SIGNAL SIGURG

enum { LOOKS_PER_LIMIT = 16, LONGEST_PAUSE_MS = 100, GRACE_MS = 20, STACK_BYTES = 256 << 10 };

typedef struct running_task {
    sigjmp_buf exit;
    const lr_js_watchdog *watchdog;
} running_task;

_Thread_local volatile sig_atomic_t lr_js_critical_depth;
static _Thread_local running_task *volatile running;

/* QuickJS calls this for the local time of a Date, and quickjs.m4 has the linker send the calls
 * here. Google's workers keep UTC, which scripts count on when they call getHours. The C library
 * takes a lock either way.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
struct tm *__real_localtime_r(const time_t *time, struct tm *out);
struct tm *__wrap_localtime_r(const time_t *time, struct tm *out);

struct tm *__wrap_localtime_r(const time_t *time, struct tm *out)
{
    lr_js_enter_critical();
    struct tm *result = running ? gmtime_r(time, out) : __real_localtime_r(time, out);
    lr_js_leave_critical();
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

static void abandon_task(int number)
{
    (void)number;
    if (running && lr_js_critical_depth == 0 && atomic_load(&running->watchdog->is_out_of_time))
        siglongjmp(running->exit, 1);
}

/* Processor time, so that a busy machine rejects nothing. */
static int64_t millis_used_by(pthread_t thread)
{
    clockid_t clock = 0;
    struct timespec used = { 0 };
    if (pthread_getcpuclockid(thread, &clock) == 0)
        clock_gettime(clock, &used);
    return (int64_t)used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void *keep_watch(void *user)
{
    lr_js_watchdog *self = user;
    const uint64_t share = 1 + self->max_millis / LOOKS_PER_LIMIT;
    const int64_t pause_ms = share < LONGEST_PAUSE_MS ? (int64_t)share : LONGEST_PAUSE_MS;
    uint64_t watched = 0;
    int64_t since_ms = 0; /* when the task was first seen, and later when it ran out of time */
    pthread_mutex_lock(&self->lock);
    while (!self->must_stop) {
        const bool is_late = self->has_task && atomic_load(&self->is_out_of_time);
        lr_wait_until(&self->is_stopping, &self->lock,
                      lr_monotonic_ms() + (is_late ? 1 : pause_ms));
        if (!self->has_task)
            continue;
        const int64_t now_ms = millis_used_by(self->runner);
        if (watched != self->task_count) {
            watched = self->task_count;
            since_ms = now_ms;
        } else if (atomic_load(&self->is_out_of_time)) {
            if (now_ms - since_ms > GRACE_MS)
                pthread_kill(self->runner, STOP_SIGNAL);
        } else if ((uint64_t)(now_ms - since_ms) > self->max_millis) {
            atomic_store(&self->is_out_of_time, true);
            since_ms = now_ms;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

lr_status lr_js_watchdog_start(lr_js_watchdog *watchdog, uint64_t max_millis)
{
    *watchdog = (lr_js_watchdog){ .max_millis = max_millis,
                                  .is_stopping = PTHREAD_COND_INITIALIZER,
                                  .lock = PTHREAD_MUTEX_INITIALIZER };
    /* The jump does not restore the mask, so the handler must not block its own signal. */
    const struct sigaction action = { .sa_handler = abandon_task,
                                      .sa_flags = SA_NODEFER | SA_RESTART };
    (void)sigaction(STOP_SIGNAL, &action, NULL);

    /* The new thread takes no signals. */
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const int error = pthread_create(&watchdog->thread, &attributes, keep_watch, watchdog);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    return error == 0 ? LR_OK : LR_NOMEM;
}

void lr_js_watchdog_stop(lr_js_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->must_stop = true;
    pthread_cond_signal(&watchdog->is_stopping);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
}

/* A loaded script may pass from thread to thread, and any of them may have inherited a mask. */
static void accept_stop_signal(void)
{
    static _Thread_local bool is_accepted;
    if (is_accepted)
        return;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, STOP_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    is_accepted = true;
}

bool lr_js_watch(lr_js_watchdog *watchdog, void (*task)(void *user), void *user)
{
    accept_stop_signal();
    pthread_mutex_lock(&watchdog->lock);
    atomic_store_explicit(&watchdog->is_out_of_time, false, memory_order_relaxed);
    watchdog->runner = pthread_self();
    watchdog->task_count++;
    watchdog->has_task = true;
    pthread_mutex_unlock(&watchdog->lock);

    running_task self;
    self.watchdog = watchdog;
    volatile bool is_finished = false;
    if (sigsetjmp(self.exit, false) == 0) {
        running = &self;
        task(user);
        is_finished = true;
    }
    running = NULL;

    pthread_mutex_lock(&watchdog->lock);
    watchdog->has_task = false;
    pthread_mutex_unlock(&watchdog->lock);
    return is_finished;
}
