#include "compiler/fusion/schedule.h"

#include "compiler/fusion/plugin.h"

enum { UNSCHEDULED = LR_MAX_STAGES };

static bool is_condition(const lr_stage *stage)
{
    return stage->role == LR_ROLE_CONDITION;
}

static bool is_true_branch(lr_stage_input input)
{
    return lr_text_is_word(input.port, "true");
}

bool lr_has_control_stages(const lr_stage_graph *pipeline)
{
    for (uint32_t i = 0; i < pipeline->stages.count; i++)
        if (lr_is_control_stage(&pipeline->stages.items[i]))
            return true;
    return false;
}

bool lr_passes_rows(const lr_stage *from, const lr_stage *to)
{
    const bool gives_rows = from->role == LR_ROLE_SOURCE || from->role == LR_ROLE_TRANSFORM ||
                            (is_condition(from) && from->takes_rows);
    return gives_rows && to->role != LR_ROLE_SOURCE && !lr_is_action(to);
}

bool lr_has_steps(const lr_stage_graph *pipeline, lr_control control)
{
    const lr_stage *first = NULL;
    for (uint32_t i = 0; i < pipeline->stages.count; i++) {
        const lr_stage *stage = &pipeline->stages.items[i];
        if (lr_is_action(stage) && control != LR_CONTROL_ALL)
            continue;
        first = first ? first : stage;
        if (lr_is_control_stage(stage) || stage->step != first->step)
            return true;
    }
    return first == NULL;
}

/* ---- Branches ---- */

bool lr_is_open(const lr_stage_graph *pipeline, lr_stage_input input)
{
    const lr_stage *from = &pipeline->stages.items[input.stage];
    if (is_condition(from) && from->state == LR_STAGE_DONE)
        return from->is_true == is_true_branch(input);
    return from->state != LR_STAGE_SKIPPED;
}

void lr_skip_unreachable_stages(lr_stage_graph *pipeline)
{
    for (uint32_t i = 0; i < pipeline->stages.count; i++) {
        lr_stage *stage = &pipeline->stages.items[i];
        bool is_reached = stage->inputs.count == 0;
        for (uint32_t input = 0; input < stage->inputs.count; input++)
            is_reached |= lr_is_open(pipeline, stage->inputs.items[input]);
        if (!is_reached)
            stage->state = LR_STAGE_SKIPPED;
    }
}

enum { BY_TRUE = 1, BY_FALSE = 2, BY_NEITHER = 4 };

/* Finds for each stage the ways that lead to it: a branch of this condition, or a way around it. */
static void trace_branches(const lr_stage_graph *pipeline, uint32_t condition,
                           uint8_t ways[LR_MAX_STAGES])
{
    for (uint32_t i = 0; i < pipeline->stages.count; i++) {
        const lr_stage *stage = &pipeline->stages.items[i];
        ways[i] = stage->inputs.count == 0 ? BY_NEITHER : 0;
        for (uint32_t at = 0; at < stage->inputs.count; at++) {
            const lr_stage_input input = stage->inputs.items[at];
            ways[i] |= input.stage != condition ? ways[input.stage]
                       : is_true_branch(input)  ? BY_TRUE
                                                : BY_FALSE;
        }
    }
}

bool lr_are_alternatives(const lr_stage_graph *pipeline, uint32_t a, uint32_t b)
{
    uint8_t ways[LR_MAX_STAGES] = { 0 };
    for (uint32_t i = 0; i < pipeline->stages.count; i++) {
        if (!is_condition(&pipeline->stages.items[i]))
            continue;
        trace_branches(pipeline, i, ways);
        if ((ways[a] ^ ways[b]) == (BY_TRUE | BY_FALSE) && (ways[a] & ways[b]) == 0)
            return true;
    }
    return false;
}

/* ---- Checking ---- */

typedef struct scheduler {
    lr_stage_graph *pipeline;
    lr_stage *stages;
    uint32_t count;
    lr_diagnostics *diagnostics;
    uint32_t leaders[LR_MAX_STAGES]; /* for each stage, the first stage of its step */
} scheduler;

#define refuse(s, stage, format, ...)                                                              \
    lr_diagnose((s)->diagnostics, LR_CODE_BAD_EXPORT, (stage)->written.name.span,                  \
                "stage `%s` " format, lr_stage_name(stage), ##__VA_ARGS__)

static void check_condition(scheduler *s, uint32_t condition)
{
    const lr_stage *self = &s->stages[condition];
    uint32_t branches[2] = { 0 };
    for (uint32_t i = condition + 1; i < s->count; i++) {
        const lr_stage *stage = &s->stages[i];
        for (uint32_t at = 0; at < stage->inputs.count; at++) {
            const lr_stage_input input = stage->inputs.items[at];
            if (input.stage != condition)
                continue;
            if (!is_true_branch(input) && !lr_text_is_word(input.port, "false"))
                refuse(s, self, "must mark its connection to `%s` as true or false",
                       lr_stage_name(stage));
            else if (++branches[is_true_branch(input)] == 2)
                refuse(s, self, "has two `%.*s` connections", LR_SHOW(input.port));
            if (stage->plugin && stage->plugin->takes_errors)
                refuse(s, stage, "takes errors, and a condition has none");
        }
    }
}

/* Branches may meet one another, but not a path that no condition decides. */
static void check_bypasses(scheduler *s)
{
    const lr_stage *deciders[LR_MAX_STAGES] = { NULL }; /* a condition before each stage */
    for (uint32_t i = 0; i < s->count; i++) {
        const lr_stage *stage = &s->stages[i];
        bool has_bypass = false;
        for (uint32_t at = 0; at < stage->inputs.count; at++) {
            const uint32_t from = stage->inputs.items[at].stage;
            const lr_stage *decider =
                is_condition(&s->stages[from]) ? &s->stages[from] : deciders[from];
            has_bypass |= !decider;
            deciders[i] = decider ? decider : deciders[i];
        }
        if (deciders[i] && has_bypass)
            refuse(s, stage, "is on a branch of `%s`, and has an input that goes around it",
                   lr_stage_name(deciders[i]));
    }
}

static void check_connections(scheduler *s)
{
    bool is_connected[LR_MAX_STAGES] = { false };
    uint32_t main_count = 0;
    for (uint32_t i = 0; i < s->count; i++)
        for (uint32_t at = 0; at < s->stages[i].inputs.count; at++)
            is_connected[i] = is_connected[s->stages[i].inputs.items[at].stage] = true;
    for (uint32_t i = 0; i < s->count; i++)
        main_count += s->stages[i].role != LR_ROLE_POST_ACTION;
    for (uint32_t i = 0; i < s->count; i++) {
        const lr_stage *stage = &s->stages[i];
        if (stage->role == LR_ROLE_POST_ACTION && is_connected[i])
            refuse(s, stage, "is a post-action, and so can have no connection");
        else if (stage->role != LR_ROLE_POST_ACTION && !is_connected[i] && main_count > 1)
            refuse(s, stage, "is connected to no other, so nothing says when it runs");
        else if ((stage->role == LR_ROLE_TRANSFORM || stage->role == LR_ROLE_SINK) &&
                 !stage->takes_rows)
            refuse(s, stage, "has no input that gives rows");
        if (is_condition(stage))
            check_condition(s, i);
    }
}

/* ---- Ordering ---- */

static void merge_steps(scheduler *s, uint32_t a, uint32_t b)
{
    const uint32_t kept = s->leaders[a] < s->leaders[b] ? s->leaders[a] : s->leaders[b];
    const uint32_t dropped = s->leaders[a] + s->leaders[b] - kept;
    for (uint32_t i = 0; kept != dropped && i < s->count; i++)
        if (s->leaders[i] == dropped)
            s->leaders[i] = kept;
}

static bool stays_in_flow(const scheduler *s, lr_stage_input input, const lr_stage *to)
{
    return lr_passes_rows(&s->stages[input.stage], to) && !is_condition(&s->stages[input.stage]);
}

static void find_flows(scheduler *s)
{
    for (uint32_t i = 0; i < s->count; i++) {
        lr_stage *stage = &s->stages[i];
        s->leaders[i] = i;
        stage->step = UNSCHEDULED;
        for (uint32_t at = 0; at < stage->inputs.count; at++) {
            stage->takes_rows |= lr_passes_rows(&s->stages[stage->inputs.items[at].stage], stage);
            if (stays_in_flow(s, stage->inputs.items[at], stage))
                merge_steps(s, stage->inputs.items[at].stage, i);
        }
    }
}

/* The leader of a step that waits for no other. Post-actions come after everything else. */
static bool find_ready(const scheduler *s, uint32_t *out)
{
    bool is_waiting[LR_MAX_STAGES] = { false };
    bool has_main_step_left = false;
    for (uint32_t i = 0; i < s->count; i++) {
        const lr_stage *stage = &s->stages[i];
        has_main_step_left |= stage->step == UNSCHEDULED && stage->role != LR_ROLE_POST_ACTION;
        for (uint32_t at = 0; at < stage->inputs.count; at++)
            is_waiting[s->leaders[i]] |=
                !stays_in_flow(s, stage->inputs.items[at], stage) &&
                s->stages[stage->inputs.items[at].stage].step == UNSCHEDULED;
    }
    for (*out = 0; *out < s->count; ++*out)
        if (s->leaders[*out] == *out && s->stages[*out].step == UNSCHEDULED && !is_waiting[*out] &&
            (s->stages[*out].role != LR_ROLE_POST_ACTION || !has_main_step_left))
            return true;
    return false;
}

lr_status lr_schedule_stages(lr_stage_graph *pipeline, lr_diagnostics *diagnostics)
{
    scheduler s = { pipeline, pipeline->stages.items, pipeline->stages.count, diagnostics };
    find_flows(&s);
    check_connections(&s);
    check_bypasses(&s);
    LR_TRY(lr_diagnostics_status(diagnostics));
    pipeline->step_count = 0;
    for (uint32_t leader = 0; find_ready(&s, &leader); pipeline->step_count++)
        for (uint32_t i = leader; i < s.count; i++)
            if (s.leaders[i] == leader)
                s.stages[i].step = pipeline->step_count;
    for (uint32_t i = 0; i < s.count && diagnostics->error_count == 0; i++)
        if (s.stages[i].step == UNSCHEDULED && s.stages[i].role != LR_ROLE_POST_ACTION)
            refuse(&s, &s.stages[i], "is in a flow that would have to wait for its own end");
    return lr_diagnostics_status(diagnostics);
}
