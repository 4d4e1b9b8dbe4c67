#include "runtime/engine/max_rejected.h"

#include "runtime/number/parse.h"

#include <sys/param.h>

enum { WHOLE_PERCENT = 100, ENOUGH_RECORDS = 1000 };

lr_status lr_max_rejected_parse(const char *option, const char *text, lr_max_rejected *out,
                                lr_fault *fault)
{
    const size_t length = strspn(text, "0123456789.");
    const bool is_percent = strcmp(text + length, "%") == 0;
    *out = (lr_max_rejected){ is_percent ? LR_MAX_REJECTED_PERCENT : LR_MAX_REJECTED_COUNT };
    const bool is_good = is_percent
                             ? lr_parse_double((lr_text){ text, length }, &out->percent) &&
                                   out->percent <= WHOLE_PERCENT
                             : lr_parse_setting(option, text, 0, &out->count, fault) == LR_OK;
    if (is_good)
        return LR_OK;
    return lr_fail(fault, LR_USAGE,
                   "%s takes a whole number, or a percentage from 0%% to 100%%, not `%s`", option,
                   text);
}

bool lr_is_past_count(const lr_max_rejected *max, uint64_t rejections)
{
    return max->kind == LR_MAX_REJECTED_COUNT && max->earlier + rejections > max->count;
}

bool lr_is_past_percent(const lr_max_rejected *max, const lr_tally *tally, bool has_ended)
{
    const uint64_t rejections = lr_rejection_count(tally);
    const uint64_t records = MAX(lr_data_record_count(tally), rejections);
    if (max->kind != LR_MAX_REJECTED_PERCENT || records < (has_ended ? 1 : ENOUGH_RECORDS))
        return false;
    /* The one rounding is that of the percentage itself, so a share that equals it is within it. */
    return (double)rejections * WHOLE_PERCENT / (double)records > max->percent;
}
