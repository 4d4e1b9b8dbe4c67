/* Takes a runner's input through its worker to its receivers. */
#include "api/handles.h"

/* ---- One batch ---- */

static lr_status deliver_rows(lariat_runner *runner)
{
    const lr_packed *packed = &runner->outcome.outputs[0];
    if (packed->row_count == 0)
        return LR_OK;
    lr_buffer_recycle(&runner->positions);
    uint64_t *positions =
        (uint64_t *)lr_buffer_reserve(&runner->positions, packed->row_count * sizeof *positions);
    if (!positions)
        return LR_NOMEM;
    for (size_t i = 0; i < packed->row_count; i++)
        positions[i] = runner->batch.first_record + packed->row_records[i];
    const lariat_rows rows = { .bytes = packed->bytes.data,
                               .size = packed->bytes.length,
                               .count = packed->row_count,
                               .ends = packed->row_ends,
                               .records = positions };
    return runner->on_rows(runner->user, &rows) ? LR_OK : LR_END;
}

static lr_status deliver_rejections(lariat_runner *runner)
{
    const lr_chunk error_records = lr_packed_chunk(&runner->error_records, &runner->batch);
    for (size_t i = 0; i < runner->outcome.rejection_count; i++) {
        const lr_error error = lr_outcome_error(&runner->outcome, &runner->batch, i);
        const lr_text json = lr_chunk_row(&error_records, i);
        const lariat_rejection rejection = { .record = error.position,
                                             .code = error.code,
                                             .line = error.line,
                                             .directive = error.directive,
                                             .message = error.message,
                                             .input = error.record->bytes.data,
                                             .input_size = error.record->bytes.length,
                                             .json = json.data,
                                             .json_size = json.length };
        if (!runner->on_rejection(runner->user, &rejection))
            return LR_END;
    }
    return LR_OK;
}

static lr_status transform_batch(lariat_runner *runner)
{
    const lr_task task = { .packings = &runner->output };
    LR_TRY(lr_worker_run(runner->worker, &task, &runner->batch, &runner->outcome, &runner->fault));
    const lr_tally *tally = &runner->outcome.tally;
    runner->counts.read += tally->read;
    runner->counts.emitted += tally->emitted;
    runner->counts.filtered += tally->filtered;
    runner->counts.rejected += tally->rejected;
    runner->counts.rows += tally->rows;
    return tally->rejected == 0
               ? LR_OK
               : lr_encode_errors(&runner->error_encoder, &runner->batch, &runner->outcome,
                                  &runner->error_records, &runner->fault);
}

static lr_status run_batch(lariat_runner *runner)
{
    const locale_t hosts = uselocale(runner->program->locale);
    lr_status status = transform_batch(runner);
    uselocale(hosts);
    if (status == LR_OK)
        status = deliver_rows(runner);
    if (status == LR_OK)
        status = deliver_rejections(runner);
    lr_batch_clear(&runner->batch);
    return status;
}

/* ---- Inputs ---- */

static lr_status refuse_mixture(lariat_runner *runner)
{
    return lr_fail(&runner->fault, LR_USAGE, "an input is pushed as bytes or as records, not both");
}

/* Runs the records that the framer has, until it is hungry or finished. */
static lr_status drain(lariat_runner *runner)
{
    while (!lr_framer_needs_input(runner->framer)) {
        const lr_status status = lr_framer_next(runner->framer, &runner->batch, &runner->fault);
        if (status != LR_OK)
            return status == LR_END ? LR_OK : status;
        LR_TRY(run_batch(runner));
    }
    return LR_OK;
}

static lr_status push_bytes(lariat_runner *runner, lr_text bytes)
{
    if (runner->origin)
        return refuse_mixture(runner);
    if (!runner->framer)
        LR_TRY(
            lr_framer_new(&runner->read_options, runner->source, &runner->framer, &runner->fault));
    while (bytes.length > 0) {
        LR_TRY(lr_framer_push(runner->framer, &bytes));
        LR_TRY(drain(runner));
    }
    return LR_OK;
}

static lr_status push_records(lariat_runner *runner, const char *const *records,
                              const size_t *sizes, size_t count)
{
    if (runner->framer)
        return refuse_mixture(runner);
    if (!runner->origin) {
        LR_TRY(lr_queue_origin(&runner->read_options, runner->source, &runner->origin,
                               &runner->fault));
        runner->next_record = 1;
    }
    lr_batch *batch = &runner->batch;
    for (size_t at = 0; at < count;) {
        for (size_t bytes = 0;
             at < count && bytes < LR_BATCH_BYTES && batch->count < LR_BATCH_RECORDS; at++) {
            const lr_text record = { sizes[at] > 0 ? records[at] : "", sizes[at] };
            LR_TRY(lr_batch_add(batch, (lr_record){ .bytes = record }));
            bytes += record.length;
        }
        lr_batch_place(batch, runner->origin, runner->next_record);
        runner->next_record += batch->count;
        LR_TRY(run_batch(runner));
    }
    return LR_OK;
}

lariat_status lariat_runner_push_bytes(lariat_runner *runner, const void *bytes, size_t size)
{
    if (runner->input_status == LR_OK)
        runner->input_status = push_bytes(runner, (lr_text){ bytes, size });
    return lr_public_status(runner->input_status, &runner->fault);
}

lariat_status lariat_runner_push_records(lariat_runner *runner, const char *const *records,
                                         const size_t *sizes, size_t count)
{
    if (runner->input_status == LR_OK)
        runner->input_status = push_records(runner, records, sizes, count);
    return lr_public_status(runner->input_status, &runner->fault);
}

lariat_status lariat_runner_end(lariat_runner *runner)
{
    lr_status status = runner->input_status;
    if (status == LR_OK && runner->framer) {
        lr_framer_end(runner->framer);
        status = drain(runner);
    }
    lr_batch_clear(&runner->batch);
    lr_framer_free(runner->framer);
    lr_origin_drop(runner->origin);
    runner->framer = NULL;
    runner->origin = NULL;
    runner->input_status = LR_OK;
    return lr_public_status(status, &runner->fault);
}
