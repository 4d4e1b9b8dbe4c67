#include "server/push_source.h"

#include "runtime/base/clock.h"

/* It lives on the stack of the request that waits for it. */
typedef struct lr_pushed_message {
    struct lr_pushed_message *next;
    lr_record record;
    bool is_done;
    bool is_stored;
} pushed_message;

static pushed_message **end_of(pushed_message **list)
{
    while (*list)
        list = &(*list)->next;
    return list;
}

/* Moves messages to the batch, whose receipt is the list of them. */
static lr_status fill_batch(lr_push_source *push_source, lr_batch *batch)
{
    while (push_source->unread && batch->count < LR_BATCH_RECORDS) {
        pushed_message *oldest = push_source->unread;
        if (lr_batch_add(batch, oldest->record) != LR_OK)
            break;
        push_source->unread = oldest->next;
        oldest->next = batch->receipt;
        batch->receipt = oldest;
    }
    if (batch->count == 0)
        return push_source->unread ? LR_NOMEM : LR_OK;
    lr_batch_place(batch, push_source->origin, push_source->next_record);
    push_source->next_record += batch->count;
    return LR_OK;
}

static lr_status read_messages(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    (void)fault;
    lr_push_source *push_source = (lr_push_source *)source;
    pthread_mutex_lock(&push_source->lock);
    if (!push_source->unread)
        lr_wait_until(&push_source->has_message, &push_source->lock, lr_monotonic_ms() + wait_ms);
    const lr_status status = fill_batch(push_source, batch);
    pthread_mutex_unlock(&push_source->lock);
    return status;
}

static void answer(lr_push_source *push_source, pushed_message *list, bool stored)
{
    for (; list; list = list->next) {
        list->is_done = true;
        list->is_stored = stored;
    }
    pthread_cond_broadcast(&push_source->has_answered);
}

static void acknowledge(void *source, void *receipt, bool stored)
{
    lr_push_source *push_source = source;
    pthread_mutex_lock(&push_source->lock);
    answer(push_source, receipt, stored);
    pthread_mutex_unlock(&push_source->lock);
}

static lr_status close_push_source(lr_source *source, lr_fault *fault)
{
    (void)fault;
    lr_push_source *push_source = (lr_push_source *)source;
    pthread_mutex_lock(&push_source->lock);
    answer(push_source, push_source->unread, false);
    push_source->unread = NULL;
    lr_origin_drop(push_source->origin);
    push_source->origin = NULL;
    pthread_mutex_unlock(&push_source->lock);
    return LR_OK;
}

void lr_push_source_init(lr_push_source *push_source, uint64_t max_waiting)
{
    static const lr_source_ops ops = { read_messages, acknowledge, close_push_source };
    *push_source = (lr_push_source){ .source = { .ops = &ops, .is_queue = true },
                                     .max_waiting = max_waiting,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .has_message = PTHREAD_COND_INITIALIZER,
                                     .has_answered = PTHREAD_COND_INITIALIZER,
                                     .next_record = 1 };
}

void lr_push_source_release(lr_push_source *push_source)
{
    pthread_cond_destroy(&push_source->has_answered);
    pthread_cond_destroy(&push_source->has_message);
    pthread_mutex_destroy(&push_source->lock);
}

lr_status lr_push_source_open(lr_push_source *push_source, const lr_read_options *read_options,
                              const char *name, lr_source **out, lr_fault *fault)
{
    pthread_mutex_lock(&push_source->lock);
    const lr_status status = lr_queue_origin(read_options, name, &push_source->origin, fault);
    pthread_mutex_unlock(&push_source->lock);
    *out = status == LR_OK ? &push_source->source : NULL;
    return status;
}

/* Gives NULL once it is stored, or else why not. */
static const char *post(lr_push_source *push_source, lr_record record)
{
    if (!push_source->origin)
        return "the pipeline is not running";
    if (push_source->waiting >= push_source->max_waiting)
        return "too many messages are waiting for the pipeline's output";
    pushed_message own = { .record = record };
    *end_of(&push_source->unread) = &own;
    push_source->waiting++;
    pthread_cond_signal(&push_source->has_message);
    while (!own.is_done)
        pthread_cond_wait(&push_source->has_answered, &push_source->lock);
    push_source->waiting--;
    return own.is_stored ? NULL : "the pipeline stopped before the message was stored";
}

lr_status lr_push_source_deliver(lr_push_source *push_source, lr_record record, lr_fault *fault)
{
    pthread_mutex_lock(&push_source->lock);
    const char *reason = post(push_source, record);
    pthread_mutex_unlock(&push_source->lock);
    return reason ? lr_fail(fault, LR_AGAIN, "%s", reason) : LR_OK;
}
