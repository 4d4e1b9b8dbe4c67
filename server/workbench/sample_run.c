#include "server/workbench/sample_run.h"

#include "runtime/base/clock.h"
#include "runtime/engine/executor.h"
#include "runtime/engine/recipe.h"
#include "runtime/formats/framer.h"

typedef struct progress {
    const lr_sample_run *sample_run;
    lr_sample_result *result;
    lr_worker *worker;
    lr_outcome outcome;
    int64_t deadline_ms;
} progress;

static bool is_spent(const progress *run)
{
    const lr_tally *tally = &run->result->tally;
    return tally->read >= run->sample_run->max_records || tally->rows > run->sample_run->max_rows ||
           lr_monotonic_ms() > run->deadline_ms;
}

static lr_status run_record(progress *run, const lr_batch *batch, size_t index, lr_fault *fault)
{
    if (is_spent(run))
        return LR_END;
    const lr_sample_run *sample_run = run->sample_run;
    const lr_batch one = { .records = &batch->records[index],
                           .count = 1,
                           .origin = batch->origin,
                           .first_record = batch->first_record + index };
    /* One row past the bound shows that there were more. */
    const lr_task task = { .packings = &sample_run->output,
                           .max_rows = sample_run->max_rows + 1 - run->result->tally.rows };
    LR_TRY(lr_worker_run(run->worker, &task, &one, &run->outcome, fault));
    lr_tally_add(&run->result->tally, &run->outcome.tally);
    LR_TRY(sample_run->take(sample_run->user, &one, &run->outcome));
    return run->outcome.is_cut_short ? LR_END : LR_OK;
}

static lr_status run_batch(progress *run, const lr_batch *batch, lr_fault *fault)
{
    lr_status status = LR_OK;
    for (size_t i = 0; status == LR_OK && i < batch->count; i++)
        status = run_record(run, batch, i, fault);
    run->result->is_partial = status == LR_END;
    return status;
}

static lr_status feed(lr_framer *framer, lr_text *rest)
{
    if (!lr_framer_needs_input(framer))
        return LR_OK;
    if (rest->length > 0)
        return lr_framer_push(framer, rest);
    lr_framer_end(framer);
    return LR_OK;
}

static lr_status run_sample(progress *run, lr_framer *framer, lr_fault *fault)
{
    lr_text rest = run->sample_run->sample;
    lr_batch batch = { 0 };
    lr_status status = LR_OK;
    while (status == LR_OK) {
        status = feed(framer, &rest);
        if (status == LR_OK)
            status = lr_framer_next(framer, &batch, fault);
        if (status == LR_OK)
            status = run_batch(run, &batch, fault);
        lr_batch_clear(&batch);
        /* A small gzip file can hold a record that takes minutes to skip. */
        if (status == LR_OK && lr_monotonic_ms() > run->deadline_ms) {
            run->result->is_partial = true;
            status = LR_END;
        }
    }
    lr_batch_release(&batch);
    return status == LR_END ? LR_OK : status;
}

/* Unoptimised, a program has an instruction for each step. */
static void cut_after(lr_program *program, uint32_t line)
{
    while (program->step_count > 0 && program->steps[program->step_count - 1].line > line)
        program->step_count--;
    lr_block *block = &program->code.blocks[LR_RECORD_BLOCK];
    block->instructions[program->step_count] = (lr_instruction){ .op = LR_OP_EMIT };
    block->count = program->step_count + 1;
}

lr_status lr_run_sample(const lr_sample_run *sample_run, lr_program *program, lr_sample_result *out,
                        lr_fault *fault)
{
    lr_read_options read_options = sample_run->read_options;
    read_options.hint = lr_program_hint(program);
    read_options.limits = sample_run->limits;
    *out =
        (lr_sample_result){ .format = lr_input_format_for(&read_options, sample_run->name, false) };
    cut_after(program, sample_run->last_line);

    progress run = { sample_run, out, .deadline_ms = lr_monotonic_ms() + sample_run->max_ms };
    lr_transform *transform = NULL;
    lr_framer *framer = NULL;
    lr_status status = lr_recipe_transform_new(program, LR_TEXT(""), false, &transform, fault);
    if (status == LR_OK)
        status = lr_worker_new(transform, sample_run->limits, &run.worker, fault);
    if (status == LR_OK)
        status = lr_framer_new(&read_options, sample_run->name, &framer, fault);
    if (status == LR_OK)
        status = run_sample(&run, framer, fault);
    lr_framer_free(framer);
    lr_outcome_release(&run.outcome);
    lr_worker_free(run.worker);
    lr_transform_free(transform);
    return status;
}
