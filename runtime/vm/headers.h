/* The headers that steps learn from the first records of one file. Until all of them are known,
 * the file's records must run one at a time and in order. After that, threads share them. */
#pragma once

#include "runtime/vm/program.h"

typedef struct lr_header {
    bool is_known;
    uint64_t id;          /* a hash of the names, for caches; never 0 */
    const lr_text *names; /* NULL if the first line was data */
    uint32_t count;
} lr_header;

typedef struct lr_headers lr_headers;

/* `count` is the number of steps that are going to learn a header. */
lr_headers *lr_headers_new(uint32_t count);
void lr_headers_free(lr_headers *headers);
bool lr_headers_are_known(const lr_headers *headers);

const lr_header *lr_headers_of(const lr_headers *headers, const lr_step *step);

/* The names are copied. */
lr_status lr_headers_learn(lr_headers *headers, const lr_step *step, const lr_text *names,
                           uint32_t count);
