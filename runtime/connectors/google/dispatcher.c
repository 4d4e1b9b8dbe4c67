#include "runtime/connectors/google/dispatcher.h"

#include "runtime/base/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PATIENCE_MS = 100, /* rows that wait this much past lingering get another lane */
    RETIRE_MS = 10000,
    REASON_SIZE = 128,
};

typedef struct refusal {
    struct refusal *next;
    size_t row;
    char reason[];
} refusal;

/* A parcel in the dispatcher's hands. */
typedef struct lr_consignment {
    struct lr_consignment *next;
    lr_parcel *parcel;
    int64_t arrived_at;
    size_t taken;     /* rows given to lanes */
    size_t unsettled; /* rows, and one more while it is in the queue */
    uint32_t ordinal; /* of the last row taken */
    bool has_failed;
    bool lacks_memory;
    refusal *refusals;
} lr_consignment;

typedef enum lane_state { LANE_ABSENT, LANE_IDLE, LANE_BUSY, LANE_RETIRED } lane_state;

typedef struct lane {
    lr_dispatcher *dispatcher;
    pthread_t thread;
    lane_state state;
    void *carried; /* the carrier's */
    lr_buffer items;
} lane;

struct lr_dispatcher {
    const lr_carrier *carrier;
    lr_sink *sink;
    lr_service *service;
    uint32_t most_lanes;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    lr_consignment *first;
    lr_consignment **end;
    size_t queued_bytes;
    size_t queued_rows;
    uint64_t serial;
    uint32_t retrying; /* lanes */
    bool is_flushing;
    lr_status failure; /* once set, nothing more is sent */
    lr_fault fault;
    lane lanes[LR_MOST_LANES];
};

/* ---- All of these need the lock ---- */

static void settle(lr_dispatcher *d, lr_consignment *consignment, size_t rows, bool has_failed)
{
    consignment->has_failed |= has_failed;
    consignment->unsettled -= rows;
    if (consignment->unsettled > 0)
        return;
    pthread_mutex_unlock(&d->lock);
    lr_parcel *parcel = consignment->parcel;
    for (refusal *each = consignment->refusals, *next = NULL; each; each = next) {
        next = each->next;
        parcel->refuse(parcel, each->row, each->reason);
        free(each);
    }
    parcel->done(parcel,
                 consignment->has_failed     ? d->failure
                 : consignment->lacks_memory ? LR_NOMEM
                                             : LR_OK,
                 &d->fault);
    free(consignment);
    pthread_mutex_lock(&d->lock);
}

static lr_consignment *dequeue(lr_dispatcher *d)
{
    lr_consignment *first = d->first;
    d->first = first->next;
    if (!d->first) {
        d->end = &d->first;
        d->is_flushing = false;
    }
    return first;
}

static void fail_all(lr_dispatcher *d, lr_status status, const lr_fault *fault)
{
    if (d->failure == LR_OK && status != LR_NOMEM)
        d->fault = *fault;
    d->failure = d->failure == LR_OK ? status : d->failure;
    lr_latch_raise(&d->service->cancel);
    pthread_cond_broadcast(&d->changed);
    while (d->first) {
        lr_consignment *consignment = dequeue(d);
        settle(d, consignment, consignment->parcel->row_count - consignment->taken + 1, true);
    }
}

static bool has_full_request(const lr_dispatcher *d)
{
    return d->queued_bytes >= d->carrier->usual_bytes || d->queued_rows >= d->carrier->most_rows;
}

static int64_t due_at(const lr_dispatcher *d)
{
    return d->is_flushing || has_full_request(d) ? 0 : d->first->arrived_at + d->carrier->linger_ms;
}

static lr_item take_item(lr_dispatcher *d)
{
    lr_consignment *consignment = d->first;
    const lr_parcel *parcel = consignment->parcel;
    const size_t row = consignment->taken++;
    const uint32_t record = parcel->row_records[row];
    consignment->ordinal =
        row > 0 && parcel->row_records[row - 1] == record ? consignment->ordinal + 1 : 0;
    const lr_item item = {
        .bytes = lr_parcel_row(parcel, row),
        .message = parcel->batch && record < parcel->batch->count
                       ? parcel->batch->records[record].message
                       : NULL,
        .ordinal = consignment->ordinal,
        .serial = ++d->serial,
        .consignment = consignment,
        .row = row,
    };
    d->queued_rows--;
    d->queued_bytes -= item.bytes.length;
    if (consignment->taken == parcel->row_count)
        dequeue(d)->unsettled--;
    return item;
}

static lr_status take_request(lr_dispatcher *d, lane *self, lr_request *request)
{
    const size_t most =
        d->queued_rows < d->carrier->most_rows ? d->queued_rows : d->carrier->most_rows;
    *request =
        (lr_request){ (lr_item *)lr_buffer_reserve(&self->items, most * sizeof(lr_item)), 0, d };
    if (!request->items)
        return LR_NOMEM;
    for (size_t bytes = 0; request->count < most;) {
        bytes += lr_parcel_row(d->first->parcel, d->first->taken).length;
        if (request->count > 0 && bytes > d->carrier->usual_bytes)
            break;
        request->items[request->count++] = take_item(d);
    }
    return LR_OK;
}

static void *run_lane(void *argument);

static lane *first_lane_in(lr_dispatcher *d, uint32_t states)
{
    for (uint32_t i = 0; i < d->most_lanes; i++)
        if (states >> d->lanes[i].state & 1)
            return &d->lanes[i];
    return NULL;
}

static void add_lane_if_needed(lr_dispatcher *d)
{
    pthread_cond_broadcast(&d->changed);
    const bool has_lanes = d->lanes[0].state != LANE_ABSENT;
    const bool is_pressing =
        d->first && d->retrying == 0 && lr_monotonic_ms() >= due_at(d) + PATIENCE_MS;
    lane *vacant = first_lane_in(d, 1U << LANE_ABSENT | 1U << LANE_RETIRED);
    if (!vacant || d->failure != LR_OK ||
        (has_lanes && (!is_pressing || first_lane_in(d, 1U << LANE_IDLE))))
        return;
    if (vacant->state == LANE_RETIRED)
        pthread_join(vacant->thread, NULL);
    *vacant = (lane){ .dispatcher = d, .carried = calloc(1, d->carrier->lane_size) };
    if (vacant->carried && lr_start_thread(&vacant->thread, run_lane, vacant) == LR_OK) {
        vacant->state = LANE_IDLE;
        return;
    }
    free(vacant->carried);
    if (!has_lanes)
        fail_all(d, LR_NOMEM, NULL);
}

/* Work goes to the first idle lane, so that the last ones idle long enough to retire. */
static bool await_work(lr_dispatcher *d, lane *self)
{
    const int64_t retire_at = lr_monotonic_ms() + RETIRE_MS;
    self->state = LANE_IDLE;
    while (d->failure == LR_OK) {
        const bool is_next = d->first && first_lane_in(d, 1U << LANE_IDLE) == self;
        if (is_next && lr_monotonic_ms() >= due_at(d)) {
            self->state = LANE_BUSY;
            return true;
        }
        if (!is_next && self == d->lanes)
            pthread_cond_wait(&d->changed, &d->lock);
        else if (is_next || lr_monotonic_ms() < retire_at)
            lr_wait_until(&d->changed, &d->lock, is_next ? due_at(d) : retire_at);
        else
            break;
    }
    return false;
}

/* Gives whether any row was settled. */
static bool remove_settled(lr_dispatcher *d, lr_request *request)
{
    const size_t count = request->count;
    request->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (request->items[i].is_settled)
            settle(d, request->items[i].consignment, 1, false);
        else
            request->items[request->count++] = request->items[i];
    }
    return request->count < count;
}

static lr_status attempt(lr_dispatcher *d, lane *self, lr_request *request, lr_fault *fault)
{
    pthread_mutex_unlock(&d->lock);
    char reason[REASON_SIZE];
    lr_status status = LR_OK;
    if (request->items[0].bytes.length > d->carrier->most_row_bytes) {
        snprintf(reason, sizeof reason, "the row has %zu bytes, and the service takes at most %zu",
                 request->items[0].bytes.length, d->carrier->most_row_bytes);
        lr_request_refuse(request, 0, reason);
    } else {
        atomic_fetch_add(&d->sink->requests, 1);
        status = d->carrier->send(d->sink, self->carried, request, fault);
        atomic_fetch_sub(&d->sink->requests, 1);
    }
    pthread_mutex_lock(&d->lock);
    return status;
}

static lr_status deliver(lr_dispatcher *d, lane *self, lr_request *request, lr_fault *fault)
{
    lr_attempts attempts = { 0 };
    lr_status status = LR_AGAIN;
    while (status == LR_AGAIN && request->count > 0) {
        status = attempt(d, self, request, fault);
        if (remove_settled(d, request) || status != LR_AGAIN)
            continue;
        d->retrying++;
        pthread_mutex_unlock(&d->lock);
        (void)lr_service_retries(d->service, &attempts, &status, fault);
        pthread_mutex_lock(&d->lock);
        d->retrying--;
    }
    return status == LR_AGAIN ? LR_OK : status;
}

/* ---- These take it ---- */

static void *run_lane(void *argument)
{
    lane *self = argument;
    lr_dispatcher *d = self->dispatcher;
    pthread_mutex_lock(&d->lock);
    while (await_work(d, self)) {
        lr_request request;
        lr_fault fault;
        lr_status status = take_request(d, self, &request);
        add_lane_if_needed(d);
        if (status == LR_OK)
            status = deliver(d, self, &request, &fault);
        if (status != LR_OK)
            fail_all(d, status, &fault);
        for (size_t i = 0; i < request.count; i++)
            settle(d, request.items[i].consignment, 1, status != LR_OK);
    }
    d->carrier->release_lane(self->carried);
    free(self->carried);
    lr_buffer_release(&self->items);
    self->state = LANE_RETIRED;
    pthread_mutex_unlock(&d->lock);
    return NULL;
}

void lr_request_refuse(lr_request *request, uint64_t index, const char *reason)
{
    if (index >= request->count || request->items[index].is_settled)
        return;
    lr_item *item = &request->items[index];
    item->is_settled = true;
    const size_t size = strlen(reason) + 1;
    refusal *kept = malloc(sizeof *kept + size);
    pthread_mutex_lock(&request->dispatcher->lock);
    item->consignment->lacks_memory |= !kept;
    if (kept) {
        *kept = (refusal){ item->consignment->refusals, item->row };
        memcpy(kept->reason, reason, size);
        item->consignment->refusals = kept;
    }
    pthread_mutex_unlock(&request->dispatcher->lock);
}

lr_dispatcher *lr_dispatcher_new(const lr_carrier *carrier, lr_sink *sink, lr_service *service,
                                 uint32_t most_lanes)
{
    lr_dispatcher *d = calloc(1, sizeof *d);
    if (!d)
        return NULL;
    *d = (lr_dispatcher){ carrier,
                          sink,
                          service,
                          most_lanes < LR_MOST_LANES ? most_lanes : LR_MOST_LANES,
                          PTHREAD_MUTEX_INITIALIZER,
                          PTHREAD_COND_INITIALIZER,
                          .end = &d->first };
    return d;
}

void lr_dispatcher_write(lr_dispatcher *d, lr_parcel *parcel)
{
    lr_consignment *consignment = parcel->row_count > 0 ? malloc(sizeof *consignment) : NULL;
    if (!consignment) {
        parcel->done(parcel, parcel->row_count > 0 ? LR_NOMEM : LR_OK, &(lr_fault){ 0 });
        return;
    }
    *consignment = (lr_consignment){ .parcel = parcel,
                                     .arrived_at = lr_monotonic_ms(),
                                     .unsettled = parcel->row_count + 1 };
    pthread_mutex_lock(&d->lock);
    *d->end = consignment;
    d->end = &consignment->next;
    d->queued_rows += parcel->row_count;
    d->queued_bytes += parcel->row_ends[parcel->row_count - 1];
    if (d->failure != LR_OK)
        fail_all(d, d->failure, NULL);
    add_lane_if_needed(d);
    pthread_mutex_unlock(&d->lock);
}

void lr_dispatcher_flush(lr_dispatcher *d)
{
    pthread_mutex_lock(&d->lock);
    d->is_flushing = d->first != NULL;
    if (d->first)
        add_lane_if_needed(d);
    pthread_mutex_unlock(&d->lock);
}

void lr_dispatcher_free(lr_dispatcher *d)
{
    if (!d)
        return;
    lr_fault fault;
    pthread_mutex_lock(&d->lock);
    fail_all(
        d, lr_fail(&fault, LR_IO, "%s: gave up waiting for rows to be stored", d->service->subject),
        &fault);
    bool has_thread[LR_MOST_LANES];
    for (size_t i = 0; i < LR_MOST_LANES; i++)
        has_thread[i] = d->lanes[i].state != LANE_ABSENT;
    pthread_mutex_unlock(&d->lock);
    for (size_t i = 0; i < LR_MOST_LANES; i++)
        if (has_thread[i])
            pthread_join(d->lanes[i].thread, NULL);
    free(d);
}
