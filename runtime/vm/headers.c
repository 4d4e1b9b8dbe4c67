#include "runtime/vm/headers.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct entry {
    const lr_step *step;
    lr_header header;
} entry;

struct lr_headers {
    lr_arena arena;
    uint32_t count;
    atomic_uint known_count;
    entry known[];
};

lr_headers *lr_headers_new(uint32_t count)
{
    lr_headers *headers = calloc(1, sizeof *headers + count * sizeof(entry));
    if (headers)
        headers->count = count;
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
    return headers->known_count == headers->count;
}

const lr_header *lr_headers_of(const lr_headers *headers, const lr_step *step)
{
    static const lr_header unknown = { 0 };
    for (uint32_t i = 0; i < headers->known_count; i++)
        if (headers->known[i].step == step)
            return &headers->known[i].header;
    return &unknown;
}

lr_status lr_headers_learn(lr_headers *headers, const lr_step *step, const lr_text *names,
                           uint32_t count)
{
    assert(!lr_headers_are_known(headers));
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
    headers->known[headers->known_count] = (entry){ step, { true, id | 1, copies, count } };
    headers->known_count++;
    return LR_OK;
}
