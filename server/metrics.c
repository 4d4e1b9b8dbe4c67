#include "server/metrics.h"

#include "server/values.h"

#include <inttypes.h>
#include <math.h>

typedef struct lr_labelled_series {
    lr_series series;
    const char *labels;
} labelled;

/* name, type, the first kind of series that has it, its value in series `s`, help */
#define METRICS(X)                                                                                 \
    X(rows_written_total, counter, REQUESTS, s->counters.tally.rows, "Rows written.")              \
    X(rows_rejected_total, counter, REQUESTS, s->counters.tally.rejected_rows,                     \
      "Rows that failed after an operator.")                                                       \
    X(rows_unmatched_total, counter, REQUESTS, s->counters.tally.unmatched_rows,                   \
      "Rows for which a join found no match.")                                                     \
    X(read_bytes_total, counter, REQUESTS, s->counters.tally.bytes_read, "Bytes of records.")      \
    X(written_bytes_total, counter, REQUESTS, s->counters.tally.bytes_written, "Bytes of rows.")   \
    X(retries_total, counter, RUN, s->counters.retries, "Calls to a service that were repeated.")  \
    X(records_in_flight, gauge, RUN, s->counters.records_in_flight, "Read but not yet stored.")    \
    X(workers, gauge, RUN, s->counters.workers, "Threads at work.")                                \
    X(pipeline_running, gauge, PIPELINE, s->is_running, "1 while the pipeline runs.")              \
    X(pipeline_restarts_total, counter, PIPELINE, s->restarts, "Starts that followed a failure.")

#define AS_READER(name, type, kind, value, help)                                                   \
    static uint64_t read_##name(const lr_series *s)                                                \
    {                                                                                              \
        return (value);                                                                            \
    }
METRICS(AS_READER)

#define AS_ROW(name, type, kind, value, help) { #name, #type, LR_OF_##kind, read_##name, help },
static const struct metric {
    const char *name;
    const char *type;
    lr_series_kind first_kind;
    uint64_t (*read)(const lr_series *series);
    const char *help;
} plain_metrics[] = { METRICS(AS_ROW) };

static void put_label(lr_buffer *out, const char *name, const char *value)
{
    json_t *valid = lr_json_text(lr_text_of(value));
    out->failed |= !valid;
    lr_buffer_printf(out, "%s%s=\"", out->length > 0 ? "," : "", name);
    for (const char *at = json_string_value(valid); at && *at; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            lr_buffer_put(out, '\\');
        lr_buffer_append(out, *at == '\n' ? "n" : at, 1);
    }
    lr_buffer_put(out, '"');
    json_decref(valid);
}

void lr_metrics_add(lr_metrics *metrics, const lr_series *series)
{
    lr_buffer labels = { .arena = &metrics->arena };
    if (series->pipeline)
        put_label(&labels, "pipeline", series->pipeline);
    put_label(&labels, "program", series->program);
    lr_buffer_put(&labels, '\0');
    metrics->failed |=
        labels.failed || LR_APPEND(&metrics->arena, metrics->series, metrics->count,
                                   metrics->capacity, (labelled){ *series, labels.data }) != LR_OK;
}

static void put_heading(lr_buffer *out, const char *name, const char *type, const char *help)
{
    lr_buffer_printf(out, "# HELP lariat_%s %s\n# TYPE lariat_%s %s\n", name, help, name, type);
}

static void put_plain(lr_buffer *out, const lr_metrics *metrics, const struct metric *metric)
{
    put_heading(out, metric->name, metric->type, metric->help);
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->series[i].series.kind >= metric->first_kind)
            lr_buffer_printf(out, "lariat_%s{%s} %" PRIu64 "\n", metric->name,
                             metrics->series[i].labels, metric->read(&metrics->series[i].series));
}

static void put_outcomes(lr_buffer *out, const labelled *one)
{
    static const char *const outcomes[] = { "emitted", "filtered", "rejected" };
    const lr_tally *tally = &one->series.counters.tally;
    const uint64_t counts[] = { tally->emitted, tally->filtered, tally->rejected };
    for (size_t i = 0; i < LR_COUNT(outcomes); i++)
        lr_buffer_printf(out, "lariat_records_total{%s,outcome=\"%s\"} %" PRIu64 "\n", one->labels,
                         outcomes[i], counts[i]);
}

static void put_latency(lr_buffer *out, const labelled *one)
{
    const lr_latency *latency = &one->series.counters.latency;
    uint64_t count = 0;
    for (size_t i = 0; i < LR_LATENCY_BUCKETS; i++) {
        count += latency->buckets[i];
        lr_buffer_printf(out, "lariat_latency_seconds_bucket{%s,le=\"", one->labels);
        if (isinf(lr_latency_bounds[i]))
            lr_buffer_string(out, "+Inf");
        else
            lr_buffer_printf(out, "%g", lr_latency_bounds[i]);
        lr_buffer_printf(out, "\"} %" PRIu64 "\n", count);
    }
    lr_buffer_printf(out, "lariat_latency_seconds_sum{%s} %.6f\n", one->labels,
                     latency->total_seconds);
    lr_buffer_printf(out, "lariat_latency_seconds_count{%s} %" PRIu64 "\n", one->labels, count);
}

void lr_reply_metrics(lr_request *request, lr_metrics *metrics)
{
    lr_buffer out = { 0 };
    put_heading(&out, "records_total", "counter", "Records read, by what became of them.");
    for (size_t i = 0; i < metrics->count; i++)
        put_outcomes(&out, &metrics->series[i]);
    put_heading(&out, "latency_seconds", "histogram",
                "Records, by the time until they were stored.");
    for (size_t i = 0; i < metrics->count; i++)
        put_latency(&out, &metrics->series[i]);
    for (size_t i = 0; i < LR_COUNT(plain_metrics); i++)
        put_plain(&out, metrics, &plain_metrics[i]);
    if (!metrics->failed && !out.failed)
        lr_reply(request, LR_REPLY_OK, "text/plain; version=0.0.4; charset=utf-8",
                 lr_buffer_view(&out));
    lr_buffer_release(&out);
    lr_arena_release(&metrics->arena);
}

void lr_reply_healthy(lr_request *request)
{
    lr_reply_json(request, LR_REPLY_OK, json_pack("{s:s}", "status", "ok"));
}
