/* A Kafka topic as a sink, with a message for each row from an idempotent producer.
 *
 * `write` hands each row of a chunk to librdkafka and returns. A thread of the sink's own polls for
 * the delivery reports, and calls the chunk's `done` after its last one. A broker refuses a whole
 * request for one bad message, so refused messages are sent again one by one. Only a message that
 * is refused by itself rejects its record. */
#include "runtime/connectors/kafka/client.h"

#include "runtime/data/schema/view.h"
#include "runtime/number/parse.h"

#include <stdlib.h>
#include <sys/queue.h>

typedef struct pending_chunk pending_chunk;

/* What a delivery report is about. */
typedef struct row_reference {
    pending_chunk *owner;
    rd_kafka_resp_err_t error;
    bool goes_alone;
} row_reference;

struct pending_chunk {
    LIST_ENTRY(pending_chunk) link;
    lr_chunk *chunk;
    atomic_size_t awaited; /* delivery reports, plus one for the thread that sends the rows */
    row_reference rows[];  /* by row */
};

typedef struct producer {
    lr_sink sink;
    lr_kafka_client client;
    bool keeps_attributes; /* when messages are being copied */
    lr_text key_column;    /* may be empty */
    const lr_encoder *value_encoder;
    lr_encoder keyed_encoder;
    pthread_t poller;
    atomic_bool is_closing;

    /* A second producer, which never puts two messages in one request. It is made when needed. */
    rd_kafka_t *lone_handle;

    pthread_mutex_t lock; /* guards the list */
    LIST_HEAD(, pending_chunk) pending_chunks;
} producer;

/* ---- Keys ---- */

/* A row with a key is encoded as the key's length in four bytes, the key, and then the value. */
static lr_status encode_keyed(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                              lr_buffer *out)
{
    const producer *self = encoder->settings;
    lr_value key = lr_null();
    for (uint32_t i = 0; i < lr_row_width(row); i++)
        if (lr_text_equal(lr_row_name(row, i), self->key_column))
            key = row->cells[i];
    LR_TRY(lr_view_plain(cx, &key));
    if (key.type == LR_NULL)
        return lr_reject_as(cx, LR_FAULT_OUTPUT_REFUSED, "the message's key `%.*s` is null",
                            LR_SHOW(self->key_column));
    lr_text text = lr_chars(key);
    if (key.type != LR_BYTES)
        LR_TRY(lr_view_text(cx, key, &text));
    const uint32_t length = (uint32_t)text.length;
    lr_buffer_append(out, &length, sizeof length);
    lr_buffer_text(out, text);
    return self->value_encoder->encode(self->value_encoder, cx, row, out);
}

static lr_text take_key(lr_text *row)
{
    const size_t end = sizeof(uint32_t) + lr_load32(row->data);
    const lr_text key = lr_text_slice(*row, sizeof(uint32_t), end);
    *row = lr_text_slice(*row, end, row->length);
    return key;
}

/* ---- Sending ---- */

typedef struct message_parts {
    lr_text key; /* these two are null if their data is NULL */
    lr_text value;
    int64_t timestamp_ms; /* 0 for now */
    rd_kafka_headers_t *headers;
} message_parts;

static void add_header(const lr_rdkafka *api, message_parts *parts, const lr_attribute *attribute)
{
    if (!parts->headers)
        parts->headers = api->rd_kafka_headers_new(1);
    (void)api->rd_kafka_header_add(
        parts->headers, attribute->key.data, (ssize_t)attribute->key.length,
        attribute->is_null ? NULL : attribute->value.data, (ssize_t)attribute->value.length);
}

/* Gives false unless the attribute stands for a part of a message that was once in Kafka. */
static bool restore_part(message_parts *parts, const lr_attribute *attribute)
{
    int64_t millis = 0;
    if (lr_text_is(attribute->key, LR_KAFKA_KEY_ATTRIBUTE) && !parts->key.data)
        parts->key = attribute->value;
    else if (lr_text_is(attribute->key, LR_KAFKA_TIMESTAMP_ATTRIBUTE) &&
             lr_parse_long(attribute->value, &millis) && millis > 0)
        parts->timestamp_ms = millis;
    else if (lr_text_is(attribute->key, LR_KAFKA_TOMBSTONE_ATTRIBUTE) &&
             lr_text_is(attribute->value, "true") && parts->value.length == 0)
        parts->value.data = NULL;
    else
        return false;
    return true;
}

static void copy_from_kafka(const lr_rdkafka *api, const lr_message *original, message_parts *parts)
{
    parts->timestamp_ms = original->kafka.timestamp_ms;
    if (original->kafka.is_tombstone)
        parts->value.data = NULL;
    if (original->kafka.has_key)
        parts->key = original->attributes[0].value;
    for (uint32_t i = original->kafka.has_key; i < original->attribute_count; i++)
        add_header(api, parts, &original->attributes[i]);
}

/* Kafka keeps the messages of one key in order, so an ordering key becomes the key if it can. */
static void copy_from_elsewhere(const lr_rdkafka *api, const lr_message *original,
                                message_parts *parts)
{
    parts->timestamp_ms = original->published_micros / LR_KAFKA_MICROS_PER_MS;
    for (uint32_t i = 0; i < original->attribute_count; i++)
        if (!restore_part(parts, &original->attributes[i]))
            add_header(api, parts, &original->attributes[i]);
    if (original->ordering_key.length == 0)
        return;
    if (!parts->key.data)
        parts->key = original->ordering_key;
    else
        add_header(api, parts,
                   &(lr_attribute){ LR_TEXT("pubsub.ordering_key"), original->ordering_key });
}

/* Gives whether a delivery report will come. If not, `sent->error` says why. */
static bool send_row(const producer *self, rd_kafka_t *handle, row_reference *sent)
{
    const lr_rdkafka *api = self->client.api;
    const lr_chunk *chunk = sent->owner->chunk;
    const size_t row = (size_t)(sent - sent->owner->rows);
    const lr_text line = lr_chunk_row(chunk, row);
    const size_t without_line_end = line.length - 1;
    message_parts parts = { .value = { line.data, without_line_end } };
    if (self->key_column.length > 0)
        parts.key = take_key(&parts.value);
    const lr_message *original =
        self->keeps_attributes ? chunk->batch->records[chunk->row_records[row]].message : NULL;
    if (original)
        (original->kafka.is_known ? copy_from_kafka : copy_from_elsewhere)(api, original, &parts);
    const rd_kafka_resp_err_t error = api->rd_kafka_producev(
        handle, RD_KAFKA_V_TOPIC(self->client.settings.topic),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_VALUE((char *)parts.value.data, parts.value.length),
        RD_KAFKA_V_KEY(parts.key.data, parts.key.length), RD_KAFKA_V_TIMESTAMP(parts.timestamp_ms),
        RD_KAFKA_V_HEADERS(parts.headers), RD_KAFKA_V_OPAQUE(sent), RD_KAFKA_V_END);
    if (!error)
        return true;
    sent->error = error;
    if (parts.headers)
        api->rd_kafka_headers_destroy(parts.headers);
    return false;
}

/* ---- Reports ---- */

/* The reason to reject a row for this error, or NULL if the message itself cannot be to blame. */
static const char *refusal_for(rd_kafka_resp_err_t error)
{
    switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        return "the row is too large for Kafka; raise message.max.bytes here and the topic's "
               "max.message.bytes";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_MSG: /* as brokers before 2.4 put it */
        return "the broker finds the message invalid; a compacted topic needs a key";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
        return "the message's timestamp is further from now than the topic allows";
    default:
        return NULL;
    }
}

static lr_status check_reports(const producer *self, const pending_chunk *sent, lr_fault *fault)
{
    const lr_kafka_client *client = &self->client;
    lr_chunk *chunk = sent->chunk;
    for (size_t row = 0; row < chunk->row_count; row++) {
        const rd_kafka_resp_err_t error = sent->rows[row].error;
        if (refusal_for(error)) {
            chunk->refuse(chunk, row, refusal_for(error));
        } else if (error) {
            LR_TRY(lr_kafka_health(client, fault));
            return lr_fail(fault, LR_IO, "cannot write to %s: %s", client->settings.name,
                           client->api->rd_kafka_err2str(error));
        }
    }
    return LR_OK;
}

static void finish(producer *self, pending_chunk *sent, lr_status status, const lr_fault *fault)
{
    lr_chunk *chunk = sent->chunk;
    pthread_mutex_lock(&self->lock);
    LIST_REMOVE(sent, link);
    pthread_mutex_unlock(&self->lock);
    free(sent);
    self->sink.requests--;
    chunk->done(chunk, status, fault);
}

static void count_off_reports(producer *self, pending_chunk *sent, size_t count)
{
    if (atomic_fetch_sub(&sent->awaited, count) > count)
        return;
    lr_fault fault;
    finish(self, sent, check_reports(self, sent, &fault), &fault);
}

static bool send_alone(producer *self, row_reference *refused)
{
    lr_kafka_client *client = &self->client;
    lr_fault fault;
    if (!self->lone_handle) {
        (void)client->api->rd_kafka_conf_set(client->conf, "batch.num.messages", "1", NULL, 0);
        if (lr_kafka_new_handle(client, RD_KAFKA_PRODUCER, &self->lone_handle, &fault) != LR_OK) {
            refused->error = RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
            return false;
        }
    }
    refused->goes_alone = true;
    self->sink.retries++;
    return send_row(self, self->lone_handle, refused);
}

static void on_report(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    (void)handle;
    lr_kafka_client *client = opaque;
    producer *self = client->owner;
    row_reference *reported = message->_private;
    reported->error = message->err;
    if (refusal_for(message->err)) {
        if (!reported->goes_alone && send_alone(self, reported))
            return;
    } else if (message->err) {
        /* librdkafka has already retried whatever may pass. */
        const bool is_gone = message->err == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
        lr_kafka_fail(client, is_gone ? RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC : message->err, NULL);
    }
    count_off_reports(self, reported->owner, 1);
}

static void poll_handle(const producer *self, rd_kafka_t *handle, int32_t wait_ms)
{
    const lr_rdkafka *api = self->client.api;
    if (self->client.has_failed)
        (void)api->rd_kafka_purge(handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    api->rd_kafka_poll(handle, wait_ms);
}

static void *poll_until_closed(void *argument)
{
    producer *self = argument;
    while (!self->is_closing) {
        const bool is_resending =
            self->lone_handle && self->client.api->rd_kafka_outq_len(self->lone_handle) > 0;
        poll_handle(self, self->client.handle, is_resending ? 0 : LR_KAFKA_POLL_MS);
        if (self->lone_handle)
            poll_handle(self, self->lone_handle, is_resending ? LR_KAFKA_POLL_MS : 0);
    }
    return NULL;
}

/* ---- The sink ---- */

static void write_chunk(lr_sink *sink, lr_chunk *chunk)
{
    producer *self = (producer *)sink;
    pending_chunk *sent = calloc(1, sizeof *sent + chunk->row_count * sizeof *sent->rows);
    if (!sent) {
        chunk->done(chunk, LR_NOMEM, NULL);
        return;
    }
    sent->chunk = chunk;
    sent->awaited = chunk->row_count + 1;
    sink->requests++;
    pthread_mutex_lock(&self->lock);
    LIST_INSERT_HEAD(&self->pending_chunks, sent, link);
    pthread_mutex_unlock(&self->lock);

    size_t unsent = 0;
    for (size_t row = 0; row < chunk->row_count; row++) {
        sent->rows[row].owner = sent;
        unsent += !send_row(self, self->client.handle, &sent->rows[row]);
    }
    count_off_reports(self, sent, unsent + 1);
}

static void free_producer(producer *self)
{
    lr_kafka_destroy_handle(&self->client, self->lone_handle);
    lr_kafka_release(&self->client);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    (void)keep;
    (void)fault;
    producer *self = (producer *)sink;
    self->is_closing = true;
    pthread_join(self->poller, NULL);
    /* Nobody polls any more, so no report will look at these. */
    lr_fault reason;
    lr_fault_set(&reason, LR_FAULT_FAILED, "gave up on writing to %s", self->client.settings.name);
    for (pending_chunk *next = LIST_FIRST(&self->pending_chunks); next;) {
        pending_chunk *abandoned = next;
        next = LIST_NEXT(abandoned, link);
        finish(self, abandoned, LR_IO, &reason);
    }
    free_producer(self);
    return LR_OK;
}

static lr_status choose_output(producer *self, const lr_sink_options *options, lr_fault *fault)
{
    /* A dot in a topic's name does not start an extension. */
    LR_TRY(lr_output_for("", options, &self->sink.output, fault));
    if (self->sink.output.writer) {
        lr_output_release(&self->sink.output);
        return lr_fail(fault, LR_USAGE,
                       "each row is a message of %s, so use --to jsonl or --to typed",
                       self->client.settings.name);
    }
    self->key_column = options->key_column;
    self->value_encoder = self->sink.output.encoder;
    self->keyed_encoder = (lr_encoder){ self, encode_keyed };
    if (self->key_column.length > 0)
        self->sink.output.encoder = &self->keyed_encoder;
    return LR_OK;
}

static lr_status set_up(producer *self, const char *address, const lr_sink_options *options,
                        lr_fault *fault)
{
    /* With several requests out, librdkafka reports a failed one as delivered once a later one
     * succeeds, which loses rows unless the broker checks every sequence number. The partitioner is
     * Java's, so that a copied key goes where other producers put it. */
    static const lr_kafka_setting defaults[] = { { "max.in.flight", "1" },
                                                 { "message.timeout.ms", "0" },
                                                 { "partitioner", "murmur2_random" },
                                                 { NULL } };
    /* The scheduler bounds what is out, so librdkafka's queue need never be full. */
    static const lr_kafka_setting fixed[] = { { "enable.idempotence", "true" },
                                              { "delivery.report.only.error", "false" },
                                              { "queue.buffering.max.messages", "10000000" },
                                              { "queue.buffering.max.kbytes", "2147483647" },
                                              { NULL } };
    lr_kafka_client *client = &self->client;
    LR_TRY(lr_kafka_configure(client, address, defaults, fixed, fault));
    LR_TRY(choose_output(self, options, fault));
    client->api->rd_kafka_conf_set_dr_msg_cb(client->conf, on_report);
    LR_TRY(lr_kafka_connect(client, RD_KAFKA_PRODUCER, fault));
    return pthread_create(&self->poller, NULL, poll_until_closed, self) == 0 ? LR_OK : LR_NOMEM;
}

lr_status lr_kafka_open_sink(const char *address, const lr_sink_options *options, lr_sink **out,
                             lr_fault *fault)
{
    static const lr_sink_ops ops = { .write = write_chunk, .close = close_sink };
    producer *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->sink = (lr_sink){ .ops = &ops, .is_deferred = true };
    self->client = (lr_kafka_client){ self, options->environment, &self->sink.retries };
    self->keeps_attributes = options->is_raw;
    pthread_mutex_init(&self->lock, NULL);
    const lr_status status = set_up(self, address, options, fault);
    if (status == LR_OK)
        *out = &self->sink;
    else
        free_producer(self);
    return status;
}
