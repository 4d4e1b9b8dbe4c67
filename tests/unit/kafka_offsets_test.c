#include "runtime/connectors/kafka/offsets.h"
#include "tests/unit/support.h"

enum { PARTITIONS = 3, BATCHES = 200, MOST_MESSAGES = 6 };

static lr_kafka_receipt *batch_of(lr_kafka_ledger *ledger, int32_t partition, int64_t offset)
{
    lr_kafka_receipt *receipt = NULL;
    expect_ok(lr_kafka_ledger_enter(ledger, &receipt, partition, offset));
    return receipt;
}

static int64_t safe_in(lr_kafka_ledger *ledger, int32_t partition)
{
    lr_kafka_ledger_balance(ledger);
    return ledger->partitions[partition].safe;
}

START_TEST(a_commit_stops_at_the_first_message_that_is_not_stored)
{
    static lr_kafka_receipt *holders[PARTITIONS][BATCHES * MOST_MESSAGES];
    lr_kafka_receipt *receipts[BATCHES] = { NULL };
    int64_t ends[PARTITIONS] = { 0 };
    lr_kafka_ledger ledger = { 0 };
    uint64_t seed = 1;
    for (int32_t partition = 0; partition < PARTITIONS; partition++)
        expect_ok(lr_kafka_ledger_assign(&ledger, partition));
    for (size_t i = 0; i < BATCHES; i++) {
        for (uint32_t left = 1 + random_below(&seed, MOST_MESSAGES); left > 0; left--) {
            const int32_t partition = (int32_t)random_below(&seed, PARTITIONS);
            expect_ok(lr_kafka_ledger_enter(&ledger, &receipts[i], partition, ends[partition]));
            holders[partition][ends[partition]++] = receipts[i];
        }
    }
    for (uint32_t left = BATCHES; left > 0; left--) {
        const uint32_t chosen = random_below(&seed, left);
        int64_t first_unstored[PARTITIONS];
        for (int32_t partition = 0; partition < PARTITIONS; partition++) {
            first_unstored[partition] = ends[partition];
            for (int64_t offset = ends[partition] - 1; offset >= 0; offset--)
                if (holders[partition][offset] == receipts[chosen])
                    holders[partition][offset] = NULL;
                else if (holders[partition][offset])
                    first_unstored[partition] = offset;
        }
        lr_kafka_receipt_settle(receipts[chosen], true);
        receipts[chosen] = receipts[left - 1];
        for (int32_t partition = 0; partition < PARTITIONS; partition++)
            ck_assert_int_eq(safe_in(&ledger, partition), first_unstored[partition]);
    }
    lr_kafka_ledger_release(&ledger);
}
END_TEST

START_TEST(a_lost_batch_holds_its_partition_back_but_is_not_waited_for)
{
    lr_kafka_ledger ledger = { 0 };
    expect_ok(lr_kafka_ledger_assign(&ledger, 1));
    ck_assert_int_eq(safe_in(&ledger, 1), LR_NO_OFFSET);
    lr_kafka_receipt *lost = batch_of(&ledger, 1, 10);
    lr_kafka_receipt_settle(batch_of(&ledger, 1, 11), true);
    ck_assert(lr_kafka_ledger_awaits(&ledger, 1));
    lr_kafka_receipt_settle(lost, false);
    ck_assert(!lr_kafka_ledger_awaits(&ledger, 1));
    ck_assert_int_eq(safe_in(&ledger, 1), 10);
    lr_kafka_ledger_release(&ledger);
}
END_TEST

START_TEST(a_batch_from_before_a_rebalance_commits_nothing)
{
    lr_kafka_ledger ledger = { 0 };
    expect_ok(lr_kafka_ledger_assign(&ledger, 0));
    lr_kafka_receipt *stale = batch_of(&ledger, 0, 50);
    lr_kafka_ledger_revoke(&ledger, 0);
    ck_assert_int_eq(safe_in(&ledger, 0), LR_NO_OFFSET);
    expect_ok(lr_kafka_ledger_assign(&ledger, 0));
    (void)batch_of(&ledger, 0, 20);
    ck_assert_int_eq(safe_in(&ledger, 0), 20);
    lr_kafka_receipt_settle(stale, true);
    ck_assert_int_eq(safe_in(&ledger, 0), 20);
    lr_kafka_ledger_release(&ledger);
}
END_TEST

SUITE(kafka_ledger, a_commit_stops_at_the_first_message_that_is_not_stored,
      a_lost_batch_holds_its_partition_back_but_is_not_waited_for,
      a_batch_from_before_a_rebalance_commits_nothing)
