#include "runtime/engine/report.h"

static lr_status add_next(lr_report *report, lr_outcome *outcome, lr_reporter *reporter,
                          lr_fault *fault)
{
    lr_error error = lr_outcome_error(outcome, report->next);
    LR_TRY(lr_spell_error_input(&reporter->encoder, &error));
    lr_rejection *rejection = &outcome->rejections.items[report->next++];
    const bool is_first_try = rejection->size == LR_ERROR_WHOLE;
    if (is_first_try)
        lr_reasons_add(&reporter->reasons, &error);
    if (is_first_try && reporter->on_error)
        reporter->on_error(reporter->user, &error);
    rejection->is_sent = true;
    return lr_encode_error(&reporter->encoder, &error, rejection->record, &report->piece, fault);
}

lr_status lr_report_fill(lr_report *report, lr_outcome *outcome, lr_reporter *reporter,
                         lr_fault *fault)
{
    const lr_rejection *rejections = outcome->rejections.items;
    report->first = report->next;
    report->piece.rows_before = rejections[report->first].earlier_count;
    while (lr_report_has_more(report, outcome) && !rejections[report->next].is_sent &&
           report->piece.bytes.length <= LR_PIECE_BYTES)
        LR_TRY(add_next(report, outcome, reporter, fault));
    while (lr_report_has_more(report, outcome) && rejections[report->next].is_sent)
        report->next++;
    return LR_OK;
}

lr_status lr_report_refuse(lr_report *report, lr_outcome *outcome, size_t row, const char *reason,
                           lr_fault *fault)
{
    const uint32_t refused = report->first + (uint32_t)row;
    lr_rejection *rejection = &outcome->rejections.items[refused];
    if (rejection->size == LR_ERROR_BARE) {
        const lr_error error = lr_outcome_error(outcome, refused);
        return lr_fail_to_store_error(&error, reason, fault);
    }
    rejection->size++;
    rejection->is_sent = false;
    if (refused < report->next)
        report->next = refused;
    return LR_OK;
}

void lr_report_clear(lr_report *report)
{
    lr_chunk_clear(&report->piece);
    report->first = report->next = 0;
}
