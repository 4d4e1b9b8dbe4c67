#include "runtime/connectors/kafka/offsets.h"

#include <stdlib.h>

/* Where a batch starts in one partition. */
typedef struct stake {
    int32_t partition;
    int64_t first_offset;
} stake;

struct lr_kafka_receipt {
    LIST_ENTRY(lr_kafka_receipt) link;
    uint64_t serial;
    bool is_lost;
    stake *stakes;
    size_t stake_count;
};

static const lr_kafka_partition unassigned = { .next = LR_NO_OFFSET,
                                               .safe = LR_NO_OFFSET,
                                               .committed = LR_NO_OFFSET };

lr_kafka_partition *lr_kafka_ledger_find(const lr_kafka_ledger *ledger, int32_t partition)
{
    const bool is_known = partition >= 0 && partition < ledger->partition_count;
    return is_known && ledger->partitions[partition].is_assigned ? &ledger->partitions[partition]
                                                                 : NULL;
}

lr_status lr_kafka_ledger_assign(lr_kafka_ledger *ledger, int32_t partition)
{
    if (partition >= ledger->partition_count) {
        lr_kafka_partition *grown =
            reallocarray(ledger->partitions, (size_t)partition + 1, sizeof *grown);
        if (!grown)
            return LR_NOMEM;
        ledger->partitions = grown;
        while (ledger->partition_count <= partition)
            grown[ledger->partition_count++] = unassigned;
    }
    ledger->partitions[partition].is_assigned = true;
    return LR_OK;
}

static stake *stake_in(const lr_kafka_receipt *receipt, int32_t partition)
{
    for (size_t i = 0; i < receipt->stake_count; i++)
        if (receipt->stakes[i].partition == partition)
            return &receipt->stakes[i];
    return NULL;
}

static lr_kafka_receipt *older(const lr_kafka_receipt *receipt)
{
    return LIST_NEXT(receipt, link);
}

void lr_kafka_ledger_revoke(lr_kafka_ledger *ledger, int32_t partition)
{
    if (!lr_kafka_ledger_find(ledger, partition))
        return;
    ledger->partitions[partition] = unassigned;
    for (lr_kafka_receipt *at = LIST_FIRST(&ledger->receipts); at; at = older(at)) {
        stake *voided = stake_in(at, partition);
        if (voided)
            *voided = at->stakes[--at->stake_count];
    }
}

static lr_status open_receipt(lr_kafka_ledger *ledger, lr_kafka_receipt **out)
{
    lr_kafka_receipt *receipt = calloc(1, sizeof *receipt);
    if (!receipt)
        return LR_NOMEM;
    receipt->serial = ++ledger->last_serial;
    LIST_INSERT_HEAD(&ledger->receipts, receipt, link);
    *out = receipt;
    return LR_OK;
}

static lr_status add_stake(lr_kafka_receipt *receipt, stake added)
{
    stake *grown = reallocarray(receipt->stakes, receipt->stake_count + 1, sizeof *grown);
    if (!grown)
        return LR_NOMEM;
    grown[receipt->stake_count++] = added;
    receipt->stakes = grown;
    return LR_OK;
}

lr_status lr_kafka_ledger_enter(lr_kafka_ledger *ledger, lr_kafka_receipt **receipt,
                                int32_t partition, int64_t offset)
{
    if (!*receipt)
        LR_TRY(open_receipt(ledger, receipt));
    lr_kafka_partition *entry = lr_kafka_ledger_find(ledger, partition);
    if (!entry)
        return LR_OK;
    if (entry->entered_in != (*receipt)->serial)
        LR_TRY(add_stake(*receipt, (stake){ partition, offset }));
    entry->entered_in = (*receipt)->serial;
    entry->next = offset + 1;
    entry->is_at_end = false;
    return LR_OK;
}

static void free_receipt(lr_kafka_receipt *receipt)
{
    free(receipt->stakes);
    free(receipt);
}

void lr_kafka_receipt_settle(lr_kafka_receipt *receipt, bool stored)
{
    receipt->is_lost = !stored;
    if (stored) {
        LIST_REMOVE(receipt, link);
        free_receipt(receipt);
    }
}

bool lr_kafka_ledger_awaits(const lr_kafka_ledger *ledger, int32_t partition)
{
    for (const lr_kafka_receipt *at = LIST_FIRST(&ledger->receipts); at; at = older(at))
        if (!at->is_lost && stake_in(at, partition))
            return true;
    return false;
}

void lr_kafka_ledger_balance(lr_kafka_ledger *ledger)
{
    for (int32_t i = 0; i < ledger->partition_count; i++)
        ledger->partitions[i].safe = ledger->partitions[i].next;
    for (const lr_kafka_receipt *at = LIST_FIRST(&ledger->receipts); at; at = older(at))
        for (size_t i = 0; i < at->stake_count; i++)
            ledger->partitions[at->stakes[i].partition].safe = at->stakes[i].first_offset;
}

void lr_kafka_ledger_release(lr_kafka_ledger *ledger)
{
    for (lr_kafka_receipt *next = LIST_FIRST(&ledger->receipts); next;) {
        lr_kafka_receipt *freed = next;
        next = older(freed);
        free_receipt(freed);
    }
    free(ledger->partitions);
}
