#include "runtime/engine/outcome.h"

#include "runtime/base/vector.h"
#include "runtime/data/schema/fit.h"

#include <stdlib.h>

enum { FIRST_ROWS = 64, MAX_KEPT_ROWS = 16 * LR_BATCH_RECORDS };

void lr_tally_add(lr_tally *total, const lr_tally *part)
{
    total->read += part->read;
    total->emitted += part->emitted;
    total->filtered += part->filtered;
    total->rejected += part->rejected;
    total->collected += part->collected;
    total->rows += part->rows;
    total->bytes_read += part->bytes_read;
    total->bytes_written += part->bytes_written;
}

static lr_status grow(lr_packed *packed)
{
    const size_t capacity = packed->capacity > 0 ? 2 * packed->capacity : FIRST_ROWS;
    size_t *ends = reallocarray(packed->row_ends, capacity, sizeof *ends);
    if (!ends)
        return LR_NOMEM;
    packed->row_ends = ends;
    uint32_t *records = reallocarray(packed->row_records, capacity, sizeof *records);
    if (!records)
        return LR_NOMEM;
    packed->row_records = records;
    packed->capacity = capacity;
    return LR_OK;
}

lr_status lr_pack(const lr_output *output_spec, void *state, lr_context *cx, const lr_row *row,
                  uint32_t record, lr_packed *out)
{
    lr_row fitted;
    if (output_spec->schema) {
        LR_TRY(lr_schema_fit(cx, output_spec->schema, LR_FIT_LOSSLESS, row, &fitted));
        row = &fitted;
    }
    if (LR_UNLIKELY(out->row_count == out->capacity))
        LR_TRY(grow(out));
    LR_TRY(output_spec->encoder->encode(output_spec->encoder, state, cx, row, &out->bytes));
    out->row_ends[out->row_count] = out->bytes.length;
    out->row_records[out->row_count++] = record;
    return lr_buffer_status(&out->bytes);
}

lr_chunk lr_packed_chunk(const lr_packed *packed, const lr_batch *batch)
{
    return (lr_chunk){ .bytes = lr_buffer_view(&packed->bytes),
                       .row_ends = packed->row_ends,
                       .row_records = packed->row_records,
                       .row_count = packed->row_count,
                       .batch = batch };
}

void lr_packed_clear(lr_packed *packed)
{
    if (packed->capacity > MAX_KEPT_ROWS)
        lr_packed_release(packed);
    lr_buffer_recycle(&packed->bytes);
    packed->row_count = 0;
}

void lr_packed_release(lr_packed *packed)
{
    lr_buffer_release(&packed->bytes);
    free(packed->row_ends);
    free(packed->row_records);
    *packed = (lr_packed){ 0 };
}

lr_status lr_outcome_reset(lr_outcome *outcome, uint32_t output_count)
{
    if (outcome->output_count != output_count) {
        lr_outcome_release(outcome);
        outcome->outputs = calloc(output_count, sizeof *outcome->outputs);
        if (!outcome->outputs)
            return LR_NOMEM;
    }
    for (uint32_t i = 0; i < output_count; i++)
        lr_packed_clear(&outcome->outputs[i]);
    lr_arena_reset(&outcome->arena);
    *outcome = (lr_outcome){ .outputs = outcome->outputs,
                             .output_count = output_count,
                             .arena = outcome->arena };
    return LR_OK;
}

void lr_outcome_release(lr_outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->output_count; i++)
        lr_packed_release(&outcome->outputs[i]);
    free(outcome->outputs);
    lr_arena_release(&outcome->arena);
    *outcome = (lr_outcome){ 0 };
}

lr_status lr_outcome_reject(lr_outcome *outcome, uint32_t record, const lr_fault *fault)
{
    const char *message = lr_arena_copy(&outcome->arena, lr_text_of(fault->message));
    LR_TRY(LR_RESERVE(&outcome->arena, outcome->rejections, outcome->rejection_count,
                      outcome->rejection_capacity));
    lr_rejection *rejections = outcome->rejections;
    const char *stage =
        fault->stage ? lr_arena_copy(&outcome->arena, lr_text_of(fault->stage)) : NULL;
    if (!message || !rejections || (fault->stage && !stage))
        return LR_NOMEM;
    rejections[outcome->rejection_count++] =
        (lr_rejection){ record, fault->code, fault->line, fault->directive, message, stage };
    outcome->rejections = rejections;
    return LR_OK;
}

lr_status lr_outcome_refuse(lr_outcome *outcome, uint32_t record, const char *reason)
{
    lr_fault fault;
    lr_fault_set(&fault, LR_FAULT_OUTPUT_REFUSED, "%s", reason);
    outcome->tally.rows--;
    outcome->tally.collected = 0;
    return lr_outcome_reject(outcome, record, &fault);
}

/* Of one record's rejections, the transform's own comes first. */
static int compare_rejections(const void *left, const void *right)
{
    const lr_rejection *a = left;
    const lr_rejection *b = right;
    if (a->record != b->record)
        return a->record < b->record ? -1 : 1;
    return (int)a->code - (int)b->code;
}

void lr_outcome_count_refusals(lr_outcome *outcome)
{
    if (outcome->rejection_count == outcome->tally.rejected)
        return;
    lr_rejection *rejections = outcome->rejections;
    qsort(rejections, outcome->rejection_count, sizeof *rejections, compare_rejections);
    size_t kept = 1;
    for (size_t i = 1; i < outcome->rejection_count; i++)
        if (rejections[i].record != rejections[kept - 1].record)
            rejections[kept++] = rejections[i];
    outcome->tally.emitted -= kept - outcome->tally.rejected;
    outcome->tally.rejected = outcome->rejection_count = kept;
}

lr_error lr_outcome_error(const lr_outcome *outcome, const lr_batch *batch, size_t rejection)
{
    const lr_rejection *why = &outcome->rejections[rejection];
    return (lr_error){ .record = &batch->records[why->record],
                       .origin = batch->origin,
                       .position = batch->first_record + why->record,
                       .header = outcome->header,
                       .code = why->code,
                       .line = why->line,
                       .directive = why->directive,
                       .message = why->message,
                       .stage = why->stage };
}
