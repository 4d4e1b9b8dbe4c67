/* How a run is going. */
#pragma once

#include "runtime/engine/outcome.h"

enum { LR_LATENCY_BUCKETS = 14 };

/* The upper bound of each bucket, in seconds. The last is infinite. */
extern const double lr_latency_bounds[LR_LATENCY_BUCKETS];

/* Records, by the time from being read to being acknowledged. Buckets do not include those below.
 */
typedef struct lr_latency {
    uint64_t buckets[LR_LATENCY_BUCKETS];
    double total_seconds;
} lr_latency;

void lr_latency_add(lr_latency *latency, double seconds, uint64_t records);

typedef struct lr_counters {
    lr_tally tally; /* of acknowledged batches */
    lr_latency latency;
    double seconds; /* since the start of the run, up to its end */
    uint64_t source_bytes;
    uint64_t source_total_bytes; /* 0 if unknown */
    uint64_t retries;
    uint64_t records_in_flight;
    uint64_t streams;
    uint64_t requests;
    uint32_t workers;
    uint32_t peak_workers;
} lr_counters;

/* Adds what an earlier run did. What is under way now stays as it is in the total. */
void lr_counters_add(lr_counters *total, const lr_counters *earlier);

enum { LR_MAX_REASONS = 64, LR_REASON_SIZE = 240 };

/* The rejections of one recipe line with one code, and the first of them. */
typedef struct lr_reason {
    uint64_t count;
    uint32_t line;
    lr_fault_code code;
    const char *directive;
    uint64_t first_position;
    char first_message[LR_REASON_SIZE];
} lr_reason;

/* The commonest come first. Once it is full, new reasons go uncounted. */
typedef struct lr_reasons {
    lr_reason items[LR_MAX_REASONS];
    size_t count;
} lr_reasons;

/* A record counts once, for its first error. */
void lr_reasons_add(lr_reasons *reasons, const lr_error *error);
