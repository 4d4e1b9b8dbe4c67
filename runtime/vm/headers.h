/* What a program learns from the first records of one file, such as a CSV header. Until that is
 * settled the file's records must run one at a time and in order; afterwards threads share it. */
#ifndef LR_VM_HEADERS_H
#define LR_VM_HEADERS_H

#include "runtime/vm/program.h"

typedef struct lr_header {
    bool is_known;
    uint64_t id;          /* a hash of the names, for caches; never 0 */
    const lr_text *names; /* NULL if the first line was data */
    uint32_t count;
} lr_header;

typedef struct lr_headers lr_headers;

bool lr_program_reads_headers(const lr_program *program);

lr_headers *lr_headers_new(const lr_program *program);
void lr_headers_free(lr_headers *headers);
bool lr_headers_are_known(const lr_headers *headers);

const lr_header *lr_headers_at(const lr_headers *headers, uint32_t step);
lr_status lr_headers_learn(lr_headers *headers, uint32_t step, const lr_text *names,
                           uint32_t count);

/* The same two for a directive that set `reads_header`. The names are copied. */
const lr_header *lr_call_header(const lr_call *call);
lr_status lr_call_learn_header(lr_call *call, const lr_text *names, uint32_t count);

#endif
