/* How the roller works.
 *
 * Chunks wait in one list. A part is due once they are large enough, the first has waited long
 * enough, or the sink is flushed. A thread then takes a part's worth from the front, frames them
 * into a new part, ends that, and only then calls their `done`. So a part is open only for the
 * moment that it takes to write it, and a crash loses nothing that was acknowledged.
 *
 * The output keeps state, so one thread at a time frames, while others may be ending their parts.
 * Another thread starts when a part is due and none is idle. One mutex guards the list and the
 * flags, and is released around the calls to the output, the store and the chunks. The first
 * failure fails every later chunk. */
#include "runtime/connectors/rolling.h"

#include "runtime/base/clock.h"
#include "runtime/base/thread.h"
#include "runtime/formats/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    PART_BYTES = 16 << 20, /* of encoded rows, before any transcoder */
    /* Either leaves time to answer a pushed message, for which Pub/Sub waits 10 s by default. */
    LINES_AGE_MS = 2000,
    WRITER_AGE_MS = 5000,
    MAX_AGE_MS = 24 * 60 * 60 * 1000,
    MAX_THREADS = 4,
    STAMP_SIZE = sizeof "20240305T090000Z",
    RUN_ID_SIZE = 32,
};

struct lr_roller {
    const lr_part_store *store;
    lr_sink *sink;
    char *name;
    char run_id[RUN_ID_SIZE];
    int64_t age_ms;
    uint32_t max_threads;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    lr_chunk *first;
    lr_chunk **end;
    size_t waiting_bytes;
    int64_t waiting_since;
    bool is_flushing;
    bool is_framing;
    lr_status failure;
    lr_fault fault;
    uint32_t idle_count;
    uint32_t thread_count;
    pthread_t threads[MAX_THREADS];

    /* These belong to the thread that is framing. */
    uint64_t serial;
    time_t stamp;
};

/* ---- Names ---- */

/* `rows.csv.gz` gives `rows-20240305T090000Z-RUN-000001.csv.gz`. */
static const char *part_name(const lr_roller *self, time_t when, uint64_t serial, lr_arena *arena)
{
    const char *extension = lr_output_name_parse(self->name).extension;
    char stamp[STAMP_SIZE];
    (void)strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&when, &(struct tm){ 0 }));
    return lr_arena_printf(arena, "%.*s-%s-%s-%06" PRIu64 "%s", (int)(extension - self->name),
                           self->name, stamp, self->run_id, serial, extension);
}

const char *lr_roller_trial_name(const lr_roller *roller, lr_arena *arena)
{
    return part_name(roller, time(NULL), 0, arena);
}

/* The time puts the parts of a run after those of the one before it, even within one second. The
 * random part keeps runs that start together apart. */
static void name_run(char out[RUN_ID_SIZE])
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(out, RUN_ID_SIZE, "%011" PRIx64 "%08" PRIx32,
                   (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000, arc4random());
}

/* ---- Making a part, without the lock ---- */

/* The rows from which a writer chose its columns are in none of the chunks. */
static bool has_rows(const lr_roller *self, const lr_chunk *chunks)
{
    const lr_writer *writer = self->sink->output.writer;
    for (const lr_chunk *chunk = chunks; chunk; chunk = chunk->next)
        if (chunk->row_count > 0)
            return true;
    return writer && lr_writer_has_columns(writer) && writer->backlog.length > 0;
}

static lr_status fill_part(const lr_roller *self, void *state, const lr_chunk *chunks,
                           lr_fault *fault)
{
    const lr_output *output = &self->sink->output;
    lr_text parts[LR_FRAME_PARTS];
    for (const lr_chunk *chunk = chunks; chunk; chunk = chunk->next) {
        LR_TRY(lr_output_frame(output, chunk, parts, fault));
        for (size_t i = 0; i < LR_COUNT(parts); i++)
            LR_TRY(self->store->add(state, parts[i], fault));
    }
    LR_TRY(lr_output_finish(output, &parts[0], fault));
    return self->store->add(state, parts[0], fault);
}

/* After LR_OK the part is full, and needs ending. */
static lr_status frame_part(lr_roller *self, void *state, const lr_chunk *chunks, lr_arena *arena,
                            lr_fault *fault)
{
    const time_t now = time(NULL);
    self->stamp = MAX(self->stamp, now); /* Names must sort even if the clock is set back. */
    const char *name = part_name(self, self->stamp, ++self->serial, arena);
    LR_TRY(name ? self->store->begin(self->sink, state, name, fault) : LR_NOMEM);
    const lr_status status = fill_part(self, state, chunks, fault);
    if (status != LR_OK)
        (void)self->store->end(self->sink, state, false, &(lr_fault){ 0 });
    return status;
}

static void finish_chunks(lr_chunk *chunks, lr_status status, const lr_fault *fault)
{
    while (chunks) {
        lr_chunk *chunk = chunks;
        chunks = chunk->next;
        chunk->done(chunk, status, fault);
    }
}

/* ---- These functions are called with the lock held ---- */

static lr_chunk *take_chunks(lr_roller *self, size_t max_bytes)
{
    lr_chunk *taken = self->first;
    lr_chunk **link = &self->first;
    size_t bytes = 0;
    for (; *link && bytes < max_bytes; link = &(*link)->next)
        bytes += (*link)->bytes.length;
    lr_chunk *rest = *link;
    *link = NULL;
    self->first = rest;
    self->waiting_bytes -= bytes;
    if (!rest) {
        self->end = &self->first;
        self->is_flushing = false;
    }
    return taken;
}

/* Only the first failure is kept, and `fault` may be NULL if there has been one. */
static void fail_waiting_chunks(lr_roller *self, lr_status status, const lr_fault *fault)
{
    if (self->failure == LR_OK && status != LR_NOMEM)
        self->fault = *fault;
    if (self->failure == LR_OK)
        self->failure = status;
    lr_chunk *chunks = take_chunks(self, SIZE_MAX);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    finish_chunks(chunks, self->failure, &self->fault);
    pthread_mutex_lock(&self->lock);
}

static int64_t due_at(const lr_roller *self)
{
    return self->is_flushing || self->waiting_bytes >= PART_BYTES
               ? 0
               : self->waiting_since + self->age_ms;
}

static void *run_thread(void *argument);

static void wake_threads(lr_roller *self)
{
    pthread_cond_broadcast(&self->changed);
    const bool is_needed = self->thread_count == 0 || (self->idle_count == 0 && !self->is_framing &&
                                                       lr_monotonic_ms() >= due_at(self));
    if (!self->first || !is_needed || self->thread_count == self->max_threads)
        return;
    if (lr_start_thread(&self->threads[self->thread_count], run_thread, self) == LR_OK) {
        self->thread_count++;
        self->idle_count++;
    } else if (self->thread_count == 0) {
        fail_waiting_chunks(self, LR_NOMEM, NULL);
    }
}

/* Gives false once the roller has failed, or is being freed. */
static bool await_part(lr_roller *self)
{
    while (self->failure == LR_OK) {
        if (!self->first || self->is_framing)
            pthread_cond_wait(&self->changed, &self->lock);
        else if (lr_monotonic_ms() < due_at(self))
            lr_wait_until(&self->changed, &self->lock, due_at(self));
        else
            return true;
    }
    return false;
}

static void make_part(lr_roller *self, void *state)
{
    lr_fault fault;
    lr_arena arena = { 0 };
    lr_chunk *chunks = take_chunks(self, PART_BYTES);
    self->is_framing = true;
    pthread_mutex_unlock(&self->lock);
    const bool is_wanted = has_rows(self, chunks);
    lr_status status = is_wanted ? frame_part(self, state, chunks, &arena, &fault) : LR_OK;

    pthread_mutex_lock(&self->lock);
    /* After a failure the output is in the middle of a file, so no other thread may use it. */
    self->is_framing = status != LR_OK;
    wake_threads(self);
    pthread_mutex_unlock(&self->lock);
    if (is_wanted && status == LR_OK)
        status = self->store->end(self->sink, state, true, &fault);
    lr_arena_release(&arena);
    finish_chunks(chunks, status, &fault);

    pthread_mutex_lock(&self->lock);
    if (status != LR_OK)
        fail_waiting_chunks(self, status, &fault);
}

/* ---- These functions take the lock themselves ---- */

static void *run_thread(void *argument)
{
    lr_roller *self = argument;
    void *state = calloc(1, self->store->state_size);
    pthread_mutex_lock(&self->lock);
    if (!state)
        fail_waiting_chunks(self, LR_NOMEM, NULL);
    while (await_part(self)) {
        self->idle_count--;
        make_part(self, state);
        self->idle_count++;
    }
    pthread_mutex_unlock(&self->lock);
    if (state && self->store->release)
        self->store->release(state);
    free(state);
    return NULL;
}

lr_roller *lr_roller_new(const lr_part_store *store, lr_sink *sink, const char *name,
                         const lr_sink_options *options)
{
    lr_roller *self = malloc(sizeof *self);
    char *copy = self ? strdup(name) : NULL;
    if (!copy) {
        free(self);
        return NULL;
    }
    const bool has_writer = sink->output.writer != NULL;
    const int64_t usual_age_ms = has_writer ? WRITER_AGE_MS : LINES_AGE_MS;
    *self = (lr_roller){
        store,
        sink,
        copy,
        .age_ms = options->roll_seconds > 0 ? (int64_t)MIN(options->roll_seconds * 1000, MAX_AGE_MS)
                                            : usual_age_ms,
        /* The rows that a writer held may go into an earlier part than their chunk does, so its
         * parts must be stored in order. */
        .max_threads = has_writer ? 1 : MIN(store->max_threads, MAX_THREADS),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .end = &self->first,
    };
    name_run(self->run_id);
    sink->is_deferred = true;
    return self;
}

void lr_roller_write(lr_roller *roller, lr_chunk *chunk)
{
    pthread_mutex_lock(&roller->lock);
    if (!roller->first)
        roller->waiting_since = lr_monotonic_ms();
    chunk->next = NULL;
    *roller->end = chunk;
    roller->end = &chunk->next;
    roller->waiting_bytes += chunk->bytes.length;
    if (roller->failure == LR_OK)
        wake_threads(roller);
    else
        fail_waiting_chunks(roller, roller->failure, NULL);
    pthread_mutex_unlock(&roller->lock);
}

void lr_roller_flush(lr_roller *roller)
{
    pthread_mutex_lock(&roller->lock);
    roller->is_flushing = roller->first != NULL;
    wake_threads(roller);
    pthread_mutex_unlock(&roller->lock);
}

void lr_roller_free(lr_roller *roller)
{
    if (!roller)
        return;
    lr_fault fault;
    pthread_mutex_lock(&roller->lock);
    fail_waiting_chunks(
        roller, lr_fail(&fault, LR_IO, "%s: gave up waiting for rows to be stored", roller->name),
        &fault);
    const uint32_t thread_count = roller->thread_count;
    pthread_mutex_unlock(&roller->lock);
    for (uint32_t i = 0; i < thread_count; i++)
        pthread_join(roller->threads[i], NULL);
    free(roller->name);
    free(roller);
}
