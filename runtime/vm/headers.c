#include "runtime/vm/headers.h"

#include "runtime/base/hash.h"

#include <stdatomic.h>
#include <stdlib.h>

struct lr_headers {
    lr_arena arena;
    atomic_uint_fast32_t unknown_count;
    lr_header by_step[];
};

static uint32_t count_readers(const lr_program *program)
{
    uint32_t count = 0;
    for (uint32_t step = 0; step < program->step_count; step++)
        count += program->steps[step].reads_header;
    return count;
}

bool lr_program_reads_headers(const lr_program *program)
{
    return count_readers(program) > 0;
}

lr_headers *lr_headers_new(const lr_program *program)
{
    lr_headers *headers = calloc(1, sizeof *headers + program->step_count * sizeof(lr_header));
    if (headers)
        atomic_init(&headers->unknown_count, count_readers(program));
    return headers;
}

void lr_headers_free(lr_headers *headers)
{
    if (headers)
        lr_arena_release(&headers->arena);
    free(headers);
}

bool lr_headers_are_known(const lr_headers *headers)
{
    return atomic_load(&((lr_headers *)headers)->unknown_count) == 0;
}

const lr_header *lr_headers_at(const lr_headers *headers, uint32_t step)
{
    return &headers->by_step[step];
}

lr_status lr_headers_learn(lr_headers *headers, uint32_t step, const lr_text *names, uint32_t count)
{
    lr_text *copies = names ? LR_NEW_ARRAY(&headers->arena, lr_text, count) : NULL;
    if (names && !copies)
        return LR_NOMEM;
    uint64_t id = count;
    for (uint32_t i = 0; copies && i < count; i++) {
        copies[i] = (lr_text){ lr_arena_copy(&headers->arena, names[i]), names[i].length };
        if (!copies[i].data)
            return LR_NOMEM;
        id = lr_hash_mix(id, lr_hash_text(names[i], id));
    }
    headers->by_step[step] = (lr_header){ true, id | 1, copies, count };
    atomic_fetch_sub(&headers->unknown_count, 1);
    return LR_OK;
}
