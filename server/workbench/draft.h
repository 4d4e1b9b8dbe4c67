/* What the page sends: a recipe that is being written, and a sample to try it on. */
#ifndef LR_SERVER_WORKBENCH_DRAFT_H
#define LR_SERVER_WORKBENCH_DRAFT_H

#include "server/http.h"
#include "server/workbench/sample_run.h"

typedef struct lr_draft {
    lr_request *request;
    json_t *body;
    lr_source_file recipe;
    lr_buffer decoded;
    lr_sample_run sample_run; /* what the request says of it */
    const char *to;           /* the format of rows to download */
} lr_draft;

/* Reads the request's body and hands it to `use`, or replies with what is wrong with it. */
void lr_draft_handle(lr_request *request, void (*use)(lr_draft *draft));

typedef enum lr_purpose {
    LR_TO_RUN,  /* a directive that needs a file or a host is an error */
    LR_TO_KEEP, /* it is left unbound, so the program must not run */
} lr_purpose;

/* As lr_compile, with the operator's macros but none of their files or hosts. */
lr_status lr_draft_compile(const lr_draft *draft, const lr_source_file *source, lr_purpose purpose,
                           lr_diagnostics *diagnostics, lr_program **out);

lr_status lr_draft_lint(const lr_draft *draft, lr_diagnostics *findings);

#endif
