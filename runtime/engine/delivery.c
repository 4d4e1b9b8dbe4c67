/* A job's way from its worker through the sinks to being settled. */
#include "runtime/engine/crew.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SPARE_JOBS_PER_WORKER = 4 };

lr_job *lr_job_take(lr_scheduler *scheduler)
{
    lr_job *job = scheduler->spare_jobs;
    if (job) {
        scheduler->spare_jobs = job->next;
        scheduler->spare_count--;
        return job;
    }
    job = calloc(1, sizeof *job + scheduler->output_count * sizeof *job->shipments);
    if (job)
        job->scheduler = scheduler;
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
    lr_scheduler *scheduler = job->scheduler;
    if (scheduler->spare_count >= (size_t)SPARE_JOBS_PER_WORKER * scheduler->scaler.workers) {
        lr_job_free(job);
        return;
    }
    lr_batch_clear(&job->batch);
    lr_packed_clear(&job->errors);
    for (uint32_t i = 0; i < job->outcome.output_count; i++)
        lr_packed_clear(&job->outcome.outputs[i]);
    job->next = scheduler->spare_jobs;
    scheduler->spare_jobs = job;
    scheduler->spare_count++;
}

static void weigh(lr_job *job)
{
    size_t weight = job->batch.bytes.capacity + job->batch.arena.held + job->outcome.arena.held +
                    job->batch.capacity * sizeof(lr_record);
    for (uint32_t i = 0; i < job->outcome.output_count; i++)
        weight += job->outcome.outputs[i].bytes.capacity;
    job->scheduler->weight += weight - job->weight;
    job->weight = weight;
}

static lr_job **link_to(lr_scheduler *scheduler, const lr_job *job)
{
    lr_job **link = &scheduler->jobs;
    while (*link != job)
        link = &(*link)->next;
    return link;
}

void lr_job_begin(lr_job *job)
{
    lr_scheduler *scheduler = job->scheduler;
    *link_to(scheduler, NULL) = job;
    job->next = NULL;
    job->phase = LR_WORKING;
    job->is_lost = false;
    job->weight = 0;
    weigh(job);
    scheduler->job_count++;
    scheduler->working++;
    scheduler->counters.records_in_flight += job->batch.count;
}

/* The oldest job in that phase, unless order makes it wait for an older one. */
static lr_job *next_in(const lr_scheduler *scheduler, lr_phase phase)
{
    for (lr_job *job = scheduler->jobs; job; job = job->next) {
        if (job->phase == phase)
            return job;
        if (job->phase < phase && !scheduler->is_queue)
            return NULL;
    }
    return NULL;
}

static void halt(lr_scheduler *scheduler, lr_ending ending)
{
    if (!scheduler->is_halted)
        scheduler->ending = ending;
    scheduler->is_halted = scheduler->is_input_over = true;
}

static void acknowledge(lr_job *job)
{
    lr_scheduler *scheduler = job->scheduler;
    lr_source *source = scheduler->config.source;
    const lr_tally *tally = &job->outcome.tally;
    if (source->ops->acknowledge && job->batch.count > 0) {
        pthread_mutex_unlock(&scheduler->lock);
        source->ops->acknowledge(source, &job->batch,
                                 !job->is_lost && tally->read == job->batch.count);
        pthread_mutex_lock(&scheduler->lock);
    }
    if (!job->is_lost) {
        lr_tally_add(&scheduler->counters.tally, tally);
        lr_latency_add(&scheduler->counters.latency, lr_seconds_now() - job->read_at, tally->read);
    }
    *link_to(scheduler, job) = job->next;
    scheduler->job_count--;
    scheduler->weight -= job->weight;
    scheduler->counters.records_in_flight -= job->batch.count;
    lr_job_give_back(job);
    pthread_cond_broadcast(&scheduler->has_changed);
}

static void report_stored_jobs(lr_scheduler *scheduler);

static void cease_awaiting(lr_job *job)
{
    if (--job->awaited > 0)
        return;
    if (job->phase == LR_REPORTING) {
        acknowledge(job);
        return;
    }
    job->phase = LR_STORED;
    report_stored_jobs(job->scheduler);
}

/* ---- What sinks call ---- */

static void refuse_row(lr_chunk *chunk, size_t row, const char *reason)
{
    lr_job *job = ((lr_shipment *)chunk)->job;
    lr_scheduler *scheduler = job->scheduler;
    const uint32_t record = chunk->row_records[row];
    lr_fault fault;
    pthread_mutex_lock(&scheduler->lock);
    const lr_status status =
        job->phase == LR_SENDING
            ? lr_outcome_refuse(&job->outcome, record, reason)
            : lr_fail(&fault, LR_IO, "cannot store the error of record %" PRIu64 " of %s: %s",
                      job->batch.first_record + record, job->batch.origin->name, reason);
    if (status != LR_OK) {
        job->is_lost = true;
        lr_crew_break(scheduler, status, &fault);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static void chunk_done(lr_chunk *chunk, lr_status status, const lr_fault *fault)
{
    lr_job *job = ((lr_shipment *)chunk)->job;
    lr_scheduler *scheduler = job->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    job->is_lost |= status != LR_OK;
    if (status == LR_CLOSED && job->phase == LR_SENDING) {
        halt(scheduler, LR_ENDED_UNREAD);
    } else if (status == LR_CLOSED) {
        lr_fault unread;
        lr_crew_break(scheduler, lr_fail(&unread, LR_IO, "nobody reads the error records"),
                      &unread);
    } else if (status != LR_OK) {
        lr_crew_break(scheduler, status, fault);
    }
    cease_awaiting(job);
    pthread_mutex_unlock(&scheduler->lock);
}

static void ship(lr_job *job, lr_shipment *shipment, const lr_packed *packed, lr_sink *sink)
{
    *shipment = (lr_shipment){ lr_packed_chunk(packed, &job->batch), job };
    shipment->chunk.refuse = refuse_row;
    shipment->chunk.done = chunk_done;
    job->awaited++;
    pthread_mutex_unlock(&job->scheduler->lock);
    sink->ops->write(sink, &shipment->chunk);
    pthread_mutex_lock(&job->scheduler->lock);
}

/* ---- Errors ---- */

static lr_status describe_errors(lr_job *job, lr_fault *fault)
{
    lr_scheduler *scheduler = job->scheduler;
    for (size_t i = 0; i < job->outcome.rejection_count; i++) {
        const lr_error error = lr_outcome_error(&job->outcome, &job->batch, i);
        lr_reasons_add(&scheduler->reasons, &error);
        if (scheduler->config.on_error)
            scheduler->config.on_error(scheduler->config.user, &error);
    }
    return lr_encode_errors(&scheduler->error_encoder, &job->batch, &job->outcome, &job->errors,
                            fault);
}

static void report(lr_job *job)
{
    lr_scheduler *scheduler = job->scheduler;
    lr_outcome_count_refusals(&job->outcome);
    if (scheduler->config.stops_on_error)
        halt(scheduler, LR_ENDED_ON_ERROR);
    lr_fault fault;
    pthread_mutex_unlock(&scheduler->lock);
    const lr_status status = describe_errors(job, &fault);
    pthread_mutex_lock(&scheduler->lock);
    if (status != LR_OK)
        lr_crew_break(scheduler, status, &fault);
    if (scheduler->is_broken)
        job->is_lost = true;
    else
        ship(job, &job->shipments[0], &job->errors, scheduler->config.errors);
}

static void report_stored_jobs(lr_scheduler *scheduler)
{
    lr_job *job = NULL;
    while (!scheduler->is_reporting && (job = next_in(scheduler, LR_STORED))) {
        job->phase = LR_REPORTING;
        job->awaited = 1;
        if (!job->is_lost && job->outcome.rejection_count > 0) {
            scheduler->is_reporting = true;
            report(job);
            scheduler->is_reporting = false;
        }
        cease_awaiting(job);
    }
}

/* ---- Rows ---- */

static void send_rows(lr_job *job)
{
    lr_scheduler *scheduler = job->scheduler;
    const lr_outcome *outcome = &job->outcome;
    if (outcome->is_cut_short)
        halt(scheduler, outcome->is_fatal ? LR_ENDED_ON_ERROR : LR_ENDED_AT_LIMIT);
    for (uint32_t i = 0; i < scheduler->output_count && !job->is_lost; i++)
        if (outcome->outputs[i].row_count > 0 || scheduler->packings[i].writer)
            ship(job, &job->shipments[i], &outcome->outputs[i], scheduler->config.sinks[i]);
}

void lr_job_deliver(lr_job *worked)
{
    lr_scheduler *scheduler = worked->scheduler;
    worked->phase = LR_WORKED;
    weigh(worked);
    scheduler->working--;
    if (scheduler->successor)
        pthread_cond_broadcast(&scheduler->has_changed);

    lr_job *job = NULL;
    while (!scheduler->is_sending && (job = next_in(scheduler, LR_WORKED))) {
        job->phase = LR_SENDING;
        job->awaited = 1;
        job->is_lost |= scheduler->is_halted;
        scheduler->is_sending = true;
        if (!job->is_lost)
            send_rows(job);
        scheduler->is_sending = false;
        cease_awaiting(job);
    }
}
