/* The nodes are followed in order, to learn where each one's rows come from. That decides what an
 * operator does:
 *
 *     From files                           It runs as it is.
 *     From a queue and files               It must be a join that streams, and runs as it is.
 *     From queues                          It is windowed, by its own window or the plan's batches.
 *     From one window by a row's time      It is windowed too, and waits for that one.
 *     From one window by arrival           It runs afresh on each window.
 *
 * Anything else is refused. */
#include "runtime/engine/windows/windowing.h"

#include "runtime/engine/operators/deduplicate.h"
#include "runtime/engine/operators/group.h"
#include "runtime/engine/operators/join.h"
#include "runtime/engine/windows/windowed.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAME_SIZE = 128,
    /* Unless --max-memory is given, a closing window spills past this, as a stream should be small.
     */
    DEFAULT_WINDOW_MEMORY = 64 << 20,
};

typedef enum node_role { AS_IT_IS, STREAMING, WINDOWED, PER_WINDOW } node_role;

typedef struct node_feed {
    bool has_files;
    bool has_queue;          /* with no windowed operator on the way */
    const lr_node *windowed; /* an operator on the way, if any */
    bool has_several_windowed;

    /* Of an operator. */
    node_role role;
    lr_window window;
    uint32_t number;                 /* among those that are windowed, from 1 */
    const struct node_feed *earlier; /* of the windowed operator whose results it takes, if any */
    lr_operator opened;
} node_feed;

struct lr_windowing {
    const lr_plan *plan;
    lr_checkpoint *checkpoint;
    uint32_t windowed_count;
    const lr_node *first_windowed;
    node_feed feeds[]; /* for each node, of the rows that it gives */
};

/* ---- Deciding ---- */

static lr_status refuse(const lr_plan *plan, const lr_node *node, const char *reason,
                        lr_fault *fault)
{
    if (plan->has_stages || !node->step)
        return lr_fail(fault, LR_USAGE, "stage `%s` %s", node->name, reason);
    return lr_fail(fault, LR_USAGE, "`%s` on line %" PRIu32 " %s", node->step->directive->name,
                   node->step->line, reason);
}

static void merge(node_feed *feed, const node_feed *input)
{
    feed->has_files |= input->has_files;
    feed->has_queue |= input->has_queue;
    feed->has_several_windowed |=
        input->has_several_windowed ||
        (feed->windowed && input->windowed && feed->windowed != input->windowed);
    if (input->windowed)
        feed->windowed = input->windowed;
}

static bool is_endless(const node_feed *feed)
{
    return feed->has_queue || feed->windowed;
}

/* Is for a join of a queue to files. Gives the reason if it cannot stream. */
static const char *follow_streaming_join(const lr_windowing *self, const lr_node *node,
                                         node_feed *out)
{
    const node_feed *inputs[2] = { &self->feeds[node->inputs.items[0].from],
                                   &self->feeds[node->inputs.items[1].from] };
    const uint32_t files = is_endless(inputs[0]) ? 1 : 0;
    const lr_join_settings *settings = node->settings;
    if (is_endless(inputs[files]))
        return "joins two queues, and one of them is mixed with files";
    if (!node->passes_rows)
        return "joins a queue to files, which must then be joined by keys, and not by a condition";
    if (settings->inputs[files].keeps_unmatched)
        return "would hold rows for ever, because it keeps the rows of files that nothing in a "
               "queue matches; make the queue's side required";
    *out = *inputs[1 - files];
    out->role = STREAMING;
    return NULL;
}

static bool has_window_start(const lr_column_list *keys)
{
    for (uint32_t i = 0; i < keys->count; i++)
        if (lr_text_equal(keys->items[i], LR_WINDOW_START))
            return true;
    return false;
}

static bool keeps_windows_apart(const lr_node *node)
{
    if (node->open == lr_group_open)
        return has_window_start(&((const lr_group_settings *)node->settings)->keys);
    if (node->open != lr_deduplicate_open)
        return false;
    const lr_column_list *keys = &((const lr_deduplicate_settings *)node->settings)->keys;
    return keys->count == 0 || has_window_start(keys);
}

/* Its length is 0 if the node has none. `earlier` may be NULL. */
static lr_window window_of(const lr_plan *plan, const lr_node *node, const node_feed *earlier)
{
    if (node->window.length_ms > 0)
        return node->window;
    if (earlier)
        return (lr_window){ keeps_windows_apart(node) ? earlier->window.length_ms : 0 };
    return (lr_window){ .length_ms = plan->batch_ms, .slide_ms = plan->batch_ms };
}

/* Gives the reason if the operator cannot run. */
static const char *choose_role(lr_windowing *self, const lr_node *node, node_feed *feed)
{
    if (!is_endless(feed))
        return NULL;
    if (node->joins_inputs && feed->has_files)
        return follow_streaming_join(self, node, feed);
    if (node->step && strcmp(node->operation, "join") == 0) {
        feed->role = STREAMING; /* It knows why its resource is too large for that. */
        return NULL;
    }
    if (feed->has_files)
        return "would hold rows for ever, because it takes rows from both a queue and files";
    const node_feed *earlier =
        feed->windowed ? &self->feeds[lr_node_number(self->plan, feed->windowed)] : NULL;
    if (earlier && (feed->has_queue || feed->has_several_windowed))
        return "takes rows from a queue that are not all in the same windows";
    if (earlier && earlier->window.slide_ms > 0 && node->window.length_ms == 0) {
        feed->role = PER_WINDOW;
        return NULL;
    }
    const lr_window window = window_of(self->plan, node, earlier);
    if (earlier && (earlier->window.slide_ms > 0 || window.slide_ms > 0))
        return "takes rows that have been through a window already, which cannot be done on a "
               "queue; write those rows out, and read them in another run";
    if (window.length_ms == 0 && !node->step && !earlier)
        return "would hold rows for ever, because it is in a batch pipeline and its input is a "
               "queue";
    if (window.length_ms == 0)
        return "needs a `window` before it, because the input is a queue, which has no end";
    *feed = (node_feed){ .windowed = node,
                         .role = WINDOWED,
                         .window = window,
                         .number = ++self->windowed_count,
                         .earlier = earlier };
    if (!self->first_windowed)
        self->first_windowed = node;
    return NULL;
}

static lr_status choose_roles(lr_windowing *self, const bool *is_queue, bool has_checkpoint,
                              lr_fault *fault)
{
    const lr_plan *plan = self->plan;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        self->feeds[lr_node_number(plan, plan->sources.items[i])] =
            (node_feed){ !is_queue[i], is_queue[i] };
    for (uint32_t i = 0; i < plan->nodes.count; i++) {
        const lr_node *node = &plan->nodes.items[i];
        for (uint32_t input = 0; input < node->inputs.count; input++)
            merge(&self->feeds[i], &self->feeds[node->inputs.items[input].from]);
        const char *reason = node->is_live && node->kind == LR_NODE_OPERATOR
                                 ? choose_role(self, node, &self->feeds[i])
                                 : NULL;
        if (reason)
            return refuse(plan, node, reason, fault);
    }
    if (self->first_windowed && !has_checkpoint)
        return refuse(plan, self->first_windowed,
                      "needs --checkpoint DIR to keep its open windows in, because the input is a "
                      "queue",
                      fault);
    return LR_OK;
}

/* `*out` needs closing whatever this gives. */
static lr_status decide(const lr_plan *plan, const bool *is_queue, bool has_checkpoint,
                        lr_windowing **out, lr_fault *fault)
{
    if (!(*out = calloc(1, sizeof **out + plan->nodes.count * sizeof(node_feed))))
        return LR_NOMEM;
    (*out)->plan = plan;
    return choose_roles(*out, is_queue, has_checkpoint, fault);
}

lr_status lr_windowing_check(const lr_plan *plan, const bool *is_queue, bool has_checkpoint,
                             lr_fault *fault)
{
    lr_windowing *self = NULL;
    const lr_status status = decide(plan, is_queue, has_checkpoint, &self, fault);
    lr_windowing_close(self, false);
    return status;
}

/* ---- Describing the grouping. Checkpoints store this text, so it must never change. ---- */

static void describe_name(lr_text name, lr_buffer *out)
{
    lr_buffer_put(out, '"');
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] == '"')
            lr_buffer_put(out, '"');
        lr_buffer_put(out, name.data[i]);
    }
    lr_buffer_put(out, '"');
}

static void describe_columns(const char *label, const lr_column_list *columns, lr_buffer *out)
{
    for (uint32_t i = 0; i < columns->count; i++) {
        lr_buffer_string(out, i == 0 ? label : ",");
        describe_name(columns->items[i], out);
    }
}

static void describe_group(const lr_group_settings *settings, lr_buffer *out)
{
    describe_columns(" group by ", &settings->keys, out);
    for (uint32_t i = 0; i < settings->aggregates.count; i++) {
        const lr_aggregate *each = &settings->aggregates.items[i];
        lr_buffer_printf(out, " %s(", lr_aggregate_declarations[each->function].name);
        describe_name(each->column, out);
        lr_buffer_put(out, ')');
        if (each->condition.length > 0) {
            lr_buffer_string(out, " if ");
            describe_name(each->condition, out);
        }
    }
}

/* Any other operator's logs hold whole rows, which suit whatever settings it has now. */
static void describe_operator(const lr_node *node, lr_window window, lr_buffer *out)
{
    lr_buffer_printf(out, "%" PRId64 " ms", window.length_ms);
    if (window.slide_ms > 0)
        lr_buffer_printf(out, " of arrival every %" PRId64 " ms", window.slide_ms);
    if (node->open == lr_group_open) {
        describe_group(node->settings, out);
    } else if (node->open == lr_deduplicate_open) {
        lr_buffer_string(out, " deduplicate");
        describe_columns(" by ", &((const lr_deduplicate_settings *)node->settings)->keys, out);
    }
    lr_buffer_put(out, '\n');
}

/* ---- Opening ---- */

static lr_status open_checkpoint(lr_windowing *self, const char *path, lr_fault *fault)
{
    lr_buffer grouping = { 0 };
    for (uint32_t i = 0; i < self->plan->nodes.count; i++)
        if (self->feeds[i].role == WINDOWED)
            describe_operator(&self->plan->nodes.items[i], self->feeds[i].window, &grouping);
    const lr_status status = grouping.failed ? LR_NOMEM
                                             : lr_checkpoint_open(path, lr_buffer_view(&grouping),
                                                                  &self->checkpoint, fault);
    lr_buffer_release(&grouping);
    return status;
}

lr_status lr_windowing_open(const lr_plan *plan, const bool *is_queue, const char *checkpoint,
                            lr_windowing **out, lr_fault *fault)
{
    bool has_queue = false;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        has_queue |= is_queue[i];
    *out = NULL;
    if (!has_queue)
        return LR_OK;
    lr_windowing *self = NULL;
    lr_status status = decide(plan, is_queue, checkpoint != NULL, &self, fault);
    /* A plan without windows is refused a checkpoint that has some, whose rows it would strand. */
    if (status == LR_OK && checkpoint && (self->first_windowed || lr_checkpoint_exists(checkpoint)))
        status = open_checkpoint(self, checkpoint, fault);
    if (status == LR_OK && plan->operators.count > 0)
        *out = self;
    else
        lr_windowing_close(self, false);
    return status;
}

void lr_windowing_close(lr_windowing *windowing, bool has_handed_back)
{
    if (windowing)
        lr_checkpoint_close(windowing->checkpoint, has_handed_back);
    free(windowing);
}

lr_checkpoint *lr_windowing_checkpoint(const lr_windowing *windowing)
{
    return windowing ? windowing->checkpoint : NULL;
}

lr_status lr_windowing_open_operator(lr_windowing *windowing, const lr_node *node,
                                     lr_operator_environment environment, lr_operator *out,
                                     lr_fault *fault)
{
    node_feed *feed = &windowing->feeds[lr_node_number(windowing->plan, node)];
    environment.is_fed_by_queue = feed->role == STREAMING;
    if (feed->role == AS_IT_IS || feed->role == STREAMING)
        return node->open(node, &environment, out, fault);
    if (environment.limits->memory == lr_default_limits.memory &&
        environment.memory > DEFAULT_WINDOW_MEMORY)
        environment.memory = DEFAULT_WINDOW_MEMORY;
    if (feed->role == PER_WINDOW)
        return lr_per_window_open(node, &environment, out, fault);
    char folder[NAME_SIZE];
    (void)snprintf(folder, sizeof folder, "windows-%" PRIu32, feed->number);
    const lr_windowed_options options = { feed->window, windowing->checkpoint, folder,
                                          feed->earlier ? feed->earlier->opened
                                                        : (lr_operator){ 0 } };
    const lr_status status = lr_windowed_open(node, &options, &environment, out, fault);
    feed->opened = *out;
    return status;
}
