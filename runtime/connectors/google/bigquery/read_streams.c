/* Each thread takes a stream that nobody has read, and calls ReadRows. It finds where the records
 * of each response end, and queues the response. `take` copies records from the head of that queue
 * into batches.
 *
 * A stream's offset moves on only when a whole response has been queued. So after a break, at
 * whatever byte, a new call from that offset neither loses a row nor repeats one.
 *
 * A response counts against the budget from when its length is known until its last record is
 * taken. A thread that finds no room leaves the response on the wire, and HTTP/2's flow control
 * then holds the server back. A response that is larger than the budget waits until it is alone.
 *
 * The first lasting fault ends the reading. */
#include "runtime/connectors/google/bigquery/read_streams.h"

#include "runtime/base/clock.h"
#include "runtime/base/thread.h"
#include "runtime/connectors/google/rpc.h"
#include "runtime/formats/avro/skip.h"
#include "runtime/formats/protobuf/wire.h"

#include <stdlib.h>

/* The numbers of fields in google/cloud/bigquery/storage/v1. */
enum { REQUEST_STREAM = 1, REQUEST_OFFSET = 2 };
enum { RESPONSE_AVRO_ROWS = 3, RESPONSE_ROW_COUNT = 6, ROWS_BYTES = 1 };

typedef struct response {
    struct response *next;
    char *memory;
    size_t size;  /* as the budget counts it */
    lr_text rest; /* the records that have yet to be taken */
    size_t taken;
    size_t count;
    uint32_t lengths[];
} response;

struct lr_read_streams {
    lr_service *service;
    const lr_read_session *session;
    size_t budget;
    pthread_t threads[LR_MAX_READ_STREAMS];
    uint32_t thread_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_room;
    pthread_cond_t has_news; /* a response was queued, or a stream has ended */
    uint32_t started;        /* these two count streams */
    uint32_t ended;
    response *first;
    response *last;
    size_t held_bytes;
    lr_status status; /* LR_CANCELLED once the streams are being freed */
    lr_fault fault;
};

/* ---- The budget ---- */

static lr_status reserve(lr_read_streams *self, size_t size)
{
    pthread_mutex_lock(&self->lock);
    while (self->status == LR_OK && self->held_bytes > 0 && self->held_bytes + size > self->budget)
        pthread_cond_wait(&self->has_room, &self->lock);
    const bool is_wanted = self->status == LR_OK;
    self->held_bytes += is_wanted ? size : 0;
    pthread_mutex_unlock(&self->lock);
    return is_wanted ? LR_OK : LR_CANCELLED;
}

static void give_back(lr_read_streams *self, size_t size)
{
    pthread_mutex_lock(&self->lock);
    self->held_bytes -= size;
    pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
}

/* ---- A stream's thread ---- */

static void free_response(response *old)
{
    if (old)
        free(old->memory);
    free(old);
}

/* Gives LR_MISMATCH unless the bytes are exactly as many records as the message says. */
static lr_status cut_records(const lr_schema *schema, lr_text message, response *out)
{
    out->rest = lr_wire_find(lr_wire_find(message, RESPONSE_AVRO_ROWS).bytes, ROWS_BYTES).bytes;
    lr_avro_skipper skipper = lr_avro_skipper_for(out->rest, &lr_default_limits);
    for (size_t i = 0; i < out->count; i++) {
        lr_text record;
        if (lr_avro_skip(&skipper, schema, &record) != LR_OK)
            return LR_MISMATCH;
        out->lengths[i] = (uint32_t)record.length;
    }
    return skipper.rest.length == 0 ? LR_OK : LR_MISMATCH;
}

/* `*out` needs freeing even if this fails. */
static lr_status receive(const lr_schema *schema, lr_rpc *rpc, response **out, lr_fault *fault)
{
    lr_text message;
    LR_TRY(lr_rpc_await(rpc, LR_GRPC_NO_TIME_LIMIT, &message, fault));
    const uint64_t count = lr_wire_find(message, RESPONSE_ROW_COUNT).bits;
    if (count > message.length)
        return LR_MISMATCH;
    if (!(*out = malloc(sizeof **out + count * sizeof *(*out)->lengths)))
        return LR_NOMEM;
    **out = (response){ .memory = lr_grpc_keep_message(rpc->channel, &message), .count = count };
    return (*out)->memory ? cut_records(schema, message, *out) : LR_NOMEM;
}

static void enqueue(lr_read_streams *self, response *added, size_t reserved)
{
    added->size = reserved + sizeof *added + added->count * sizeof *added->lengths;
    pthread_mutex_lock(&self->lock);
    self->held_bytes += added->size - reserved;
    *(self->first ? &self->last->next : &self->first) = added;
    self->last = added;
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->lock);
}

static lr_status take_response(lr_read_streams *self, lr_rpc *rpc, size_t size, uint64_t *offset,
                               lr_fault *fault)
{
    LR_TRY(reserve(self, size));
    response *received = NULL;
    const lr_status status = receive(self->session->schema, rpc, &received, fault);
    if (status == LR_OK) {
        *offset += received->count;
        enqueue(self, received, size);
        return LR_OK;
    }
    /* The channel may hold a part of the response, and the next call starts a new one. */
    lr_rpc_release(rpc);
    free_response(received);
    give_back(self, size);
    return status == LR_MISMATCH
               ? lr_fail(fault, LR_IO, "%s: the rows that BigQuery sent do not fit their schema",
                         self->service->subject)
               : status;
}

static lr_status read_from(lr_read_streams *self, lr_rpc *rpc, const char *stream, uint64_t *offset,
                           lr_fault *fault)
{
    static const lr_rpc_method method = { "/google.cloud.bigquery.storage.v1.BigQueryRead/ReadRows",
                                          "read_stream=" };
    LR_TRY(lr_rpc_start(rpc, &method, stream, fault));
    lr_wire_put_bytes(&rpc->request, REQUEST_STREAM, lr_text_of(stream));
    lr_wire_put_varint(&rpc->request, REQUEST_OFFSET, *offset);
    LR_TRY(lr_rpc_send(rpc));
    lr_grpc_finish_sending(rpc->channel);
    for (size_t size = 0; lr_grpc_await_length(rpc->channel, &size) == LR_OK;)
        LR_TRY(take_response(self, rpc, size, offset, fault));
    return lr_rpc_outcome(rpc, fault);
}

static lr_status read_stream(lr_read_streams *self, const char *stream, lr_fault *fault)
{
    lr_rpc rpc = { self->service };
    lr_attempts attempts = { 0 };
    uint64_t offset = 0;
    lr_status status = LR_OK;
    do {
        const uint64_t before = offset;
        status = read_from(self, &rpc, stream, &offset, fault);
        if (offset > before)
            attempts = (lr_attempts){ 0 };
    } while (lr_service_retries(self->service, &attempts, &status, fault));
    lr_rpc_release(&rpc);
    return status;
}

static void *read_streams(void *argument)
{
    lr_read_streams *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->status == LR_OK && self->started < self->session->streams.count) {
        const char *stream = self->session->streams.items[self->started++];
        pthread_mutex_unlock(&self->lock);
        lr_fault fault = { 0 };
        const lr_status status = read_stream(self, stream, &fault);
        pthread_mutex_lock(&self->lock);
        self->ended++;
        if (self->status == LR_OK) {
            self->status = status;
            self->fault = fault;
        }
        pthread_cond_signal(&self->has_news);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* ---- The reader's side ---- */

lr_read_streams *lr_read_streams_new(lr_service *service, const lr_read_session *session,
                                     size_t budget)
{
    lr_read_streams *self = malloc(sizeof *self);
    if (self)
        *self = (lr_read_streams){ service,
                                   session,
                                   budget,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .has_room = PTHREAD_COND_INITIALIZER,
                                   .has_news = PTHREAD_COND_INITIALIZER };
    return self;
}

/* Any one thread would read all the streams in the end. */
static lr_status start_threads(lr_read_streams *self)
{
    const uint32_t wanted = self->session->streams.count;
    while (self->thread_count < wanted && self->thread_count < LR_MAX_READ_STREAMS &&
           lr_start_thread(&self->threads[self->thread_count], read_streams, self) == LR_OK)
        self->thread_count++;
    return self->thread_count > 0 || wanted == 0 ? LR_OK : LR_NOMEM;
}

/* `*out` is NULL if nothing came in that time. */
static lr_status await_response(lr_read_streams *self, int32_t wait_ms, response **out,
                                lr_fault *fault)
{
    const uint32_t count = self->session->streams.count;
    pthread_mutex_lock(&self->lock);
    if (!self->first && self->status == LR_OK && self->ended < count)
        lr_wait_until(&self->has_news, &self->lock, lr_monotonic_ms() + wait_ms);
    *out = self->first;
    const lr_status status =
        self->status == LR_OK && !self->first && self->ended == count ? LR_END : self->status;
    if (self->status != LR_OK)
        *fault = self->fault;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static lr_status copy_records(response *from, lr_batch *batch)
{
    size_t end = from->taken;
    size_t size = 0;
    while (end < from->count && end - from->taken < LR_BATCH_RECORDS && size < LR_BATCH_BYTES)
        size += from->lengths[end++];
    lr_buffer_append(&batch->bytes, from->rest.data, size);
    LR_TRY(lr_buffer_status(&batch->bytes));
    from->rest = lr_text_slice(from->rest, size, from->rest.length);
    for (size_t at = 0; from->taken < end; at += from->lengths[from->taken++])
        LR_TRY(lr_batch_add(batch,
                            (lr_record){ { batch->bytes.data + at, from->lengths[from->taken] } }));
    return LR_OK;
}

static void drop_first(lr_read_streams *self)
{
    pthread_mutex_lock(&self->lock);
    response *old = self->first;
    self->first = old->next;
    pthread_mutex_unlock(&self->lock);
    const size_t size = old->size;
    free_response(old);
    give_back(self, size);
}

lr_status lr_read_streams_take(lr_read_streams *self, lr_batch *batch, int32_t wait_ms,
                               lr_fault *fault)
{
    if (self->thread_count == 0)
        LR_TRY(start_threads(self));
    response *first = NULL;
    LR_TRY(await_response(self, wait_ms, &first, fault));
    if (!first)
        return LR_OK;
    const lr_status status = copy_records(first, batch);
    if (status != LR_OK)
        batch->count = 0;
    else if (first->taken == first->count)
        drop_first(self);
    return status;
}

uint32_t lr_read_streams_open(lr_read_streams *self)
{
    pthread_mutex_lock(&self->lock);
    const uint32_t count = self->started - self->ended;
    pthread_mutex_unlock(&self->lock);
    return count;
}

void lr_read_streams_free(lr_read_streams *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->status = LR_CANCELLED;
    pthread_cond_broadcast(&self->has_room);
    pthread_mutex_unlock(&self->lock);
    lr_latch_raise(&self->service->cancel);
    for (uint32_t i = 0; i < self->thread_count; i++)
        pthread_join(self->threads[i], NULL);
    while (self->first)
        drop_first(self);
    pthread_cond_destroy(&self->has_news);
    pthread_cond_destroy(&self->has_room);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
