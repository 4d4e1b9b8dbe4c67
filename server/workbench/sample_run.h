/* A program tried on a sample that is in memory, within bounds of records, rows and time. */
#ifndef LR_SERVER_WORKBENCH_SAMPLE_RUN_H
#define LR_SERVER_WORKBENCH_SAMPLE_RUN_H

#include "runtime/engine/outcome.h"
#include "runtime/formats/read_options.h"
#include "runtime/vm/program.h"

#define LR_EVERY_LINE UINT32_MAX

typedef struct lr_trial {
    lr_text sample;
    const char *name;   /* its extension gives the default form */
    lr_reading reading; /* without its wish and limits */
    uint32_t last_line; /* of the recipe; later steps are left out */
    const lr_limits *limits;
    uint64_t most_records;
    uint64_t most_rows;
    int64_t most_ms;

    /* `take` is given what became of each record, as a batch of one. LR_END stops the trial. */
    lr_packing packing;
    lr_status (*take)(void *user, const lr_batch *batch, const lr_outcome *outcome);
    void *user;
} lr_trial;

typedef struct lr_trial_result {
    lr_tally tally;
    lr_form form;
    bool is_partial; /* a bound stopped it before the sample's end */
} lr_trial_result;

/* Records are read as the whole program asks, even if none of its steps runs. The program must be
 * unoptimised, and loses the steps that are left out. Gives LR_IO for a sample that cannot be read.
 */
lr_status lr_trial_run(const lr_trial *trial, lr_program *program, lr_trial_result *out,
                       lr_fault *fault);

#endif
