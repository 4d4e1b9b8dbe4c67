/* A compiled recipe. The compiler or the loader builds it, lr_program_link makes it ready, and from
 * then on it is read-only and shared between threads. */
#pragma once

#include "runtime/base/settings.h"
#include "runtime/vm/code.h"
#include "runtime/vm/liveness.h"

/* One directive of the recipe. */
typedef struct lr_step {
    lr_text name;
    uint32_t line;  /* 0 for a step that lariat supplies, which error records do not name */
    lr_text source; /* as the recipe spelt it, for listings */
    lr_arg args[LR_MAX_PARAMS];

    /* Set by linking. */
    const lr_directive *directive;
    const void *prepared;
    bool reads_header;
    bool is_operator;

    /* Set by the optimiser, for the program's shortcut. */
    bool is_removed;
    bool is_bypassed; /* it is removed, or a later filter runs before it */
} lr_step;

typedef struct lr_program {
    lr_context *cx; /* its arena holds everything here */
    lr_step *steps;
    uint32_t step_count;
    lr_code code;
    lr_text schema;            /* the JSON of the schema that rows are fitted to; empty for none */
    lr_settings read_settings; /* the options for reading input, where a run gives none */
    bool is_strict;            /* its recipe has `#pragma strict;` */
    bool is_unoptimised;       /* it was compiled with -O0 */

    /* Set by the optimiser, and not stored. */
    const lr_column_access *accesses; /* for each step; may be NULL */
    lr_block shortcut;                /* block 0 with less work; empty if none can be saved */

    /* In a slice, how many of the steps it leaves out at each end. */
    uint32_t steps_before;
    uint32_t steps_after;
} lr_program;

/* The number after that of the last step that it runs. */
static inline uint32_t lr_program_end(const lr_program *program)
{
    return program->step_count - program->steps_after;
}

/* What runs for each record once a machine has settled. */
static inline const lr_block *lr_program_best_block(const lr_program *program)
{
    return program->shortcut.count > 0 ? &program->shortcut
                                       : &program->code.blocks[LR_RECORD_BLOCK];
}

/* The steps from this one on. There are none if the program is not optimised. */
static inline lr_lookahead lr_program_lookahead(const lr_program *program, uint32_t step)
{
    return program->accesses ? (lr_lookahead){ program->accesses + step,
                                               program->accesses + lr_program_end(program) }
                             : (lr_lookahead){ 0 };
}

lr_program *lr_program_new(const lr_limits *limits);
void lr_program_free(lr_program *program);

/* The program is freed when the arena is next reset, or at once if this fails. */
lr_status lr_program_free_with(lr_program *program, lr_arena *arena);

/* Writes block 0, which runs the steps in order. Each step must have its `directive`. Unless the
 * program is unoptimised, neighbours that only rename and remove columns share one instruction. */
lr_status lr_program_emit_steps(lr_program *program);

/* Makes a program that runs only the steps from `start` up to `end`, under their old numbers. It
 * lives in the arena, and borrows from the linked program. */
lr_status lr_program_slice(const lr_program *program, uint32_t start, uint32_t end, lr_arena *arena,
                           const lr_program **out);

/* Is told of each fault that linking finds. `step` and `argument` are -1 if none is to blame. */
typedef void lr_link_listener(void *user, int32_t step, int32_t argument, const char *message);

/* Finds each directive and function by name, checks arguments against their declarations, verifies
 * the code and prepares every step. Trusts nothing. Gives LR_INVALID if the listener was called. */
lr_status lr_program_link(lr_program *program, const lr_registry *registry,
                          const lr_environment *environment, lr_link_listener *listener,
                          void *user);

/* The `.lbc` format. A program that was read still needs linking; reading gives LR_INVALID. */
bool lr_is_program_file(lr_text bytes);
lr_status lr_program_write(const lr_program *program, lr_buffer *out);
lr_status lr_program_read(lr_text bytes, const lr_limits *limits, lr_program **out,
                          lr_fault *fault);

/* How many steps of a linked program learn a header from a file's first record. */
uint32_t lr_program_header_count(const lr_program *program);
