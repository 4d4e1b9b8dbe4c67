/* A job's way from its worker through the sinks to being settled. */
#include "runtime/engine/crew.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SPARE_JOBS_PER_WORKER = 4 };

lr_job *lr_job_take(lr_runner *runner)
{
    lr_job *job = runner->spare_jobs;
    if (job) {
        runner->spare_jobs = job->next;
        runner->spare_count--;
        return job;
    }
    job = calloc(1, sizeof *job + runner->output_count * sizeof *job->shipments);
    if (job)
        job->runner = runner;
    return job;
}

void lr_job_free(lr_job *job)
{
    lr_batch_release(&job->batch);
    lr_outcome_release(&job->outcome);
    lr_packed_release(&job->errors);
    free(job);
}

void lr_job_give_back(lr_job *job)
{
    lr_runner *runner = job->runner;
    if (runner->spare_count >= (size_t)SPARE_JOBS_PER_WORKER * runner->scaler.workers) {
        lr_job_free(job);
        return;
    }
    lr_batch_clear(&job->batch);
    lr_packed_clear(&job->errors);
    for (uint32_t i = 0; i < job->outcome.output_count; i++)
        lr_packed_clear(&job->outcome.outputs[i]);
    job->next = runner->spare_jobs;
    runner->spare_jobs = job;
    runner->spare_count++;
}

static void weigh(lr_job *job)
{
    size_t weight = job->batch.bytes.capacity + job->batch.arena.held + job->outcome.arena.held +
                    job->batch.capacity * sizeof(lr_record);
    for (uint32_t i = 0; i < job->outcome.output_count; i++)
        weight += job->outcome.outputs[i].bytes.capacity;
    job->runner->weight += weight - job->weight;
    job->weight = weight;
}

static lr_job **link_to(lr_runner *runner, const lr_job *job)
{
    lr_job **link = &runner->jobs;
    while (*link != job)
        link = &(*link)->next;
    return link;
}

void lr_job_begin(lr_job *job)
{
    lr_runner *runner = job->runner;
    *link_to(runner, NULL) = job;
    job->next = NULL;
    job->phase = LR_WORKING;
    job->is_lost = false;
    job->weight = 0;
    weigh(job);
    runner->job_count++;
    runner->working++;
    runner->counters.records_in_flight += job->batch.count;
}

/* The oldest job in that phase, unless order makes it wait for an older one. */
static lr_job *next_in(const lr_runner *runner, lr_phase phase)
{
    for (lr_job *job = runner->jobs; job; job = job->next) {
        if (job->phase == phase)
            return job;
        if (job->phase < phase && !runner->is_queue)
            return NULL;
    }
    return NULL;
}

static void halt(lr_runner *runner, lr_ending ending)
{
    if (!runner->is_halted)
        runner->ending = ending;
    runner->is_halted = runner->is_input_over = true;
}

static void settle(lr_job *job)
{
    lr_runner *runner = job->runner;
    lr_record_source *source = runner->plan.source;
    const lr_tally *tally = &job->outcome.tally;
    if (source->ops->settle && job->batch.count > 0) {
        pthread_mutex_unlock(&runner->lock);
        source->ops->settle(source, &job->batch, !job->is_lost && tally->read == job->batch.count);
        pthread_mutex_lock(&runner->lock);
    }
    if (!job->is_lost) {
        lr_tally_add(&runner->counters.tally, tally);
        lr_latency_add(&runner->counters.latency, lr_seconds_now() - job->read_at, tally->read);
    }
    *link_to(runner, job) = job->next;
    runner->job_count--;
    runner->weight -= job->weight;
    runner->counters.records_in_flight -= job->batch.count;
    lr_job_give_back(job);
    pthread_cond_broadcast(&runner->has_changed);
}

static void report_stored_jobs(lr_runner *runner);

static void cease_awaiting(lr_job *job)
{
    if (--job->awaited > 0)
        return;
    if (job->phase == LR_REPORTING) {
        settle(job);
        return;
    }
    job->phase = LR_STORED;
    report_stored_jobs(job->runner);
}

/* ---- What sinks call ---- */

static void refuse_row(lr_parcel *parcel, size_t row, const char *reason)
{
    lr_job *job = ((lr_shipment *)parcel)->job;
    lr_runner *runner = job->runner;
    const uint32_t record = parcel->row_records[row];
    lr_fault fault;
    pthread_mutex_lock(&runner->lock);
    const lr_status status =
        job->phase == LR_SENDING
            ? lr_outcome_refuse(&job->outcome, record, reason)
            : lr_fail(&fault, LR_IO, "cannot store the error of record %" PRIu64 " of %s: %s",
                      job->batch.first_record + record, job->batch.origin->name, reason);
    if (status != LR_OK) {
        job->is_lost = true;
        lr_crew_break(runner, status, &fault);
    }
    pthread_mutex_unlock(&runner->lock);
}

static void parcel_done(lr_parcel *parcel, lr_status status, const lr_fault *fault)
{
    lr_job *job = ((lr_shipment *)parcel)->job;
    lr_runner *runner = job->runner;
    pthread_mutex_lock(&runner->lock);
    job->is_lost |= status != LR_OK;
    if (status == LR_END && job->phase == LR_SENDING) {
        halt(runner, LR_ENDED_UNREAD);
    } else if (status == LR_END) {
        lr_fault unread;
        lr_crew_break(runner, lr_fail(&unread, LR_IO, "nobody reads the error records"), &unread);
    } else if (status != LR_OK) {
        lr_crew_break(runner, status, fault);
    }
    cease_awaiting(job);
    pthread_mutex_unlock(&runner->lock);
}

static void ship(lr_job *job, lr_shipment *shipment, const lr_packed *packed, lr_sink *sink)
{
    *shipment = (lr_shipment){ lr_packed_parcel(packed, &job->batch), job };
    shipment->parcel.refuse = refuse_row;
    shipment->parcel.done = parcel_done;
    job->awaited++;
    pthread_mutex_unlock(&job->runner->lock);
    sink->ops->write(sink, &shipment->parcel);
    pthread_mutex_lock(&job->runner->lock);
}

/* ---- Errors ---- */

static lr_status describe_errors(lr_job *job, lr_fault *fault)
{
    lr_runner *runner = job->runner;
    for (size_t i = 0; i < job->outcome.rejection_count; i++) {
        const lr_error error = lr_outcome_error(&job->outcome, &job->batch, i);
        lr_reasons_add(&runner->reasons, &error);
        if (runner->plan.on_error)
            runner->plan.on_error(runner->plan.user, &error);
    }
    return lr_pack_errors(&runner->error_packer, &job->batch, &job->outcome, &job->errors, fault);
}

static void report(lr_job *job)
{
    lr_runner *runner = job->runner;
    lr_outcome_count_refusals(&job->outcome);
    if (runner->plan.stops_on_error)
        halt(runner, LR_ENDED_ON_ERROR);
    lr_fault fault;
    pthread_mutex_unlock(&runner->lock);
    const lr_status status = describe_errors(job, &fault);
    pthread_mutex_lock(&runner->lock);
    if (status != LR_OK)
        lr_crew_break(runner, status, &fault);
    if (runner->is_broken)
        job->is_lost = true;
    else
        ship(job, &job->shipments[0], &job->errors, runner->plan.errors);
}

static void report_stored_jobs(lr_runner *runner)
{
    lr_job *job = NULL;
    while (!runner->is_reporting && (job = next_in(runner, LR_STORED))) {
        job->phase = LR_REPORTING;
        job->awaited = 1;
        if (!job->is_lost && job->outcome.rejection_count > 0) {
            runner->is_reporting = true;
            report(job);
            runner->is_reporting = false;
        }
        cease_awaiting(job);
    }
}

/* ---- Rows ---- */

static void send_rows(lr_job *job)
{
    lr_runner *runner = job->runner;
    const lr_outcome *outcome = &job->outcome;
    if (outcome->is_cut_short)
        halt(runner, outcome->is_fatal ? LR_ENDED_ON_ERROR : LR_ENDED_AT_LIMIT);
    for (uint32_t i = 0; i < runner->output_count && !job->is_lost; i++)
        if (outcome->outputs[i].row_count > 0 || runner->packings[i].writer)
            ship(job, &job->shipments[i], &outcome->outputs[i], runner->plan.sinks[i]);
}

void lr_job_deliver(lr_job *worked)
{
    lr_runner *runner = worked->runner;
    worked->phase = LR_WORKED;
    weigh(worked);
    runner->working--;
    if (runner->successor)
        pthread_cond_broadcast(&runner->has_changed);

    lr_job *job = NULL;
    while (!runner->is_sending && (job = next_in(runner, LR_WORKED))) {
        job->phase = LR_SENDING;
        job->awaited = 1;
        job->is_lost |= runner->is_halted;
        runner->is_sending = true;
        if (!job->is_lost)
            send_rows(job);
        runner->is_sending = false;
        cease_awaiting(job);
    }
}
