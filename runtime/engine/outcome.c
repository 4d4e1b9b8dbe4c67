#include "runtime/engine/outcome.h"

#include <assert.h>
#include <stdlib.h>

void lr_tally_add(lr_tally *total, const lr_tally *part)
{
    total->read += part->read;
    total->emitted += part->emitted;
    total->filtered += part->filtered;
    total->rejected += part->rejected;
    total->collected += part->collected;
    total->rejected_rows += part->rejected_rows;
    total->rows += part->rows;
    total->bytes_read += part->bytes_read;
    total->bytes_written += part->bytes_written;
}

lr_status lr_outcome_reset(lr_outcome *outcome, const lr_batch *batch, uint32_t chunk_count)
{
    if (outcome->chunk_count != chunk_count) {
        lr_outcome_release(outcome);
        outcome->chunks = calloc(chunk_count, sizeof *outcome->chunks);
        if (!outcome->chunks)
            return LR_NOMEM;
    }
    lr_arena_reset(&outcome->arena);
    *outcome = (lr_outcome){ batch, .chunks = outcome->chunks, .chunk_count = chunk_count,
                             .arena = outcome->arena };
    lr_outcome_clear_chunks(outcome);
    return LR_OK;
}

void lr_outcome_clear_chunks(lr_outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->chunk_count; i++) {
        lr_chunk_clear(&outcome->chunks[i]);
        outcome->chunks[i].batch = outcome->batch;
    }
}

void lr_outcome_release(lr_outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->chunk_count; i++)
        lr_chunk_release(&outcome->chunks[i]);
    free(outcome->chunks);
    lr_arena_release(&outcome->arena);
    *outcome = (lr_outcome){ 0 };
}

lr_status lr_outcome_reject(lr_outcome *outcome, uint32_t record, const lr_fault *fault,
                            const char *stage)
{
    const char *message = lr_arena_copy(&outcome->arena, lr_text_of(fault->message));
    const char *stage_copy = stage ? lr_arena_copy(&outcome->arena, lr_text_of(stage)) : NULL;
    if (!message || (stage && !stage_copy))
        return LR_NOMEM;
    return LR_PUSH(
        &outcome->arena, outcome->rejections,
        (lr_rejection){ record, fault->code, fault->line, fault->directive, message, stage_copy });
}

lr_status lr_outcome_refuse(lr_outcome *outcome, uint32_t record, const char *reason)
{
    lr_fault fault;
    lr_fault_set(&fault, LR_FAULT_OUTPUT_REFUSED, "%s", reason);
    outcome->tally.rows--;
    outcome->tally.collected = 0;
    return lr_outcome_reject(outcome, record, &fault, NULL);
}

/* Of one record's rejections, the plan's own comes before any refusal by a sink. */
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
    if (outcome->rejections.count == outcome->tally.rejected)
        return;
    lr_rejection *rejections = outcome->rejections.items;
    qsort(rejections, outcome->rejections.count, sizeof *rejections, compare_rejections);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < outcome->rejections.count; i++)
        if (rejections[i].record != rejections[kept - 1].record)
            rejections[kept++] = rejections[i];
    outcome->tally.emitted -= kept - outcome->tally.rejected;
    outcome->tally.rejected = outcome->rejections.count = kept;
}

lr_error lr_outcome_error(const lr_outcome *outcome, size_t rejection)
{
    const lr_batch *batch = outcome->batch;
    const lr_rejection *why = &outcome->rejections.items[rejection];
    return (lr_error){
        .record = &batch->records[why->record],
        .cells =
            batch->cells ? batch->cells + (size_t)why->record * batch->origin->column_count : NULL,
        .origin = batch->origin,
        .position = batch->first_record + why->record,
        .header = outcome->header,
        .code = why->code,
        .line = why->line,
        .directive = why->directive,
        .message = why->message,
        .stage = why->stage,
        .is_fatal =
            outcome->stop_cause == LR_STOPPED_ON_ERROR && why->record + 1 == outcome->tally.read,
    };
}

void lr_outcome_count(const lr_outcome *outcome, lr_tally *total)
{
    const lr_tally *tally = &outcome->tally;
    assert(tally->read == tally->emitted + tally->filtered + tally->rejected);
    assert(tally->rejected == outcome->rejections.count);
    const lr_tally without_records = { .rows = tally->rows,
                                       .bytes_written = tally->bytes_written,
                                       .collected = tally->collected,
                                       .rejected_rows = tally->rejected };
    lr_tally_add(total, outcome->is_from_operator ? &without_records : tally);
}
