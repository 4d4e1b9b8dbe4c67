#include "runtime/connectors/kafka/offsets.h"

#include <stdlib.h>

/* Where a batch starts in one partition. */
typedef struct batch_start {
    int32_t partition;
    int64_t first_offset;
} batch_start;

struct lr_kafka_receipt {
    LIST_ENTRY(lr_kafka_receipt) link;
    uint64_t serial;
    bool is_lost;
    batch_start *batch_starts;
    size_t batch_start_count;
};

static const lr_kafka_partition unassigned = { .next = LR_NO_OFFSET,
                                               .safe = LR_NO_OFFSET,
                                               .committed = LR_NO_OFFSET };

lr_kafka_partition *lr_kafka_offsets_find(const lr_kafka_offsets *offsets, int32_t partition)
{
    const bool is_known = partition >= 0 && partition < offsets->partition_count;
    return is_known && offsets->partitions[partition].is_assigned ? &offsets->partitions[partition]
                                                                  : NULL;
}

lr_status lr_kafka_offsets_assign(lr_kafka_offsets *offsets, int32_t partition)
{
    if (partition >= offsets->partition_count) {
        lr_kafka_partition *grown =
            reallocarray(offsets->partitions, (size_t)partition + 1, sizeof *grown);
        if (!grown)
            return LR_NOMEM;
        offsets->partitions = grown;
        while (offsets->partition_count <= partition)
            grown[offsets->partition_count++] = unassigned;
    }
    offsets->partitions[partition].is_assigned = true;
    return LR_OK;
}

static batch_start *batch_start_in(const lr_kafka_receipt *receipt, int32_t partition)
{
    for (size_t i = 0; i < receipt->batch_start_count; i++)
        if (receipt->batch_starts[i].partition == partition)
            return &receipt->batch_starts[i];
    return NULL;
}

static lr_kafka_receipt *older(const lr_kafka_receipt *receipt)
{
    return LIST_NEXT(receipt, link);
}

void lr_kafka_offsets_revoke(lr_kafka_offsets *offsets, int32_t partition)
{
    if (!lr_kafka_offsets_find(offsets, partition))
        return;
    offsets->partitions[partition] = unassigned;
    for (lr_kafka_receipt *at = LIST_FIRST(&offsets->receipts); at; at = older(at)) {
        batch_start *revoked = batch_start_in(at, partition);
        if (revoked)
            *revoked = at->batch_starts[--at->batch_start_count];
    }
}

static lr_status open_receipt(lr_kafka_offsets *offsets, lr_kafka_receipt **out)
{
    lr_kafka_receipt *receipt = calloc(1, sizeof *receipt);
    if (!receipt)
        return LR_NOMEM;
    receipt->serial = ++offsets->last_serial;
    LIST_INSERT_HEAD(&offsets->receipts, receipt, link);
    *out = receipt;
    return LR_OK;
}

static lr_status add_batch_start(lr_kafka_receipt *receipt, batch_start added)
{
    batch_start *grown =
        reallocarray(receipt->batch_starts, receipt->batch_start_count + 1, sizeof *grown);
    if (!grown)
        return LR_NOMEM;
    grown[receipt->batch_start_count++] = added;
    receipt->batch_starts = grown;
    return LR_OK;
}

lr_status lr_kafka_offsets_add(lr_kafka_offsets *offsets, lr_kafka_receipt **receipt,
                               int32_t partition, int64_t offset)
{
    if (!*receipt)
        LR_TRY(open_receipt(offsets, receipt));
    lr_kafka_partition *entry = lr_kafka_offsets_find(offsets, partition);
    if (!entry)
        return LR_OK;
    if (entry->entered_in != (*receipt)->serial)
        LR_TRY(add_batch_start(*receipt, (batch_start){ partition, offset }));
    entry->entered_in = (*receipt)->serial;
    entry->next = offset + 1;
    entry->is_at_end = false;
    return LR_OK;
}

static void free_receipt(lr_kafka_receipt *receipt)
{
    free(receipt->batch_starts);
    free(receipt);
}

void lr_kafka_receipt_acknowledge(lr_kafka_receipt *receipt, bool stored)
{
    receipt->is_lost = !stored;
    if (stored) {
        LIST_REMOVE(receipt, link);
        free_receipt(receipt);
    }
}

bool lr_kafka_offsets_awaits(const lr_kafka_offsets *offsets, int32_t partition)
{
    for (const lr_kafka_receipt *at = LIST_FIRST(&offsets->receipts); at; at = older(at))
        if (!at->is_lost && batch_start_in(at, partition))
            return true;
    return false;
}

void lr_kafka_offsets_update_safe(lr_kafka_offsets *offsets)
{
    for (int32_t i = 0; i < offsets->partition_count; i++)
        offsets->partitions[i].safe = offsets->partitions[i].next;
    for (const lr_kafka_receipt *at = LIST_FIRST(&offsets->receipts); at; at = older(at))
        for (size_t i = 0; i < at->batch_start_count; i++)
            offsets->partitions[at->batch_starts[i].partition].safe =
                at->batch_starts[i].first_offset;
}

void lr_kafka_offsets_release(lr_kafka_offsets *offsets)
{
    for (lr_kafka_receipt *next = LIST_FIRST(&offsets->receipts); next;) {
        lr_kafka_receipt *freed = next;
        next = older(freed);
        free_receipt(freed);
    }
    free(offsets->partitions);
}
