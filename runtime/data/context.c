#include "runtime/data/context.h"

#include "runtime/simd/kernels.h"

#include <stdlib.h>

typedef struct lr_local {
    struct lr_local *next;
    const lr_local_kind *kind;
    uint64_t state[];
} lr_local;

lr_context *lr_context_new(const lr_limits *limits)
{
    lr_context *cx = calloc(1, sizeof *cx);
    if (!cx)
        return NULL;
    cx->limits = limits ? *limits : lr_default_limits;
    cx->arena.limit = cx->limits.record_memory;
    cx->steps_left = cx->limits.steps;
    cx->kernels = lr_kernels_choose();
    lr_shapes_init(&cx->shapes);
    return cx;
}

void lr_context_free(lr_context *cx)
{
    if (!cx)
        return;
    lr_arena_release(&cx->arena);
    lr_arena_release(&cx->lasting);
    lr_shapes_release(&cx->shapes);
    free(cx);
}

void lr_context_next_record(lr_context *cx)
{
    lr_arena_reset(&cx->arena);
    cx->steps_left = cx->limits.steps;
    lr_shapes_trim(&cx->shapes);
}

void *lr_context_local(lr_context *cx, const lr_local_kind *kind)
{
    for (lr_local *local = cx->locals; local; local = local->next)
        if (local->kind == kind)
            return local->state;
    lr_local *local = lr_arena_array(&cx->lasting, 1, sizeof *local + kind->size);
    if (!local)
        return NULL;
    if (kind->release && lr_arena_defer(&cx->lasting, kind->release, local->state) != LR_OK)
        return NULL;
    local->next = cx->locals;
    local->kind = kind;
    cx->locals = local;
    return local->state;
}
