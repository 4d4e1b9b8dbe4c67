/* ThreadSanitizer watches pthreads but not C11's threads, which librdkafka uses, and crashes in a
 * thread that it did not see start. Preloading this makes those calls go through pthreads. In glibc
 * the two sets of types have the same layout. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

static int result_of(int error)
{
    return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

typedef struct thread_start {
    thrd_start_t function;
    void *argument;
} thread_start;

static void *run_thread(void *argument)
{
    const thread_start start = *(thread_start *)argument;
    free(argument);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): pthreads pass a result as a pointer. */
    return (void *)(intptr_t)start.function(start.argument);
}

/* The parameters in glibc's header have reserved names. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    thread_start *start = malloc(sizeof *start);
    if (!start)
        return thrd_nomem;
    *start = (thread_start){ function, argument };
    return result_of(pthread_create(thread, NULL, run_thread, start));
}

int thrd_join(thrd_t thread, int *result)
{
    void *returned = NULL;
    const int error = pthread_join(thread, &returned);
    if (result)
        *result = (int)(intptr_t)returned;
    return result_of(error);
}

int mtx_lock(mtx_t *mutex)
{
    return result_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return result_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return result_of(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    return result_of(
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, deadline));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
