/* The findings of any number of files, for people or for a program. */
#pragma once

#include "compiler/diagnostic.h"

typedef enum lr_report_format {
    LR_REPORT_TEXT,
    LR_REPORT_JSON,
    LR_REPORT_SARIF,
    LR_REPORT_GITHUB,
    LR_REPORT_FORMAT_COUNT,
} lr_report_format;

extern const char *const lr_report_format_names[LR_REPORT_FORMAT_COUNT];

/* Set the first two; the rest starts as zero. */
typedef struct lr_report {
    lr_report_format format;
    bool colour;
    size_t error_count;
    size_t warning_count;
    lr_buffer text;         /* may be taken and cleared at any time */
    struct json_t *results; /* of the formats that are one document */
} lr_report;

void lr_report_add(lr_report *report, const lr_source_file *source, const lr_diagnostics *findings);

/* Completes the text, which is then all that is left to release. */
void lr_report_finish(lr_report *report);
