#include "runtime/engine/outcome.h"

#include <assert.h>
#include <stdlib.h>

enum { MAX_REJECTION_BYTES = 32 << 20 };

void lr_tally_add(lr_tally *total, const lr_tally *part)
{
    total->read += part->read;
    total->emitted += part->emitted;
    total->filtered += part->filtered;
    total->rejected += part->rejected;
    total->collected += part->collected;
    total->rejected_rows += part->rejected_rows;
    total->unmatched_rows += part->unmatched_rows;
    total->skipped += part->skipped;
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

/* Neighbouring rejections often say the same, and then share one copy. */
static const char *keep_text(lr_outcome *outcome, const char *text, const char *previous)
{
    return previous && strcmp(text, previous) == 0
               ? previous
               : lr_arena_copy(&outcome->arena, lr_text_of(text));
}

lr_status lr_outcome_reject(lr_outcome *outcome, uint32_t record, const lr_fault *fault,
                            const char *stage)
{
    const uint32_t count = outcome->rejections.count;
    lr_rejection *last = count > 0 ? &outcome->rejections.items[count - 1] : NULL;
    const bool is_repeat = last && last->record == record;
    if (is_repeat && outcome->arena.held > MAX_REJECTION_BYTES) {
        last->unlisted_count++;
        return LR_OK;
    }
    const lr_rejection rejection = {
        .record = record,
        .code = fault->code,
        .line = fault->line,
        .directive = fault->directive,
        .message = keep_text(outcome, fault->message, last ? last->message : NULL),
        .stage = stage ? keep_text(outcome, stage, last ? last->stage : NULL) : NULL,
        .serial = count,
        .earlier_count = is_repeat ? last->earlier_count + 1 : 0,
    };
    if (!rejection.message || (stage && !rejection.stage))
        return LR_NOMEM;
    return LR_PUSH(&outcome->arena, outcome->rejections, rejection);
}

lr_status lr_outcome_refuse(lr_outcome *outcome, uint32_t record, const char *reason)
{
    lr_fault fault;
    lr_fault_set(&fault, LR_FAULT_OUTPUT_REFUSED, "%s", reason);
    outcome->tally.rows--;
    outcome->tally.collected = 0;
    outcome->has_refusals = true;
    return lr_outcome_reject(outcome, record, &fault, NULL);
}

static int compare_rejections(const void *left, const void *right)
{
    const lr_rejection *a = left;
    const lr_rejection *b = right;
    if (a->record != b->record)
        return a->record < b->record ? -1 : 1;
    return a->serial < b->serial ? -1 : 1;
}

void lr_outcome_count_refusals(lr_outcome *outcome)
{
    if (!outcome->has_refusals)
        return;
    lr_rejection *rejections = outcome->rejections.items;
    qsort(rejections, outcome->rejections.count, sizeof *rejections, compare_rejections);
    uint64_t rejected = 0;
    for (uint32_t i = 0; i < outcome->rejections.count; i++) {
        const bool is_repeat = i > 0 && rejections[i].record == rejections[i - 1].record;
        rejections[i].earlier_count = is_repeat ? rejections[i - 1].earlier_count + 1 : 0;
        rejected += !is_repeat;
    }
    outcome->tally.emitted -= rejected - outcome->tally.rejected;
    outcome->tally.rejected = rejected;
    outcome->has_refusals = false;
}

lr_error lr_outcome_error(const lr_outcome *outcome, size_t rejection)
{
    const lr_batch *batch = outcome->batch;
    const lr_rejection *why = &outcome->rejections.items[rejection];
    return (lr_error){
        .record = &batch->records[why->record],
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
        .earlier_count = why->earlier_count,
        .unlisted_count = why->unlisted_count,
        .size = why->size,
    };
}

lr_tally lr_tally_without_records(const lr_tally *tally)
{
    return (lr_tally){ .rows = tally->rows,
                       .bytes_written = tally->bytes_written,
                       .collected = tally->collected,
                       .rejected_rows = tally->rejected + tally->rejected_rows,
                       .unmatched_rows = tally->unmatched_rows };
}

void lr_outcome_count(const lr_outcome *outcome, lr_tally *total)
{
    const lr_tally *tally = &outcome->tally;
    assert(tally->read == tally->emitted + tally->filtered + tally->rejected);
    assert(tally->rejected <= outcome->rejections.count);
    const lr_tally without_records = lr_tally_without_records(tally);
    lr_tally_add(total, outcome->is_from_operator ? &without_records : tally);
    /* A queue's batches are counted in any order, and one that is handed back is never counted. */
    const uint64_t moved =
        outcome->filtered_late < total->emitted ? outcome->filtered_late : total->emitted;
    total->emitted -= moved;
    total->filtered += moved;
}
