/* Outside a run, a signal that ends a process removes the drafts and then ends this one. A run that
 * has something to clean up catches such signals instead, and tells the scheduler. It also sets an
 * alarm, because a call such as printing to a stalled standard error may never return. */
#include "cli/common/signals.h"

#include "cli/command.h"
#include "runtime/connectors/files/drafts.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    DRAIN_ALARM_SECONDS = 27, /* after the scheduler's own deadline, and before Kubernetes's */
    ABANDON_ALARM_SECONDS = 5,
    MESSAGES_ALARM_SECONDS = 2,
    SIGNAL_EXIT_BASE = 128,
};

static lr_scheduler *_Atomic running;
static atomic_bool drains;
static atomic_bool is_stopping;
static atomic_bool is_abandoning;
static atomic_int fatal_signal; /* that the process is to die of, once it has cleaned up */

static bool ends_process(int number)
{
    static const int others[] = { SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP,
                                  SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH };
    for (size_t i = 0; i < LR_COUNT(others); i++)
        if (number == others[i])
            return false;
    return true;
}

/* After one of these, the process cannot go on. */
static bool is_crash(int number)
{
    return number == SIGABRT || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGSEGV || number == SIGSYS || number == SIGTRAP;
}

static void set_handler(int number, void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler };
    sigfillset(&action.sa_mask);
    (void)sigaction(number, &action, NULL);
}

/* A signal that has any other handler, or that was ignored as under nohup, is left as it is. */
static void replace_handlers(void (*old)(int), void (*handler)(int), bool includes_crashes)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction current;
        if (ends_process(number) && (includes_crashes || !is_crash(number)) &&
            sigaction(number, NULL, &current) == 0 && current.sa_handler == old)
            set_handler(number, handler);
    }
}

_Noreturn void lr_die_of(int number)
{
    lr_remove_drafts();
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    set_handler(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    /* The first process of a container survives that. */
    _exit(SIGNAL_EXIT_BASE + number);
}

void lr_prepare_signals(void)
{
    set_handler(SIGXFSZ, SIG_IGN);
    replace_handlers(SIG_DFL, lr_die_of, true);
}

void lr_die_if_interrupted(void)
{
    if (fatal_signal)
        lr_die_of(fatal_signal);
}

bool lr_can_print(int wait_ms)
{
    return poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, wait_ms) > 0;
}

static void on_alarm(int number)
{
    static const char message[] = "lariat: the run did not stop in time, and was ended\n";
    (void)number;
    lr_die_if_interrupted();
    if (lr_can_print(0))
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    lr_remove_drafts();
    _exit(LR_EXIT_IO);
}

/* An alarm that is due sooner is kept. */
static void end_within(unsigned seconds)
{
    set_handler(SIGALRM, on_alarm);
    const unsigned left = alarm(seconds);
    if (left > 0 && left < seconds)
        (void)alarm(left);
}

static void pass_on_request(lr_scheduler *scheduler)
{
    if (scheduler && is_abandoning)
        lr_scheduler_abandon(scheduler);
    else if (scheduler && is_stopping)
        lr_scheduler_stop(scheduler);
}

/* The first request to stop drains a queue and a second gives up on that. Any other signal gives up
 * at once. After giving up, one more signal ends the process. */
static void on_signal(int number)
{
    const int error = errno;
    const bool stops_queue = drains && (number == SIGINT || number == SIGTERM || number == SIGHUP);
    if (!stops_queue)
        fatal_signal = number;
    if (atomic_exchange(&is_stopping, true) || !stops_queue) {
        is_abandoning = true;
        replace_handlers(on_signal, lr_die_of, false);
    }
    end_within(is_abandoning ? ABANDON_ALARM_SECONDS : DRAIN_ALARM_SECONDS);
    pass_on_request(running);
    errno = error;
}

const atomic_bool *lr_catch_signals(bool reads_queue)
{
    drains = reads_queue;
    replace_handlers(lr_die_of, on_signal, false);
    return &is_stopping;
}

const atomic_bool *lr_stop_flag(void)
{
    return &is_stopping;
}

void lr_pass_signals_to(lr_scheduler *scheduler)
{
    running = scheduler;
    pass_on_request(scheduler);
}

void lr_stop_catching_signals(void)
{
    replace_handlers(on_signal, lr_die_of, false);
    running = NULL;
}

void lr_bound_last_messages(void)
{
    if (is_stopping)
        end_within(MESSAGES_ALARM_SECONDS);
}
