/* A pipeline's stages as plain data, which is what its program file stores. The importer or the
 * loader builds it. */
#pragma once

#include "compiler/compile.h"
#include "compiler/fusion/export.h"
#include "runtime/base/vector.h"
#include "runtime/data/schema/schema.h"

/* What a stage's `type` makes of it. */
typedef enum lr_role {
    LR_ROLE_TRANSFORM, /* rows in and rows out: also a splitter, an aggregator or a joiner */
    LR_ROLE_SOURCE,
    LR_ROLE_SINK,
    LR_ROLE_ACTION,
    LR_ROLE_CONDITION,
    LR_ROLE_POST_ACTION,
} lr_role;

lr_role lr_role_of(lr_text type);

typedef struct lr_stage_input {
    uint32_t stage; /* an earlier one */
    lr_text port;   /* of a splitter, or a condition's `true` or `false`; else empty */
} lr_stage_input;

/* Which of the stages that control a pipeline are to run. */
typedef enum lr_control {
    LR_CONTROL_NONE, /* the caller runs one plan: actions are left out, and a condition is refused
                      */
    LR_CONTROL_CONDITIONS,
    LR_CONTROL_ALL,
} lr_control;

/* How far a run has come with a stage. */
typedef enum lr_stage_state {
    LR_STAGE_PENDING,
    LR_STAGE_ACTIVE,
    LR_STAGE_DONE,
    LR_STAGE_SKIPPED, /* it is on a branch that was not taken */
} lr_stage_state;

typedef struct lr_stage {
    lr_export_stage written; /* with its macros unfilled */
    lr_role role;
    const struct lr_plugin *plugin; /* NULL if lariat does not have it */
    LR_VECTOR(lr_stage_input) inputs;

    /* Of a Wrangler stage, once it is lowered. A program file stores them compiled. */
    lr_program *recipe;
    lr_program *precondition; /* optional: filters the rows that the recipe is to skip */

    const lr_schema *input; /* that lowering found, in the plan's arena; may be NULL */

    /* For a pipeline that has actions or conditions: see schedule.h and workflow.h. */
    uint32_t step;
    bool takes_rows;
    lr_stage_state state;
    const struct lr_action *action; /* that lowering made, in the plan's arena; may be NULL */
    struct lr_held_rows *held_rows; /* of a condition that takes rows */
    bool is_true;                   /* of a condition that is done */
} lr_stage;

typedef struct lr_stage_graph {
    lr_context *cx; /* its arena holds everything here, and frees the programs */
    lr_text name;   /* may be empty */
    LR_VECTOR(lr_stage) stages;
    LR_VECTOR(lr_macro) arguments;  /* from a program file, then from -D, and then from actions */
    uint32_t stored_argument_count; /* how many are from a program file */
    lr_text schema; /* the JSON that --schema gave, for the sinks that are not on error branches */
    lr_settings read_settings; /* as a program's */
    int64_t start_ms; /* when it was loaded, which is its logical start time unless -D gives one */
    uint32_t step_count;
    lr_export_text batch_interval; /* as in lr_export */
} lr_stage_graph;

enum { LR_MAX_STAGES = 1000 };

lr_stage_graph *lr_stage_graph_new(void);
void lr_stage_graph_free(lr_stage_graph *pipeline);

/* Appends a stage that has no inputs yet, and finds its role and plugin. The pipeline must own the
 * stage's texts. */
lr_status lr_stage_graph_add(lr_stage_graph *pipeline, const lr_export_stage *written);

/* Adds a copy of an argument, which takes the place of any other of its name. */
lr_status lr_stage_graph_set(lr_stage_graph *pipeline, lr_macro argument);

/* Whether the pipeline has a value for the name that a run's -D does not replace. It does replace a
 * secret, a connection and the start time. */
bool lr_is_fixed_argument(const lr_stage_graph *pipeline, lr_text name);

/* Sets those of the macros that are not fixed. */
lr_status lr_stage_graph_define(lr_stage_graph *pipeline, const lr_macro *macros, size_t count);

/* Has the program freed with the pipeline, or at once if this fails. */
lr_status lr_stage_graph_adopt(lr_stage_graph *pipeline, lr_program *program);

/* Leaves one Wrangler stage, between a source and a sink that have no address. The source has the
 * schema of the stage's input. With `keeps_source`, it is the export's own if that feeds the stage
 * directly. Gives LR_USAGE if there is no such stage. */
lr_status lr_stage_graph_isolate(lr_stage_graph *pipeline, const char *name, bool keeps_source,
                                 lr_fault *fault);

static inline const char *lr_stage_name(const lr_stage *stage)
{
    return stage->written.name.text.data;
}

/* Whether a Wrangler stage's programs depend on macros, and so are compiled anew for each run. */
bool lr_has_macros_in_programs(const lr_stage *stage);

static inline bool lr_is_action(const lr_stage *stage)
{
    return stage->role == LR_ROLE_ACTION || stage->role == LR_ROLE_POST_ACTION;
}

static inline bool lr_is_control_stage(const lr_stage *stage)
{
    return lr_is_action(stage) || stage->role == LR_ROLE_CONDITION;
}

/* It is connected as a sink is, but gets alerts and no rows, so no output can replace it. */
static inline bool lr_publishes_alerts(const lr_stage *stage)
{
    return lr_text_is(stage->written.type.text, "alertpublisher");
}

static inline bool lr_is_end(const lr_stage *stage)
{
    return stage->role == LR_ROLE_SOURCE || stage->role == LR_ROLE_SINK;
}

/* The plugin of a source or a sink that no export describes: one that stands in for another, or
 * that came from a `PIPE` section, where its address is already worked out. */
#define LR_RESOLVED_END "lariat.Resolved"

/* The `.lbc` format. The programs of a pipeline that was read still need linking. */
bool lr_is_stage_graph_file(lr_text bytes);
lr_status lr_stage_graph_write(const lr_stage_graph *pipeline, lr_buffer *out, lr_fault *fault);
lr_status lr_stage_graph_read(lr_text bytes, const lr_limits *limits, lr_stage_graph **out,
                              lr_fault *fault);
