/* Takes a runner's input through its direct run to its receivers. The run works in the "C" locale,
 * and the receivers are called in the host's. */
#include "api/handles.h"

static void enter_library(lariat_runner *runner)
{
    runner->host_locale = uselocale(runner->program->locale);
}

/* The host may look at the counts whenever it has control. */
static void leave_library(lariat_runner *runner)
{
    const lr_tally *tally = &runner->tally;
    runner->counts = (lariat_counts){ .read = tally->read,
                                      .emitted = tally->emitted,
                                      .filtered = tally->filtered,
                                      .rejected = tally->rejected,
                                      .rows = tally->rows,
                                      .rejected_rows = tally->rejected_rows };
    uselocale(runner->host_locale);
}

static bool takes_results(const lariat_runner *runner)
{
    return runner->stretch.plan && runner->stretch.start->kind == LR_NODE_OPERATOR;
}

/* An operator's rows are numbered too, but only a stretch's are records that the host has pushed.
 */
static uint64_t position_for_host(const lariat_runner *runner, const lr_origin *origin,
                                  uint64_t position)
{
    return origin->has_packed_rows && !takes_results(runner) ? 0 : position;
}

static lr_status take_rows(void *user, uint32_t sink, const lr_chunk *chunk, lr_fault *fault)
{
    (void)fault;
    lariat_runner *runner = user;
    lr_buffer_recycle(&runner->positions);
    uint64_t *positions =
        (uint64_t *)lr_buffer_reserve(&runner->positions, chunk->row_count * sizeof *positions);
    if (!positions)
        return LR_NOMEM;
    for (size_t i = 0; i < chunk->row_count; i++)
        positions[i] = position_for_host(runner, chunk->batch->origin,
                                         chunk->batch->first_record + chunk->row_records[i]);
    const lariat_rows rows = { .bytes = chunk->bytes.data,
                               .size = chunk->bytes.length,
                               .count = chunk->row_count,
                               .ends = chunk->row_ends,
                               .records = positions,
                               .output = sink };
    leave_library(runner);
    const bool goes_on = runner->on_rows(runner->user, &rows);
    enter_library(runner);
    return goes_on ? LR_OK : LR_CANCELLED;
}

static lr_status take_error(void *user, const lr_error *error, lr_text json, lr_fault *fault)
{
    (void)fault;
    lariat_runner *runner = user;
    const lariat_rejection rejection = { .record = position_for_host(runner, error->origin,
                                                                     error->position),
                                         .code = error->code,
                                         .line = error->line,
                                         .directive = error->directive,
                                         .message = error->message,
                                         .input = error->record->bytes.data,
                                         .input_size = error->record->bytes.length,
                                         .json = json.data,
                                         .json_size = json.length,
                                         .stage = error->stage };
    leave_library(runner);
    const bool goes_on = runner->on_rejection(runner->user, &rejection);
    enter_library(runner);
    return goes_on ? LR_OK : LR_CANCELLED;
}

static lr_status begin_input(lariat_runner *runner)
{
    const lr_direct_config config = { runner->outputs,
                                      { .is_cancelled = &runner->is_stopped },
                                      { take_rows, take_error, runner } };
    return lr_direct_run_begin(runner->run, &config, &runner->tally, &runner->fault);
}

static lr_status refuse_mixture(lariat_runner *runner)
{
    return lr_fail(&runner->fault, LR_USAGE, "an input is pushed as bytes or as records, not both");
}

static lr_read_options read_options_of(const lariat_runner *runner)
{
    return lr_plan_read_options(runner->plan, lr_plan_input(runner->plan), runner->read_options);
}

static lr_status push_bytes(lariat_runner *runner, lr_text bytes)
{
    if (takes_results(runner))
        return lr_fail(&runner->fault, LR_USAGE, "an operator's results are pushed as records");
    if (runner->origin)
        return refuse_mixture(runner);
    if (!runner->framer) {
        const lr_read_options read_options = read_options_of(runner);
        LR_TRY(lr_framer_new(&read_options, runner->source, &runner->framer, &runner->fault));
        LR_TRY(begin_input(runner));
    }
    return lr_direct_run_feed(runner->run, runner->framer, bytes, &runner->fault);
}

static lr_status push_records(lariat_runner *runner, const char *const *records,
                              const size_t *sizes, size_t count)
{
    if (runner->framer)
        return refuse_mixture(runner);
    if (!runner->origin) {
        const lr_read_options read_options = read_options_of(runner);
        LR_TRY(lr_queue_origin(&read_options, runner->source, &runner->origin, &runner->fault));
        LR_TRY(begin_input(runner));
        runner->next_record = 1;
        if (takes_results(runner))
            lr_stretch_begin(&runner->stretch);
    }
    lr_batch *batch = &runner->batch;
    for (size_t at = 0; at < count;) {
        for (size_t bytes = 0;
             at < count && bytes < LR_BATCH_BYTES && batch->count < LR_BATCH_RECORDS; at++) {
            const lr_text record = { sizes[at] > 0 ? records[at] : "", sizes[at] };
            LR_TRY(takes_results(runner)
                       ? lr_stretch_add_result(&runner->stretch, record, batch, &runner->fault)
                       : lr_batch_add(batch, (lr_record){ .bytes = record }));
            bytes += record.length;
        }
        if (!takes_results(runner))
            lr_batch_place(batch, runner->origin, runner->next_record);
        runner->next_record += batch->count;
        LR_TRY(lr_direct_run_push(runner->run, batch, &runner->fault));
    }
    return LR_OK;
}

lariat_status lariat_runner_push_bytes(lariat_runner *runner, const void *bytes, size_t size)
{
    enter_library(runner);
    if (runner->input_status == LR_OK)
        runner->input_status = push_bytes(runner, (lr_text){ bytes, size });
    leave_library(runner);
    return lr_public_status(runner->input_status, &runner->fault);
}

lariat_status lariat_runner_push_records(lariat_runner *runner, const char *const *records,
                                         const size_t *sizes, size_t count)
{
    enter_library(runner);
    if (runner->input_status == LR_OK)
        runner->input_status = push_records(runner, records, sizes, count);
    leave_library(runner);
    return lr_public_status(runner->input_status, &runner->fault);
}

lariat_status lariat_runner_end(lariat_runner *runner)
{
    enter_library(runner);
    lr_status status = runner->input_status;
    if (status == LR_OK && runner->is_stopped)
        status = LR_CANCELLED;
    /* An operator may have a row to give even if nothing was pushed. */
    const bool has_begun = runner->framer || runner->origin;
    if (status == LR_OK && !has_begun)
        status = begin_input(runner);
    if (status == LR_OK)
        status = lr_direct_run_finish(runner->run, runner->framer, &runner->fault);
    leave_library(runner);
    lr_batch_clear(&runner->batch);
    lr_framer_free(runner->framer);
    lr_origin_drop(runner->origin);
    runner->framer = NULL;
    runner->origin = NULL;
    runner->input_status = LR_OK;
    runner->is_stopped = false;
    return lr_public_status(status, &runner->fault);
}

void lariat_runner_stop(lariat_runner *runner)
{
    runner->is_stopped = true;
}
