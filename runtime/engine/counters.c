#include "runtime/engine/counters.h"

#include <math.h>
#include <unicode/utf8.h>

const double lr_latency_bounds[LR_LATENCY_BUCKETS] = {
    0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, INFINITY,
};

void lr_latency_add(lr_latency *latency, double seconds, uint64_t records)
{
    size_t bucket = 0;
    while (seconds > lr_latency_bounds[bucket])
        bucket++;
    latency->buckets[bucket] += records;
    latency->total_seconds += seconds * (double)records;
}

static void start_reason(lr_reason *reason, const lr_error *error)
{
    *reason = (lr_reason){ .line = error->line,
                           .code = error->code,
                           .directive = error->directive,
                           .first_position = error->position };
    size_t length = strnlen(error->message, LR_REASON_SIZE - 1);
    while (U8_IS_TRAIL(error->message[length]))
        length--;
    memcpy(reason->first_message, error->message, length);
}

void lr_reasons_add(lr_reasons *reasons, const lr_error *error)
{
    if (error->earlier_count > 0)
        return;
    lr_reason *items = reasons->items;
    size_t at = 0;
    while (at < reasons->count && (items[at].line != error->line || items[at].code != error->code))
        at++;
    if (at == LR_MAX_REASONS)
        return;
    if (at == reasons->count)
        start_reason(&items[reasons->count++], error);
    items[at].count++;
    for (; at > 0 && items[at].count > items[at - 1].count; at--) {
        const lr_reason commoner = items[at];
        items[at] = items[at - 1];
        items[at - 1] = commoner;
    }
}

void lr_counters_add(lr_counters *total, const lr_counters *earlier)
{
    lr_tally_add(&total->tally, &earlier->tally);
    total->seconds += earlier->seconds;
    total->retries += earlier->retries;
    total->latency.total_seconds += earlier->latency.total_seconds;
    for (size_t i = 0; i < LR_LATENCY_BUCKETS; i++)
        total->latency.buckets[i] += earlier->latency.buckets[i];
    if (earlier->peak_workers > total->peak_workers)
        total->peak_workers = earlier->peak_workers;
}
