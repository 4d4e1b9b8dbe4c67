/* A program tried on a sample that is in memory, within bounds of records, rows and time. */
#ifndef LR_SERVER_WORKBENCH_SAMPLE_RUN_H
#define LR_SERVER_WORKBENCH_SAMPLE_RUN_H

#include "runtime/engine/outcome.h"
#include "runtime/formats/read_options.h"
#include "runtime/vm/program.h"

#define LR_EVERY_LINE UINT32_MAX

typedef struct lr_sample_run {
    lr_text sample;
    const char *name;             /* its extension gives the default form */
    lr_read_options read_options; /* without its hint and limits */
    uint32_t last_line;           /* of the recipe; later steps are left out */
    const lr_limits *limits;
    uint64_t max_records;
    uint64_t max_rows;
    int64_t max_ms;

    /* `take` is given what became of each record, as a batch of one. LR_END stops the trial. */
    lr_output output;
    lr_status (*take)(void *user, const lr_batch *batch, const lr_outcome *outcome);
    void *user;
} lr_sample_run;

typedef struct lr_sample_result {
    lr_tally tally;
    lr_input_format format;
    bool is_partial; /* a bound stopped it before the sample's end */
} lr_sample_result;

/* Records are read as the whole program asks, even if none of its steps runs. The program must be
 * unoptimised, and loses the steps that are left out. Gives LR_IO for a sample that cannot be read.
 */
lr_status lr_run_sample(const lr_sample_run *sample_run, lr_program *program, lr_sample_result *out,
                        lr_fault *fault);

#endif
