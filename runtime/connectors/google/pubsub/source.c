/* pubsub://PROJECT/SUBSCRIPTION as a source.
 *
 * Streams add what they receive to the leases, and the scheduler's reads take it from there. The
 * memory budget is cut into one share for each stream that there may be, so that however many are
 * open, together they stay within it. The reads also set the number of streams by their load. */
#include "runtime/connectors/google/google.h"

#include "runtime/base/capacity.h"
#include "runtime/base/clock.h"
#include "runtime/connectors/google/pubsub/stream.h"
#include "runtime/connectors/location.h"

#include <stdlib.h>

enum {
    MAX_STREAMS = 32,
    /* More would have shares too small to keep them busy over a long round trip. */
    DEFAULT_STREAMS = 12,
    /* A stream is thought full well below what the service lets it carry. */
    STREAM_BYTES_PER_SECOND = 4 << 20,
    STREAM_MESSAGES_PER_SECOND = 1000,
    SCALING_MS = 200,
    SHRINKING_MS = 5000,
};

typedef struct subscriber {
    lr_source source;
    lr_arena arena;
    lr_subscription subscription;
    lr_origin *origin;
    uint64_t position;

    uint32_t max_streams;
    uint64_t wanted_streams;
    int64_t scaled_at;
    int64_t shrunk_at;
    uint64_t peak_load; /* since `shrunk_at` */
    lr_stream streams[MAX_STREAMS];
} subscriber;

/* Gives false if no stream could be started. */
static bool open_wanted_streams(subscriber *self)
{
    bool has_stream = false;
    for (uint32_t i = 0; i < self->max_streams; i++) {
        if (i < self->wanted_streams)
            has_stream |= lr_stream_start(&self->streams[i], &self->subscription);
        else
            lr_stream_stop(&self->streams[i]);
    }
    return has_stream;
}

/* How many streams the messages would fill: by the rate at which they came, or by taking half of a
 * stream's limits while they wait to be stored. */
static uint64_t measure_load(subscriber *self, uint64_t elapsed_ms)
{
    lr_subscription *subscription = &self->subscription;
    uint64_t held_messages = 0;
    for (uint32_t i = 0; i < self->max_streams; i++)
        held_messages += self->streams[i].outstanding.messages;
    const uint64_t loads[] = {
        atomic_exchange(&subscription->bytes, 0) * 1000 / elapsed_ms / STREAM_BYTES_PER_SECOND,
        atomic_exchange(&subscription->messages, 0) * 1000 / elapsed_ms /
            STREAM_MESSAGES_PER_SECOND,
        2 * lr_leases_bytes(subscription->leases) / lr_stream_max_bytes(subscription),
        2 * held_messages / lr_stream_max_messages(subscription),
    };
    uint64_t load = 0;
    for (size_t i = 0; i < LR_COUNT(loads); i++)
        load = loads[i] > load ? loads[i] : load;
    return load;
}

/* Twice the load leaves room to catch up. The service sends a stream at least one message whatever
 * its limits, so very large messages allow fewer streams. */
static uint64_t streams_for(const subscriber *self, uint64_t load)
{
    const lr_subscription *subscription = &self->subscription;
    const uint64_t affordable =
        1 + subscription->budget / (2 * subscription->largest_message_bytes + 1);
    const uint64_t allowed = affordable < self->max_streams ? affordable : self->max_streams;
    return 2 * load + 1 < allowed ? 2 * load + 1 : allowed;
}

/* Streams are added as soon as those that there are seem full, and closed only after a while. */
static bool scale(subscriber *self)
{
    const int64_t now = lr_monotonic_ms();
    if (now - self->scaled_at < SCALING_MS)
        return true;
    const uint64_t load = measure_load(self, (uint64_t)(now - self->scaled_at));
    self->scaled_at = now;
    self->peak_load = load > self->peak_load ? load : self->peak_load;
    if (load >= self->wanted_streams)
        self->wanted_streams = streams_for(self, load);
    if (now - self->shrunk_at >= SHRINKING_MS) {
        const uint64_t enough = streams_for(self, self->peak_load);
        self->wanted_streams = enough < self->wanted_streams ? enough : self->wanted_streams;
        self->shrunk_at = now;
        self->peak_load = 0;
        self->subscription.largest_message_bytes /= 2;
    }
    return open_wanted_streams(self);
}

static lr_status read_messages(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    subscriber *self = (subscriber *)source;
    const lr_subscription *subscription = &self->subscription;
    if (!scale(self))
        return LR_NOMEM;
    LR_TRY(lr_leases_take(subscription->leases, batch, wait_ms < SCALING_MS ? wait_ms : SCALING_MS,
                          fault));
    lr_batch_place(batch, self->origin, self->position + 1);
    self->position += batch->count;
    source->streams = subscription->open_streams;
    source->lease_seconds = lr_leases_seconds(subscription->leases);
    /* The service may be holding messages back until it has the last acknowledgements. */
    source->is_behind = source->streams == 0 || lr_leases_bytes(subscription->leases) > 0;
    return LR_OK;
}

static void acknowledge_messages(void *source, void *receipt, bool stored)
{
    lr_leases_acknowledge(((subscriber *)source)->subscription.leases, receipt, stored);
}

static void hand_back_rest(lr_source *source, void *receipt, size_t kept)
{
    lr_leases_hand_back_rest(((subscriber *)source)->subscription.leases, receipt, kept);
}

/* The streams end first, or they would be sent the messages that are handed back. One that is still
 * connecting ends only when the latch is raised, so it is not waited for until then. */
static lr_status close_leases(subscriber *self, lr_fault *fault)
{
    lr_subscription *subscription = &self->subscription;
    self->wanted_streams = 0;
    (void)open_wanted_streams(self);
    const int64_t deadline = lr_monotonic_ms() + LR_STREAM_DRAIN_MS;
    for (uint32_t i = 0; i < self->max_streams; i++)
        lr_stream_await_end(&self->streams[i], deadline);
    lr_leases_close(subscription->leases, self->source.is_given_up);
    for (uint32_t i = 0; i < self->max_streams; i++)
        lr_stream_join(&self->streams[i]);
    return lr_leases_free(subscription->leases, fault);
}

static lr_status close_subscriber(lr_source *source, lr_fault *fault)
{
    subscriber *self = (subscriber *)source;
    lr_subscription *subscription = &self->subscription;
    const lr_status status = subscription->leases ? close_leases(self, fault) : LR_OK;
    lr_origin_drop(self->origin);
    lr_service_release(&subscription->service);
    lr_arena_release(&self->arena);
    free(self);
    return status;
}

static lr_status set_up(subscriber *self, const char *address, const lr_source_options *options,
                        lr_fault *fault)
{
    static const lr_location_form form = { "pubsub://PROJECT/SUBSCRIPTION[?streams=N]",
                                           2,
                                           { "streams" } };
    lr_subscription *subscription = &self->subscription;
    lr_location location;
    LR_TRY(lr_location_parse(&self->arena, address, &form, &location, fault));
    LR_TRY(lr_location_cap(&location, 0, MAX_STREAMS, &self->max_streams, fault));
    if (!location.values[0])
        self->max_streams = DEFAULT_STREAMS;
    LR_TRY(lr_queue_origin(&options->read_options, location.name, &self->origin, fault));
    subscription->name = lr_arena_printf(&self->arena, "projects/%s/subscriptions/%s",
                                         location.parts[0], location.parts[1]);
    if (!subscription->name)
        return LR_NOMEM;
    lr_service *service = &subscription->service;
    LR_TRY(lr_service_init(service, LR_PUBSUB, location.name, &options->environment,
                           &self->source.retries, fault));
    service->environment.is_stopping = NULL; /* acknowledging goes on after a request to stop */
    subscription->budget = options->environment.memory_budget ? options->environment.memory_budget
                                                              : lr_memory_budget();
    subscription->share_bytes = subscription->budget / self->max_streams;
    subscription->leases = lr_leases_new(service, subscription->name, subscription->budget);
    return subscription->leases ? LR_OK : LR_NOMEM;
}

/* No stream opens until the first read, so nothing is consumed if the sink cannot be opened. */
lr_status lr_pubsub_open_source(const char *const *addresses, size_t count,
                                const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    (void)count;
    static const lr_source_ops ops = { .read = read_messages,
                                       .acknowledge = acknowledge_messages,
                                       .close = close_subscriber,
                                       .hand_back_rest = hand_back_rest };
    subscriber *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->source = (lr_source){ .ops = &ops, .is_queue = true, .is_behind = true };
    self->wanted_streams = 1;
    const lr_status status = set_up(self, addresses[0], options, fault);
    if (status == LR_OK)
        *out = &self->source;
    else
        (void)close_subscriber(&self->source, fault);
    return status;
}
