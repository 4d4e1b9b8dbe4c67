/* What a person is told about a run, on standard error. */
#pragma once

#include "runtime/engine/scheduler.h"

/* Each redraws the terminal's last line. */
void lr_show_progress(const lr_counters *counters);
void lr_erase_progress(void);

/* The two parts of the summary. */
void lr_print_totals(const lr_counters *counters);
void lr_print_details(const lr_reasons *reasons, const lr_plan *plan,
                      const lr_node_statistics *statistics);

/* These two are printed with or without the summary. */
void lr_print_all_rejected(const lr_tally *tally, const lr_reasons *reasons);
void lr_print_past_max_rejected(const lr_max_rejected *max, const lr_tally *tally,
                                bool reads_queue);

void lr_print_profile(const lr_plan *plan, const lr_node_statistics *statistics);

/* Of all the run's joins, be they steps or operators. */
uint64_t lr_unmatched_rows(const lr_counters *counters, const lr_plan *plan,
                           const lr_node_statistics *statistics);
