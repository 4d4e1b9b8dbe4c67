/* How many rejections a run may have and still succeed: --max-rejected. */
#pragma once

#include "runtime/engine/outcome.h"

typedef enum lr_max_rejected_kind {
    LR_ANY_REJECTED,
    LR_MAX_REJECTED_COUNT,
    LR_MAX_REJECTED_PERCENT,
} lr_max_rejected_kind;

/* A zeroed one sets no bound. */
typedef struct lr_max_rejected {
    lr_max_rejected_kind kind;
    uint64_t count;
    double percent;
    uint64_t earlier; /* the rejections of earlier flows, which count towards `count` */
} lr_max_rejected;

/* Takes `N` or `P%`. Gives LR_USAGE, naming the option, for anything else. */
lr_status lr_max_rejected_parse(const char *option, const char *text, lr_max_rejected *out,
                                lr_fault *fault);

/* Whether a run that has sent on this many rejections is past a count. */
bool lr_is_past_count(const lr_max_rejected *max, uint64_t rejections);

/* Whether a run is past a percentage. One that has not ended is judged only once it has read enough
 * records for their share to mean something. */
bool lr_is_past_percent(const lr_max_rejected *max, const lr_tally *tally, bool has_ended);

/* Of records, and of the rows that failed after an operator. */
static inline uint64_t lr_rejection_count(const lr_tally *tally)
{
    return tally->rejected + tally->rejected_rows;
}

/* The records that hold data, unlike headers and blank lines. */
static inline uint64_t lr_data_record_count(const lr_tally *tally)
{
    return tally->read - tally->skipped;
}
