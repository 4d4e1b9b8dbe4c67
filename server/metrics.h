/* Counters in the text format of Prometheus. */
#pragma once

#include "runtime/engine/counters.h"
#include "server/http.h"

/* Each kind has all the metrics of the one before. */
typedef enum lr_series_kind { LR_OF_REQUESTS, LR_OF_RUN, LR_OF_PIPELINE } lr_series_kind;

typedef struct lr_series {
    lr_series_kind kind;
    const char *program;
    const char *pipeline; /* only of LR_OF_PIPELINE, as are the last two */
    lr_counters counters;
    uint64_t restarts;
    bool is_running;
} lr_series;

/* It starts as zero. */
typedef struct lr_metrics {
    lr_arena arena;
    struct lr_labelled_series *series;
    size_t count;
    bool failed;
    uint32_t capacity;
} lr_metrics;

void lr_metrics_add(lr_metrics *metrics, const lr_series *series);

/* Also releases them. */
void lr_reply_metrics(lr_request *request, lr_metrics *metrics);

/* For /healthz and /readyz. */
void lr_reply_healthy(lr_request *request);
