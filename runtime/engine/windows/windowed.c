/* How a windowed operator works.
 *
 * Taking rows. `pass` has the node's own operator check a row and cut it down, and rejects it if it
 * is late. `push` adds it to a log, with its message's identity, and holds the batch's token. The
 * logs are synced, and the tokens released, when the queue runs dry or after a tenth of a second.
 * So a row is on disk before its message is acknowledged, and it may be there more than once.
 *
 * Closing. `flush` asks the windows for logs that are due, and replays them without their repeats
 * through a fresh operator of the node's own. All the batches that come of that share one token.
 * Once it says that they are stored, the windows are told, and remove the logs. A crash before then
 * makes the next run replay the same logs, which gives the same rows. */
#include "runtime/engine/windows/windowed.h"

#include "runtime/base/clock.h"
#include "runtime/engine/operators/results.h"
#include "runtime/engine/windows/replay.h"
#include "runtime/engine/windows/windows.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/formats/protobuf/wire.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <zlib.h>

enum { SYNC_AFTER_MS = 100, MAX_UNSYNCED_BYTES = 4 << 20, MAX_TOKENS = 1024 };

typedef struct pending_closing {
    STAILQ_ENTRY(pending_closing) link;
    lr_closing closing;
    atomic_bool is_stored;
} pending_closing;

/* The closing whose rows are being given out. */
typedef struct replaying {
    const lr_closing *closing; /* NULL if there is none */
    lr_ack *ack;
    lr_operator inner;
    size_t log_number;
    bool has_given_rows;
} replaying;

typedef struct windowed {
    const lr_node *node;
    lr_operator_environment environment;
    lr_checkpoint *checkpoint;
    lr_windows *windows;
    lr_operator checker; /* is only asked to `pass`; may be empty */
    lr_buffer identity;

    lr_ack *tokens[MAX_TOKENS]; /* that wait for the next sync */
    uint32_t token_count;
    int64_t sync_at;

    STAILQ_HEAD(, pending_closing) pending; /* oldest first */
    replaying current;
    lr_replay replay;
    lr_context *cx;
    lr_results results;
    lr_operator_counts counts;
} windowed;

lr_status lr_end_all_inputs(lr_operator taker, const lr_node *node, lr_fault *fault)
{
    for (uint32_t i = 0; taker.ops->end_input && i < node->inputs.count; i++)
        LR_TRY(taker.ops->end_input(taker.state, i, fault));
    return LR_OK;
}

/* ---- Taking rows ---- */

static lr_status sync_logs(windowed *self, lr_fault *fault)
{
    const lr_status status = lr_log_set_sync(&self->windows->set, fault);
    self->checkpoint->unsynced_count -= self->token_count > 0;
    for (uint32_t i = 0; i < self->token_count; i++)
        lr_ack_release(self->tokens[i], status == LR_OK);
    self->token_count = 0;
    return status;
}

static lr_status hold_token(windowed *self, lr_ack *ack, lr_fault *fault)
{
    if (self->token_count == MAX_TOKENS || self->windows->set.unsynced_bytes > MAX_UNSYNCED_BYTES)
        LR_TRY(sync_logs(self, fault));
    if (self->token_count == 0) {
        self->checkpoint->unsynced_count++;
        self->sync_at = lr_monotonic_ms() + SYNC_AFTER_MS;
    }
    if (self->token_count == 0 || self->tokens[self->token_count - 1] != ack)
        self->tokens[self->token_count++] = lr_ack_hold(ack);
    return LR_OK;
}

static lr_status pass(void *state, lr_context *cx, uint32_t input, lr_rows *rows)
{
    windowed *self = state;
    const lr_operator checker = self->checker;
    const lr_status status = checker.ops && checker.ops->pass
                                 ? checker.ops->pass(checker.state, cx, input, rows)
                                 : LR_HOLD;
    if (status != LR_HOLD)
        return status;
    int64_t start = 0;
    LR_TRY(self->windows->ops->place(self->windows, cx, rows->rows, &start));
    return LR_HOLD;
}

/* An id is unique only within its topic, which may be made again, so more than the id counts. A
 * record without one has no identity, and is never taken for a repeat. */
static void write_message_identity(const lr_provenance *from, lr_buffer *out)
{
    const lr_record *record = &from->batch->records[from->record];
    const lr_message *message = record->message;
    lr_buffer_clear(out);
    if (!message || message->id.length == 0)
        return;
    lr_put_counted_text(out, message->id);
    lr_put_varint(out, message->is_time_assumed ? 0 : (uint64_t)message->published_micros);
    lr_put_varint(out, crc32_z(0, (const Bytef *)record->bytes.data, record->bytes.length));
    lr_put_varint(out, from->input);
}

/* No two results of a window are equal, and each has the start of its window in it. The names of
 * its columns are left out, since a new version of the program may change those. */
static lr_status write_result_identity(const lr_provenance *from, lr_buffer *out)
{
    lr_text values = from->batch->records[from->record].bytes;
    uint64_t length = 0;
    lr_text header;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (lr_take_varint(&values, &length))
        (void)lr_take_bytes(&values, length, &header);
    if (!SHA256((const uint8_t *)values.data, values.length, digest))
        return LR_NOMEM;
    lr_buffer_clear(out);
    lr_buffer_append(out, digest, sizeof digest / 2);
    lr_put_varint(out, from->input);
    return LR_OK;
}

typedef struct placed_row {
    int64_t start;
    size_t packed_end;
} placed_row;

static lr_status add_entry(windowed *self, int64_t start, lr_log_entry entry)
{
    lr_windows *windows = self->windows;
    const lr_status admitted =
        windows->ops->admit ? windows->ops->admit(windows, entry.identity) : LR_OK;
    if (admitted == LR_DROP) {
        self->counts.filtered_records += entry.is_only_use;
        return LR_OK;
    }
    LR_TRY(admitted);
    lr_log *log = NULL;
    LR_TRY(lr_log_set_add(&windows->set, start, entry, self->checkpoint->now_ms, &log));
    log->quiet_since = self->checkpoint->listened_ms;
    return LR_OK;
}

/* All that can reject the record is done before any of its rows is added. */
static lr_status push(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    windowed *self = state;
    placed_row *placed = LR_NEW_ARRAY(&cx->arena, placed_row, rows.count);
    if (!placed)
        return LR_NOMEM;
    lr_buffer packed = lr_scratch(cx);
    for (uint32_t i = 0; i < rows.count; i++) {
        LR_TRY(self->windows->ops->place(self->windows, cx, &rows.rows[i], &placed[i].start));
        LR_TRY(lr_pack_row(cx, &rows.rows[i], &packed));
        placed[i].packed_end = packed.length;
    }
    LR_TRY(lr_buffer_status(&packed));

    LR_TRY(hold_token(self, from->batch->ack, &cx->fault));
    if (self->windows->earlier)
        LR_TRY(write_result_identity(from, &self->identity));
    else
        write_message_identity(from, &self->identity);
    const size_t message_length = self->identity.length;
    for (uint32_t i = 0; i < rows.count; i++) {
        self->identity.length = message_length;
        if (message_length > 0)
            lr_put_varint(&self->identity, i);
        LR_TRY(lr_buffer_status(&self->identity));
        const lr_text row = lr_text_slice(
            lr_buffer_view(&packed), i > 0 ? placed[i - 1].packed_end : 0, placed[i].packed_end);
        LR_TRY(add_entry(self, placed[i].start,
                         (lr_log_entry){ lr_buffer_view(&self->identity), row, from->input,
                                         from->is_only_use && rows.count == 1 }));
    }
    return LR_OK;
}

/* ---- Closing windows ---- */

static void note_stored(void *owner, void *receipt, bool is_stored)
{
    (void)owner;
    ((pending_closing *)receipt)->is_stored = is_stored;
}

static void forget_oldest_closing(windowed *self)
{
    pending_closing *oldest = STAILQ_FIRST(&self->pending);
    STAILQ_REMOVE_HEAD(&self->pending, link);
    free(oldest->closing.logs);
    free(oldest);
}

static lr_status finish_stored_closings(windowed *self, lr_fault *fault)
{
    pending_closing *oldest = NULL;
    while ((oldest = STAILQ_FIRST(&self->pending)) && oldest->is_stored) {
        oldest->is_stored = false; /* so that it is not tried again after a failure */
        LR_TRY(self->windows->ops->finish(self->windows, &oldest->closing, fault));
        forget_oldest_closing(self);
    }
    return LR_OK;
}

static bool is_stopping(const windowed *self)
{
    return self->checkpoint->is_stopping && *self->checkpoint->is_stopping;
}

/* Gives LR_END if no window is due. */
static lr_status begin_replay(windowed *self, bool has_ended, lr_fault *fault)
{
    lr_closing closing = { 0 };
    const lr_status status =
        self->windows->ops->close_next(self->windows, has_ended, &closing, fault);
    pending_closing *added = status == LR_OK ? calloc(1, sizeof *added) : NULL;
    if (!added) {
        free(closing.logs);
        return status == LR_OK ? LR_NOMEM : status;
    }
    added->closing = closing;
    STAILQ_INSERT_TAIL(&self->pending, added, link);
    self->current = (replaying){ &added->closing, lr_ack_new(note_stored, self, added) };
    if (!self->current.ack)
        return LR_NOMEM;
    /* A replay may take long, and the queue should not wait for it. */
    LR_TRY(sync_logs(self, fault));
    return self->node->open(self->node, &self->environment, &self->current.inner, fault);
}

static void end_replay(windowed *self, bool is_whole)
{
    replaying *current = &self->current;
    lr_replay_close(&self->replay);
    if (is_whole)
        lr_operator_collect_counts(current->inner, &self->counts);
    if (current->inner.ops)
        current->inner.ops->free(current->inner.state);
    lr_ack_release(current->ack, is_whole);
    *current = (replaying){ 0 };
}

static lr_status give_rows(windowed *self, lr_rows rows, lr_batch *out)
{
    for (uint32_t i = 0; i < rows.count; i++) {
        lr_buffer packed = lr_scratch(self->cx);
        LR_TRY(lr_pack_row(self->cx, &rows.rows[i], &packed));
        LR_TRY(lr_buffer_status(&packed));
        LR_TRY(lr_results_add(&self->results, out, lr_buffer_view(&packed), NULL));
    }
    return LR_OK;
}

/* Does for one row what an executor would. A failure is in the context's fault. */
static lr_status run_entry(windowed *self, const lr_log_entry *entry, lr_batch *out)
{
    static const lr_batch no_batch;
    const lr_operator inner = self->current.inner;
    lr_context *cx = self->cx;
    lr_context_next_record(cx);
    lr_row row;
    LR_TRY(lr_unpack_row(cx, entry->row, &row));
    lr_rows rows = { &row, 1 };
    const lr_status status =
        inner.ops->pass ? inner.ops->pass(inner.state, cx, entry->input, &rows) : LR_HOLD;
    if (status == LR_HOLD)
        return inner.ops->push(inner.state, cx,
                               &(lr_provenance){ entry->input, &no_batch, 0, entry->is_only_use },
                               rows);
    return status == LR_OK ? give_rows(self, rows, out) : status;
}

/* Gives LR_END after the last entry of the log that is open. */
static lr_status replay_entry(windowed *self, lr_batch *out, lr_fault *fault)
{
    lr_log_entry entry;
    lr_status status = lr_replay_next(&self->replay, &entry, fault);
    if (status != LR_OK && status != LR_DROP)
        return status;
    if (entry.input >= self->node->inputs.count)
        entry.input = 0; /* The program has fewer inputs than the one that wrote the log. */
    if (status == LR_OK)
        status = run_entry(self, &entry, out);
    self->counts.filtered_records += status == LR_DROP && entry.is_only_use;
    if (status == LR_OK || status == LR_DROP)
        return LR_OK;
    if (status == LR_REJECT)
        return lr_results_add(&self->results, out, entry.row, &self->cx->fault);
    *fault = self->cx->fault;
    return status;
}

/* Leaves the batch empty only if the closing has no more rows. */
static lr_status continue_replay(windowed *self, lr_batch *out, lr_fault *fault)
{
    replaying *current = &self->current;
    const atomic_bool *is_cancelled = self->environment.is_cancelled;
    while (current->log_number < current->closing->count) {
        if (lr_has_enough_results(out))
            return LR_OK;
        /* Once some rows are out, the rest follow, so that a stop does not cause a repeat. */
        self->replay.is_stopping = current->has_given_rows || out->count > 0
                                       ? is_cancelled
                                       : self->checkpoint->is_stopping;
        if ((self->replay.is_stopping && *self->replay.is_stopping) ||
            (is_cancelled && *is_cancelled))
            return LR_CANCELLED;
        if (!self->replay.reader.log)
            LR_TRY(lr_replay_open(&self->replay, current->closing->logs[current->log_number],
                                  &self->windows->set.folder, fault));
        const lr_status status = replay_entry(self, out, fault);
        if (status != LR_END) {
            LR_TRY(status);
            continue;
        }
        lr_replay_close(&self->replay);
        if (++current->log_number == current->closing->count)
            LR_TRY(lr_end_all_inputs(current->inner, self->node, fault));
    }
    return out->count == 0 && current->inner.ops->flush
               ? current->inner.ops->flush(current->inner.state, true, out, fault)
               : LR_OK;
}

static lr_status flush(void *state, bool has_ended, lr_batch *out, lr_fault *fault)
{
    windowed *self = state;
    if (self->token_count > 0 && (has_ended || self->checkpoint->has_run_dry || is_stopping(self) ||
                                  lr_monotonic_ms() >= self->sync_at))
        LR_TRY(sync_logs(self, fault));
    LR_TRY(finish_stored_closings(self, fault));
    if (!self->current.closing) {
        /* Until the queue is first read, a later join may still be reading its files. */
        if (is_stopping(self) || self->checkpoint->now_ms == 0)
            return LR_OK;
        const lr_status begun = begin_replay(self, has_ended, fault);
        if (begun != LR_OK)
            return begun == LR_END ? LR_OK : begun;
    }
    const lr_status status = continue_replay(self, out, fault);
    if (status == LR_OK && out->count > 0) {
        self->current.has_given_rows = true;
        out->ack = lr_ack_hold(self->current.ack);
        return LR_OK;
    }
    const bool is_left_for_later =
        status == LR_CANCELLED && !self->current.has_given_rows && out->count == 0;
    end_replay(self, status == LR_OK);
    return status == LR_OK ? LR_AGAIN : is_left_for_later && is_stopping(self) ? LR_OK : status;
}

static lr_operator_counts take_counts(void *state)
{
    windowed *self = state;
    const lr_operator_counts counts = self->counts;
    self->counts = (lr_operator_counts){ 0 };
    return counts;
}

/* ---- Opening ---- */

/* A failure here loses nothing: messages are handed back, or a window's rows are written again. */
static void free_windowed(void *state)
{
    windowed *self = state;
    lr_windows *windows = self->windows;
    lr_fault ignored;
    end_replay(self, false);
    if (self->token_count > 0)
        (void)sync_logs(self, &ignored);
    (void)finish_stored_closings(self, &ignored);
    while (!STAILQ_EMPTY(&self->pending))
        forget_oldest_closing(self);
    if (windows && windows->ops->release)
        windows->ops->release(windows);
    if (windows)
        lr_log_set_release(&windows->set);
    free(windows);
    if (self->checker.ops)
        self->checker.ops->free(self->checker.state);
    lr_buffer_release(&self->identity);
    lr_results_release(&self->results);
    lr_context_free(self->cx);
    free(self);
}

lr_status lr_windowed_open(const lr_node *node, const lr_windowed_options *options,
                           const lr_operator_environment *environment, lr_operator *out,
                           lr_fault *fault)
{
    static const lr_operator_ops ops = { .push = push,
                                         .flush = flush,
                                         .free = free_windowed,
                                         .pass = pass,
                                         .take_counts = take_counts };
    windowed *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    *out = (lr_operator){ &ops, self };
    self->node = node;
    self->environment = *environment;
    self->checkpoint = options->checkpoint;
    self->replay.max_identities = LR_REPLAY_IDENTITIES;
    self->results.name = node->name;
    STAILQ_INIT(&self->pending);

    const lr_windows_ops *kind =
        options->window.slide_ms > 0 ? &lr_arrival_windows : &lr_event_windows;
    if (!(self->cx = lr_context_new(environment->limits)) ||
        !(self->windows = calloc(1, kind->size)))
        return LR_NOMEM;
    self->cx->is_cancelled = environment->is_cancelled;
    const windowed *earlier = options->earlier.state;
    *self->windows = (lr_windows){ kind, options->window, options->checkpoint,
                                   earlier ? earlier->windows : NULL };
    /* An operator that sends rows on learns from each one that it is shown, so it cannot check. */
    if (!node->passes_rows)
        LR_TRY(node->open(node, environment, &self->checker, fault));
    LR_TRY(
        lr_log_set_open(&self->windows->set, &options->checkpoint->folder, options->folder, fault));
    return kind->recover(self->windows, fault);
}
