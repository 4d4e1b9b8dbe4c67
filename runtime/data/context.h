/* Everything one thread needs to work on a record. Nothing in it is shared. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/base/limits.h"
#include "runtime/data/shape.h"

#include <stdatomic.h>

/* What lr_check_time knows about the current record. */
typedef struct lr_record_clock {
    uint32_t rows; /* that fan-outs have run */
    uint16_t turns;
    bool is_started;
} lr_record_clock;

typedef struct lr_context {
    lr_arena arena; /* values and rows; emptied by lr_context_next_record */
    const struct lr_kernels *kernels;
    uint64_t steps_left;
    lr_record_clock clock;
    struct lr_fan_out *fan_out; /* the innermost that is open; may be NULL */
    lr_limits limits;
    lr_shapes shapes;
    lr_arena lasting; /* as long as the context */
    struct lr_local *locals;
    int64_t clock_read_at;  /* by a coarse clock, in nanoseconds */
    int64_t first_cpu_time; /* in the current record; -1 if it has been too short for that */
    const atomic_bool *is_cancelled; /* optional: once true, long work gives LR_CANCELLED */
    lr_fault fault;
} lr_context;

/* NULL limits are the defaults. */
lr_context *lr_context_new(const lr_limits *limits);
void lr_context_free(lr_context *cx);

/* Invalidates every value, row, name and shape, and refills the step budget. */
static inline void lr_context_next_record(lr_context *cx)
{
    lr_arena_reset(&cx->arena);
    cx->steps_left = cx->limits.steps;
    cx->clock = (lr_record_clock){ 0 };
    lr_shapes_trim(&cx->shapes);
}

/* Each sets cx->fault and gives LR_REJECT. A message starts in lower case, has no full stop, and
 * shows the value at fault in backquotes (see LR_SHOW). */
#define lr_reject_as(cx, code, ...) (lr_fault_set(&(cx)->fault, (code), __VA_ARGS__), LR_REJECT)
#define lr_reject(cx, ...) lr_reject_as((cx), LR_FAULT_FAILED, __VA_ARGS__)
#define lr_reject_limit(cx, field)                                                                 \
    (lr_limit_describe(&(cx)->limits, LR_LIMIT_##field, &(cx)->fault), LR_REJECT)

/* Charges the record's step budget. */
static inline lr_status lr_spend(lr_context *cx, uint64_t steps)
{
    if (LR_UNLIKELY(steps > cx->steps_left))
        return lr_reject_limit(cx, steps);
    cx->steps_left -= steps;
    return LR_OK;
}

/* Steps count turns of loops, but a turn or a row may do any amount of work on large values. So
 * whatever repeats also calls lr_take_turn, and the record is rejected once it has taken far more
 * processor time than its steps and rows could need. That is also when a cancelled run ends it. */
lr_status lr_check_time(lr_context *cx);

static inline lr_status lr_take_turn(lr_context *cx)
{
    enum { TURNS_PER_CHECK = 8 };
    return ++cx->clock.turns % TURNS_PER_CHECK == 0 ? lr_check_time(cx) : LR_OK;
}

/* A buffer whose bytes last as long as the record. It needs no release. */
static inline lr_buffer lr_scratch(lr_context *cx)
{
    return (lr_buffer){ .arena = &cx->arena };
}

/* A module's state for this thread, such as a cache of library objects. The module describes it in
 * one static constant; it starts zeroed and is released with the context. */
typedef struct lr_local_kind {
    size_t size;
    void (*release)(void *state); /* may be NULL */
} lr_local_kind;

void *lr_context_local(lr_context *cx, const lr_local_kind *kind);
