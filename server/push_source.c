#include "server/push_source.h"

#include "runtime/base/clock.h"

/* It lives on the stack of the request that waits for it. */
typedef struct lr_letter {
    struct lr_letter *next;
    lr_record record;
    bool is_settled;
    bool is_stored;
} letter;

static letter **end_of(letter **list)
{
    while (*list)
        list = &(*list)->next;
    return list;
}

/* Moves letters to the batch, whose receipt is the list of them. */
static lr_status fill_batch(lr_inbox *inbox, lr_batch *batch)
{
    while (inbox->unread && batch->count < LR_BATCH_RECORDS) {
        letter *oldest = inbox->unread;
        if (lr_batch_add(batch, oldest->record) != LR_OK)
            break;
        inbox->unread = oldest->next;
        oldest->next = batch->receipt;
        batch->receipt = oldest;
    }
    if (batch->count == 0)
        return inbox->unread ? LR_NOMEM : LR_OK;
    lr_batch_place(batch, inbox->origin, inbox->next_record);
    inbox->next_record += batch->count;
    return LR_OK;
}

static lr_status read_letters(lr_record_source *source, lr_batch *batch, int32_t wait_ms,
                              lr_fault *fault)
{
    (void)fault;
    lr_inbox *inbox = (lr_inbox *)source;
    pthread_mutex_lock(&inbox->lock);
    if (!inbox->unread)
        lr_wait_until(&inbox->has_mail, &inbox->lock, lr_monotonic_ms() + wait_ms);
    const lr_status status = fill_batch(inbox, batch);
    pthread_mutex_unlock(&inbox->lock);
    return status;
}

static void answer(lr_inbox *inbox, letter *list, bool stored)
{
    for (; list; list = list->next) {
        list->is_settled = true;
        list->is_stored = stored;
    }
    pthread_cond_broadcast(&inbox->has_settled);
}

static void settle(lr_record_source *source, lr_batch *batch, bool stored)
{
    lr_inbox *inbox = (lr_inbox *)source;
    pthread_mutex_lock(&inbox->lock);
    answer(inbox, batch->receipt, stored);
    pthread_mutex_unlock(&inbox->lock);
}

static lr_status close_inbox(lr_record_source *source, lr_fault *fault)
{
    (void)fault;
    lr_inbox *inbox = (lr_inbox *)source;
    pthread_mutex_lock(&inbox->lock);
    answer(inbox, inbox->unread, false);
    inbox->unread = NULL;
    lr_origin_drop(inbox->origin);
    inbox->origin = NULL;
    pthread_mutex_unlock(&inbox->lock);
    return LR_OK;
}

void lr_inbox_init(lr_inbox *inbox, uint64_t most_waiting)
{
    static const lr_source_ops ops = { read_letters, settle, close_inbox };
    *inbox = (lr_inbox){ .source = { .ops = &ops, .is_queue = true },
                         .most_waiting = most_waiting,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_mail = PTHREAD_COND_INITIALIZER,
                         .has_settled = PTHREAD_COND_INITIALIZER,
                         .next_record = 1 };
}

void lr_inbox_release(lr_inbox *inbox)
{
    pthread_cond_destroy(&inbox->has_settled);
    pthread_cond_destroy(&inbox->has_mail);
    pthread_mutex_destroy(&inbox->lock);
}

lr_status lr_inbox_open(lr_inbox *inbox, const lr_reading *reading, const char *name,
                        lr_record_source **out, lr_fault *fault)
{
    pthread_mutex_lock(&inbox->lock);
    const lr_status status = lr_queue_origin(reading, name, &inbox->origin, fault);
    pthread_mutex_unlock(&inbox->lock);
    *out = status == LR_OK ? &inbox->source : NULL;
    return status;
}

/* Gives NULL once it is stored, or else why not. */
static const char *post(lr_inbox *inbox, lr_record record)
{
    if (!inbox->origin)
        return "the pipeline is not running";
    if (inbox->waiting >= inbox->most_waiting)
        return "too many messages are waiting for the pipeline's output";
    letter own = { .record = record };
    *end_of(&inbox->unread) = &own;
    inbox->waiting++;
    pthread_cond_signal(&inbox->has_mail);
    while (!own.is_settled)
        pthread_cond_wait(&inbox->has_settled, &inbox->lock);
    inbox->waiting--;
    return own.is_stored ? NULL : "the pipeline stopped before the message was stored";
}

lr_status lr_inbox_deliver(lr_inbox *inbox, lr_record record, lr_fault *fault)
{
    pthread_mutex_lock(&inbox->lock);
    const char *obstacle = post(inbox, record);
    pthread_mutex_unlock(&inbox->lock);
    return obstacle ? lr_fail(fault, LR_AGAIN, "%s", obstacle) : LR_OK;
}
