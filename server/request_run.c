#include "server/request_run.h"

#include <inttypes.h>

/* A body comes in pieces that are too small to be worth a batch each. */
enum { MIN_BATCH_BYTES = LR_BATCH_BYTES / 2 };

static lr_status keep(lr_request_run *self, lr_spill_buffer *buffer, lr_text bytes, lr_fault *fault)
{
    if (self->rows.size + self->errors.size + bytes.length > self->max_bytes)
        return lr_fail(fault, LR_TOO_LARGE,
                       "the rows and error records are over %" PRIu64 " bytes (--max-reply)",
                       self->max_bytes);
    const lr_status status = lr_spill_buffer_add(buffer, bytes, fault);
    self->has_write_failed = status != LR_OK;
    return status;
}

static lr_status keep_rows(void *user, uint32_t sink, const lr_chunk *rows, lr_fault *fault)
{
    (void)sink;
    lr_request_run *self = user;
    lr_text parts[LR_FRAME_PARTS];
    LR_TRY(lr_output_frame(&self->output, rows, parts, fault));
    for (size_t i = 0; i < LR_COUNT(parts); i++)
        LR_TRY(keep(self, &self->rows, parts[i], fault));
    return LR_OK;
}

static lr_status keep_error(void *user, const lr_error *error, lr_text json, lr_fault *fault)
{
    lr_request_run *self = user;
    if (error->is_fatal)
        return lr_fail(fault, LR_REJECT, "record %" PRIu64 " was rejected: %s", error->position,
                       error->message);
    return keep(self, &self->errors, json, fault);
}

/* A run is taken only once there are records for it, so that a slow client does not hold one. */
static lr_status take_run(lr_request_run *self, lr_fault *fault)
{
    if (self->run)
        return LR_OK;
    self->run = lr_version_take_run(self->program);
    const lr_direct_config config = { &self->output,
                                      { self->stops_on_error, .is_cancelled = self->is_cancelled },
                                      { keep_rows, keep_error, self } };
    return self->run ? lr_direct_run_begin(self->run, &config, &self->tally, fault) : LR_NOMEM;
}

/* The framer gives LR_IO for a body that cannot be read, which is the client's fault. */
static lr_status blame_body(const lr_request_run *self, lr_status status)
{
    return status == LR_IO && !self->has_write_failed ? LR_INVALID : status;
}

lr_status lr_request_run_feed(lr_request_run *request_run, lr_text bytes, lr_fault *fault)
{
    while (bytes.length > 0) {
        const size_t before = bytes.length;
        LR_TRY(lr_framer_push(request_run->framer, &bytes));
        request_run->waiting_bytes += before - bytes.length;
        if (request_run->waiting_bytes < MIN_BATCH_BYTES)
            continue;
        request_run->waiting_bytes = 0;
        LR_TRY(take_run(request_run, fault));
        LR_TRY(blame_body(request_run,
                          lr_direct_run_drain(request_run->run, request_run->framer, fault)));
    }
    return LR_OK;
}

static void give_back_run(lr_request_run *self)
{
    if (!self->run)
        return;
    lr_direct_run_forget_input(self->run);
    lr_version_give_back_run(self->program, self->run);
    self->run = NULL;
}

lr_status lr_request_run_finish(lr_request_run *request_run, lr_fault *fault)
{
    LR_TRY(take_run(request_run, fault));
    LR_TRY(blame_body(request_run,
                      lr_direct_run_finish(request_run->run, request_run->framer, fault)));
    give_back_run(request_run);
    lr_text last;
    LR_TRY(lr_output_finish(&request_run->output, &last, fault));
    return keep(request_run, &request_run->rows, last, fault);
}

void lr_request_run_release(lr_request_run *request_run)
{
    give_back_run(request_run);
    lr_framer_free(request_run->framer);
    lr_output_release(&request_run->output);
    lr_spill_buffer_release(&request_run->rows);
    lr_spill_buffer_release(&request_run->errors);
    lr_version_drop(request_run->program);
}
