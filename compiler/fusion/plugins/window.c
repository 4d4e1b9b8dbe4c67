/* The Window plugin of a streaming pipeline gives on, every `slideInterval` seconds, the rows that
 * arrived in the last `width` seconds. The engine keeps a queue's rows and gives them to the node's
 * operator a window at a time, so the operator only sends them on. Files are one window. */
#include "compiler/fusion/plugin.h"

#include "runtime/time/calendar.h"

static lr_status pass(void *state, lr_context *cx, uint32_t input, lr_rows *rows)
{
    (void)state, (void)cx, (void)input, (void)rows;
    return LR_OK;
}

static bool is_active(const void *state)
{
    (void)state;
    return false;
}

static void free_nothing(void *state)
{
    (void)state;
}

static lr_status open_window(const lr_node *node, const lr_operator_environment *environment,
                             lr_operator *out, lr_fault *fault)
{
    (void)node, (void)environment, (void)fault;
    static const lr_operator_ops ops = { .is_active = is_active,
                                         .free = free_nothing,
                                         .pass = pass };
    *out = (lr_operator){ &ops };
    return LR_OK;
}

static lr_status read_duration(lr_lowering *l, const char *property, int64_t *millis)
{
    int64_t seconds = 0;
    LR_TRY(lr_property_integer(l, property, &seconds));
    if (seconds < 1 || seconds > INT32_MAX)
        return lr_stage_error(l, property, "`%s` must be a number of seconds above 0", property);
    *millis = seconds * LR_MILLIS_PER_SECOND;
    return LR_OK;
}

static lr_status lower_window(lr_lowering *l)
{
    lr_node node = { LR_NODE_OPERATOR, .schema = l->input, .open = open_window,
                     .operation = "window", .passes_rows = true };
    LR_TRY(read_duration(l, "width", &node.window.length_ms));
    LR_TRY(read_duration(l, "slideInterval", &node.window.slide_ms));
    if (node.window.length_ms < node.window.slide_ms)
        lr_stage_warn(l, "width",
                      "`width` is less than `slideInterval`, so rows that arrive between two "
                      "windows are rejected");
    return lr_add_node(l, node);
}

const lr_plugin lr_window_plugins[] = {
    { "Window", .type = "windower", .lower = lower_window,
      .properties = LR_PROPERTIES({ "width" }, { "slideInterval" }) },
    { NULL },
};
