#include "server/request_run.h"

#include <inttypes.h>

/* A body comes in pieces that are too small to be worth a batch each. */
enum { LEAST_BATCH_BYTES = LR_BATCH_BYTES / 2 };

static lr_status keep_rows(lr_conversion *self, const lr_packed *rows, lr_fault *fault)
{
    lr_frame frame = { 0 };
    if (self->packing.writer)
        LR_TRY(lr_writer_frame(self->packing.writer, rows->row_count, rows->bytes.length, &frame));
    LR_TRY(lr_stash_add(&self->rows, frame.before, fault));
    LR_TRY(lr_stash_add(&self->rows, lr_buffer_view(&rows->bytes), fault));
    return lr_stash_add(&self->rows, frame.after, fault);
}

static lr_status keep_errors(lr_conversion *self, lr_fault *fault)
{
    lr_rig *rig = self->rig;
    if (rig->outcome.is_fatal) {
        const lr_error error =
            lr_outcome_error(&rig->outcome, &rig->batch, rig->outcome.rejection_count - 1);
        return lr_fail(fault, LR_REJECT, "record %" PRIu64 " was rejected: %s", error.position,
                       error.message);
    }
    LR_TRY(lr_pack_errors(&rig->error_packer, &rig->batch, &rig->outcome, &rig->errors, fault));
    return lr_stash_add(&self->errors, lr_buffer_view(&rig->errors.bytes), fault);
}

static lr_status run_batch(lr_conversion *self, lr_fault *fault)
{
    lr_rig *rig = self->rig;
    const lr_task task = { .packings = &self->packing, .stops_on_error = self->stops_on_error };
    LR_TRY(lr_worker_run(rig->worker, &task, &rig->batch, &rig->outcome, fault));
    lr_tally_add(&self->tally, &rig->outcome.tally);
    LR_TRY(keep_rows(self, &rig->outcome.outputs[0], fault));
    if (rig->outcome.rejection_count > 0)
        LR_TRY(keep_errors(self, fault));
    if (self->rows.size + self->errors.size <= self->most_bytes)
        return LR_OK;
    lr_fault_set(fault, LR_FAULT_LIMIT,
                 "the rows and error records are over %" PRIu64 " bytes (--max-reply)",
                 self->most_bytes);
    return LR_REJECT;
}

/* Runs whatever whole records the framer has. */
static lr_status digest(lr_conversion *self, lr_fault *fault)
{
    if (!self->rig)
        LR_TRY(lr_rig_take(self->release, &self->rig, fault));
    self->undigested = 0;
    lr_batch *batch = &self->rig->batch;
    while (!lr_framer_is_hungry(self->framer)) {
        const lr_status status = lr_framer_next(self->framer, batch, fault);
        if (status != LR_OK)
            return status == LR_END ? LR_OK : status == LR_IO ? LR_INVALID : status;
        if (batch->count > 0)
            LR_TRY(run_batch(self, fault));
        lr_batch_clear(batch);
    }
    return LR_OK;
}

lr_status lr_conversion_feed(lr_conversion *conversion, lr_text bytes, lr_fault *fault)
{
    while (bytes.length > 0) {
        const size_t before = bytes.length;
        LR_TRY(lr_framer_push(conversion->framer, &bytes));
        conversion->undigested += before - bytes.length;
        if (conversion->undigested >= LEAST_BATCH_BYTES)
            LR_TRY(digest(conversion, fault));
    }
    return LR_OK;
}

static void give_back_rig(lr_conversion *self)
{
    if (!self->rig)
        return;
    if (self->packing.writer)
        lr_worker_forget_encoders(self->rig->worker);
    lr_rig_give_back(self->release, self->rig);
    self->rig = NULL;
}

lr_status lr_conversion_finish(lr_conversion *conversion, lr_fault *fault)
{
    lr_framer_end(conversion->framer);
    LR_TRY(digest(conversion, fault));
    give_back_rig(conversion);
    lr_text last = { 0 };
    if (conversion->packing.writer)
        LR_TRY(lr_writer_finish(conversion->packing.writer, &last, fault));
    return lr_stash_add(&conversion->rows, last, fault);
}

void lr_conversion_release(lr_conversion *conversion)
{
    give_back_rig(conversion);
    lr_framer_free(conversion->framer);
    if (conversion->packing.writer)
        lr_writer_free(conversion->packing.writer);
    lr_stash_release(&conversion->rows);
    lr_stash_release(&conversion->errors);
    lr_release_drop(conversion->release);
}
