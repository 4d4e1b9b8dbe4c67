#include "server/request_run.h"

#include <inttypes.h>

/* A body comes in pieces that are too small to be worth a batch each. */
enum { MIN_BATCH_BYTES = LR_BATCH_BYTES / 2 };

static lr_status keep_rows(lr_request_run *self, const lr_packed *rows, lr_fault *fault)
{
    lr_frame frame = { 0 };
    if (self->output.writer)
        LR_TRY(lr_writer_frame(self->output.writer, rows->row_count, rows->bytes.length, &frame));
    LR_TRY(lr_spill_buffer_add(&self->rows, frame.before, fault));
    LR_TRY(lr_spill_buffer_add(&self->rows, lr_buffer_view(&rows->bytes), fault));
    return lr_spill_buffer_add(&self->rows, frame.after, fault);
}

static lr_status keep_errors(lr_request_run *self, lr_fault *fault)
{
    lr_cached_run *cached_run = self->cached_run;
    if (cached_run->outcome.is_fatal) {
        const lr_error error = lr_outcome_error(&cached_run->outcome, &cached_run->batch,
                                                cached_run->outcome.rejection_count - 1);
        return lr_fail(fault, LR_REJECT, "record %" PRIu64 " was rejected: %s", error.position,
                       error.message);
    }
    LR_TRY(lr_encode_errors(&cached_run->error_encoder, &cached_run->batch, &cached_run->outcome,
                            &cached_run->errors, fault));
    return lr_spill_buffer_add(&self->errors, lr_buffer_view(&cached_run->errors.bytes), fault);
}

static lr_status run_batch(lr_request_run *self, lr_fault *fault)
{
    lr_cached_run *cached_run = self->cached_run;
    const lr_task task = { .packings = &self->output, .stops_on_error = self->stops_on_error };
    LR_TRY(
        lr_worker_run(cached_run->worker, &task, &cached_run->batch, &cached_run->outcome, fault));
    lr_tally_add(&self->tally, &cached_run->outcome.tally);
    LR_TRY(keep_rows(self, &cached_run->outcome.outputs[0], fault));
    if (cached_run->outcome.rejection_count > 0)
        LR_TRY(keep_errors(self, fault));
    if (self->rows.size + self->errors.size <= self->max_bytes)
        return LR_OK;
    lr_fault_set(fault, LR_FAULT_LIMIT,
                 "the rows and error records are over %" PRIu64 " bytes (--max-reply)",
                 self->max_bytes);
    return LR_REJECT;
}

/* Runs whatever whole records the framer has. */
static lr_status digest(lr_request_run *self, lr_fault *fault)
{
    if (!self->cached_run)
        LR_TRY(lr_cached_run_take(self->program, &self->cached_run, fault));
    self->undigested = 0;
    lr_batch *batch = &self->cached_run->batch;
    while (!lr_framer_needs_input(self->framer)) {
        const lr_status status = lr_framer_next(self->framer, batch, fault);
        if (status != LR_OK)
            return status == LR_END ? LR_OK : status == LR_IO ? LR_INVALID : status;
        if (batch->count > 0)
            LR_TRY(run_batch(self, fault));
        lr_batch_clear(batch);
    }
    return LR_OK;
}

lr_status lr_request_run_feed(lr_request_run *request_run, lr_text bytes, lr_fault *fault)
{
    while (bytes.length > 0) {
        const size_t before = bytes.length;
        LR_TRY(lr_framer_push(request_run->framer, &bytes));
        request_run->undigested += before - bytes.length;
        if (request_run->undigested >= MIN_BATCH_BYTES)
            LR_TRY(digest(request_run, fault));
    }
    return LR_OK;
}

static void give_back_cached_run(lr_request_run *self)
{
    if (!self->cached_run)
        return;
    if (self->output.writer)
        lr_worker_forget_encoders(self->cached_run->worker);
    lr_cached_run_give_back(self->program, self->cached_run);
    self->cached_run = NULL;
}

lr_status lr_request_run_finish(lr_request_run *request_run, lr_fault *fault)
{
    lr_framer_end(request_run->framer);
    LR_TRY(digest(request_run, fault));
    give_back_cached_run(request_run);
    lr_text last = { 0 };
    if (request_run->output.writer)
        LR_TRY(lr_writer_finish(request_run->output.writer, &last, fault));
    return lr_spill_buffer_add(&request_run->rows, last, fault);
}

void lr_request_run_release(lr_request_run *request_run)
{
    give_back_cached_run(request_run);
    lr_framer_free(request_run->framer);
    if (request_run->output.writer)
        lr_writer_free(request_run->output.writer);
    lr_spill_buffer_release(&request_run->rows);
    lr_spill_buffer_release(&request_run->errors);
    lr_version_drop(request_run->program);
}
