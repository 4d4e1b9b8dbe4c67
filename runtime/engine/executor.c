#include "runtime/engine/executor.h"

#include "runtime/data/schema/fit.h"
#include "runtime/formats/decode.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the worker keeps for one output. */
typedef struct outlet {
    const lr_schema *schema;
    const lr_encoder *encoder;
    void *encoder_state;
    bool is_holding; /* its writer has yet to settle */
} outlet;

struct lr_worker {
    lr_transform *transform;
    lr_context *cx;
    void *state;
    bool is_started;
    lr_rows *rows;
    outlet *outlets;
};

lr_status lr_worker_new(lr_transform *transform, const lr_limits *limits, lr_worker **out,
                        lr_fault *fault)
{
    *out = NULL;
    lr_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return LR_NOMEM;
    worker->transform = transform;
    worker->cx = lr_context_new(limits);
    if (worker->cx) {
        worker->rows = LR_NEW_ARRAY(&worker->cx->lasting, lr_rows, transform->output_count);
        worker->outlets = LR_NEW_ARRAY(&worker->cx->lasting, outlet, transform->output_count);
    }
    lr_status status = worker->rows && worker->outlets ? LR_OK : LR_NOMEM;
    if (status == LR_OK && transform->ops->start) {
        status = transform->ops->start(transform, worker->cx, &worker->state, fault);
        worker->is_started = status == LR_OK;
    }
    if (status == LR_OK)
        *out = worker;
    else
        lr_worker_free(worker);
    return status;
}

void lr_worker_forget_encoders(lr_worker *worker)
{
    for (uint32_t i = 0; worker->outlets && i < worker->transform->output_count; i++) {
        free(worker->outlets[i].encoder_state);
        worker->outlets[i] = (outlet){ 0 };
    }
}

void lr_worker_free(lr_worker *worker)
{
    if (!worker)
        return;
    if (worker->is_started)
        worker->transform->ops->finish(worker->transform, worker->state);
    lr_worker_forget_encoders(worker);
    lr_context_free(worker->cx);
    free(worker);
}

static bool is_holding(const lr_output *output_spec)
{
    return output_spec->writer && !lr_writer_has_columns(output_spec->writer);
}

bool lr_worker_needs_order(const lr_worker *worker, const lr_task *task, const lr_batch *batch)
{
    for (uint32_t i = 0; i < worker->transform->output_count; i++)
        if (is_holding(&task->packings[i]))
            return true;
    return batch->count > 0 && lr_transform_is_learning(worker->transform, batch->origin);
}

static lr_status prepare_outlets(lr_worker *worker, const lr_task *task)
{
    for (uint32_t i = 0; i < worker->transform->output_count; i++) {
        const lr_encoder *encoder = task->packings[i].encoder;
        outlet *out = &worker->outlets[i];
        if (out->encoder != encoder) {
            free(out->encoder_state);
            *out = (outlet){ .encoder_state = calloc(1, encoder->state_size + 1) };
            if (!out->encoder_state)
                return LR_NOMEM;
            out->encoder = encoder;
        }
        out->schema = lr_transform_schema(worker->transform, i);
        out->is_holding = is_holding(&task->packings[i]);
    }
    return LR_OK;
}

/* ---- One record ---- */

/* Outputs may share their rows, so the fitted ones go elsewhere. */
static lr_status fit_rows(lr_context *cx, const lr_schema *schema, lr_rows *rows)
{
    lr_row *fitted = LR_NEW_ARRAY(&cx->arena, lr_row, rows->count);
    if (!fitted)
        return LR_NOMEM;
    for (uint32_t i = 0; i < rows->count; i++)
        LR_TRY(lr_schema_fit(cx, schema, LR_FIT_DECLARED, &rows->rows[i], &fitted[i]));
    rows->rows = fitted;
    return LR_OK;
}

static lr_status write_output(lr_worker *worker, const lr_output *output_spec, uint32_t output,
                              uint32_t record, lr_packed *packed)
{
    lr_context *cx = worker->cx;
    lr_rows *rows = &worker->rows[output];
    const outlet *out = &worker->outlets[output];
    if (out->schema)
        LR_TRY(fit_rows(cx, out->schema, rows));
    const size_t length_before = packed->bytes.length;
    for (uint32_t i = 0; !out->is_holding && i < rows->count; i++) {
        LR_TRY(lr_pack(output_spec, out->encoder_state, cx, &rows->rows[i], record, packed));
        if (LR_UNLIKELY(packed->bytes.length - length_before > cx->limits.record_memory))
            return lr_reject_limit(cx, record_memory);
    }
    return LR_OK;
}

/* Holding cannot be undone, so it comes after everything else that may reject. */
static lr_status hold_rows(lr_worker *worker, const lr_task *task, uint32_t output_count)
{
    for (uint32_t i = 0; i < output_count; i++) {
        const lr_rows rows = worker->rows[i];
        if (LR_LIKELY(!worker->outlets[i].is_holding) || rows.count == 0)
            continue;
        LR_TRY(lr_writer_hold(task->packings[i].writer, worker->cx, rows.rows, rows.count));
        worker->outlets[i].is_holding = is_holding(&task->packings[i]);
    }
    return LR_OK;
}

static void take_back_rows(lr_outcome *outcome, uint32_t record)
{
    for (uint32_t i = 0; i < outcome->output_count; i++) {
        lr_packed *packed = &outcome->outputs[i];
        while (packed->row_count > 0 && packed->row_records[packed->row_count - 1] == record)
            packed->row_count--;
        packed->bytes.length = packed->row_count > 0 ? packed->row_ends[packed->row_count - 1] : 0;
    }
}

/* Writes all of a record's rows or none. */
static lr_status write_rows(lr_worker *worker, const lr_task *task, uint32_t record,
                            lr_outcome *outcome)
{
    uint64_t total = outcome->tally.rows;
    lr_status status = LR_OK;
    for (uint32_t i = 0; status == LR_OK && i < outcome->output_count; i++) {
        lr_rows *rows = &worker->rows[i];
        if (LR_UNLIKELY(task->max_rows > 0) && rows->count > task->max_rows - total)
            rows->count = (uint32_t)(task->max_rows - total);
        total += rows->count;
        status = write_output(worker, &task->packings[i], i, record, &outcome->outputs[i]);
    }
    if (status == LR_OK)
        status = hold_rows(worker, task, outcome->output_count);
    if (LR_LIKELY(status == LR_OK)) {
        outcome->tally.rows = total;
        return LR_OK;
    }
    take_back_rows(outcome, record);
    if (status == LR_REJECT && worker->cx->fault.code == LR_FAULT_FAILED)
        worker->cx->fault.code = LR_FAULT_OUTPUT_REFUSED;
    return status;
}

/* `record` must last as long as the rows, which may be the record itself. */
static inline lr_status transform_record(lr_worker *worker, lr_decoder *decoder,
                                         const lr_record *input, lr_row *record)
{
    lr_context_next_record(worker->cx);
    for (uint32_t i = 0; i < worker->transform->output_count; i++)
        worker->rows[i].count = 0;
    LR_TRY(lr_decode(decoder, input, record));
    return worker->transform->ops->apply(worker->state, record, worker->rows);
}

static bool is_over_memory_limit(const lr_context *cx, lr_status status)
{
    return status == LR_NOMEM && cx->arena.over_limit;
}

static lr_status count_setback(lr_worker *worker, const lr_task *task, lr_status status,
                               uint32_t record, lr_outcome *outcome)
{
    lr_context *cx = worker->cx;
    if (status == LR_DROP) {
        outcome->tally.filtered++;
        return LR_OK;
    }
    if (is_over_memory_limit(cx, status))
        status =
            lr_reject_as(cx, LR_FAULT_LIMIT,
                         "the record needs more memory than the system gives, or than the %" PRIu64
                         " bytes of --max-record-memory",
                         cx->limits.record_memory);
    if (status != LR_REJECT)
        return status;
    outcome->tally.rejected++;
    outcome->is_fatal = task->stops_on_error || cx->fault.handling == LR_HANDLING_FATAL;
    outcome->is_cut_short = outcome->is_fatal;
    return lr_outcome_reject(outcome, record, &cx->fault);
}

static inline lr_status run_record(lr_worker *worker, const lr_task *task, lr_decoder *decoder,
                                   const lr_record *input, lr_outcome *outcome)
{
    const uint32_t index = (uint32_t)outcome->tally.read++;
    outcome->tally.bytes_read += input->bytes.length;
    lr_row record;
    const lr_status status = transform_record(worker, decoder, input, &record);
    if (LR_UNLIKELY(status != LR_OK))
        LR_TRY(count_setback(worker, task, status, index, outcome));
    if (status != LR_OK && status != LR_REJECT)
        return LR_OK;
    const lr_status written = write_rows(worker, task, index, outcome);
    if (LR_UNLIKELY(status == LR_REJECT)) {
        outcome->tally.collected +=
            written == LR_OK && worker->cx->fault.handling == LR_HANDLING_COLLECTED;
        return written == LR_REJECT || is_over_memory_limit(worker->cx, written) ? LR_OK : written;
    }
    if (LR_UNLIKELY(written != LR_OK))
        return count_setback(worker, task, written, index, outcome);
    outcome->tally.emitted++;
    return LR_OK;
}

/* ---- One batch ---- */

/* Shows the transform a header that came before the records it is about to see. */
static lr_status recall_header(lr_worker *worker, lr_decoder decoder, const lr_origin *origin)
{
    if (!origin->header.data || lr_is_delimited(origin->format))
        return LR_OK;
    decoder.is_known_utf8 = false;
    lr_row record;
    const lr_status status =
        transform_record(worker, &decoder, &(lr_record){ .bytes = origin->header }, &record);
    return status == LR_NOMEM && !is_over_memory_limit(worker->cx, status) ? LR_NOMEM : LR_OK;
}

static lr_status run_records(lr_worker *worker, const lr_task *task, const lr_batch *batch,
                             lr_outcome *outcome)
{
    const lr_transform *transform = worker->transform;
    lr_origin *origin = batch->origin;
    lr_decoder decoder = lr_decoder_for(worker->cx, batch, transform->takes_bytes);
    if (transform->hint.has_offset && decoder.format == LR_FROM_LINES)
        decoder.offsets = batch;
    if (transform->ops->enter)
        LR_TRY(transform->ops->enter(worker->state, origin));
    if (lr_transform_is_learning(transform, origin))
        LR_TRY(recall_header(worker, decoder, origin));
    bool awaits_header = !origin->header.data && lr_transform_is_learning(transform, origin);
    for (size_t i = 0; i < batch->count && !outcome->is_cut_short; i++) {
        LR_TRY(run_record(worker, task, &decoder, &batch->records[i], outcome));
        if (LR_UNLIKELY(awaits_header) && !lr_transform_is_learning(transform, origin)) {
            awaits_header = false;
            LR_TRY(lr_origin_keep(origin, batch->records[i].bytes, &origin->header));
        }
        if (LR_UNLIKELY(task->max_rows > 0) && outcome->tally.rows == task->max_rows)
            outcome->is_cut_short = true;
    }
    outcome->header = origin->header;
    return LR_OK;
}

lr_status lr_worker_run(lr_worker *worker, const lr_task *task, const lr_batch *batch,
                        lr_outcome *outcome, lr_fault *fault)
{
    LR_TRY(lr_outcome_reset(outcome, worker->transform->output_count));
    LR_TRY(prepare_outlets(worker, task));
    const lr_status status = batch->count > 0 ? run_records(worker, task, batch, outcome) : LR_OK;
    if (status != LR_OK && status != LR_NOMEM)
        *fault = worker->cx->fault;
    for (uint32_t i = 0; i < outcome->output_count; i++)
        outcome->tally.bytes_written += outcome->outputs[i].bytes.length;
    /* Gives back what the last record took, in case the next is long in coming. */
    lr_context_next_record(worker->cx);
    return status;
}
