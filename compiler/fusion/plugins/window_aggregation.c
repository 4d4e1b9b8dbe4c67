/* A WindowAggregation stage adds a field for each of its window functions. */
#include "compiler/fusion/plugins/columns.h"
#include "runtime/engine/operators/window_functions.h"
#include "runtime/number/parse.h"

#include <inttypes.h>

typedef enum order_rule { NEEDS_ORDER, ALLOWS_ORDER, REFUSES_ORDER } order_rule;

typedef struct known_function {
    const char *name;
    lr_window_function_kind kind;
    lr_schema_kind result; /* LR_SCHEMA_NULL for the type of its field */
    order_rule order;
    bool takes_frame;
    double fraction; /* if it is not 0, the function has no argument */
} known_function;

static const known_function known_functions[] = {
    { "row_number", LR_WINDOW_ROW_NUMBER, LR_SCHEMA_INT },
    { "rank", LR_WINDOW_RANK, LR_SCHEMA_INT },
    { "dense_rank", LR_WINDOW_DENSE_RANK, LR_SCHEMA_INT },
    { "percent_rank", LR_WINDOW_PERCENT_RANK, LR_SCHEMA_FLOAT },
    { "cumulative_distribution", LR_WINDOW_CUMULATIVE_DISTRIBUTION, LR_SCHEMA_DOUBLE },
    { "n_tile", LR_WINDOW_TILE, LR_SCHEMA_INT },
    { "lead", LR_WINDOW_LEAD },
    { "lag", LR_WINDOW_LAG },
    { "first", LR_WINDOW_FIRST, .takes_frame = true },
    { "last", LR_WINDOW_LAST, .takes_frame = true },
    { "accumulate", LR_WINDOW_SUM, .order = ALLOWS_ORDER, .takes_frame = true },
    { "median", LR_WINDOW_CONTINUOUS_PERCENTILE, LR_SCHEMA_DOUBLE, .fraction = 0.5 },
    { "continuous_percentile", LR_WINDOW_CONTINUOUS_PERCENTILE, LR_SCHEMA_DOUBLE, REFUSES_ORDER },
    { "discrete_percentile", LR_WINDOW_DISCRETE_PERCENTILE },
};

static bool has_values(const lr_schema *type, lr_types types)
{
    return !lr_schema_is_choice(type) && types >> lr_schema_value_type(lr_schema_plain(type)) & 1;
}

/* ---- The window ---- */

static lr_status read_order(lr_lowering *l, lr_window_function_settings *settings)
{
    static const char property[] = "partitionOrder";
    lr_text_list items;
    LR_TRY(lr_property_list(l, property, ',', &items));
    for (uint32_t i = 0; i < items.count; i++) {
        lr_text rest = items.items[i];
        const lr_text name = lr_cut_item(&rest, ':');
        const lr_text direction = lr_text_trim(rest);
        const lr_field *field = NULL;
        LR_TRY(lr_input_field(l, property, name, &field));
        if (direction.length == 0)
            return lr_stage_error(l, property, "`%.*s` needs `:Ascending` or `:Descending`",
                                  LR_SHOW(name));
        lr_window_order order = { .type = lr_schema_plain(field->type),
                                  .is_descending = !lr_text_is_word(direction, "ascending") };
        if (order.is_descending && !lr_text_is_word(direction, "descending") &&
            !lr_text_is_word(direction, "desc"))
            lr_stage_warn(l, property,
                          "`%.*s` sorts `%.*s` downward, as any word but `Ascending` does",
                          LR_SHOW(direction), LR_SHOW(name));
        LR_TRY(LR_PUSH(l->arena, order.column, field->name));
        LR_TRY(LR_PUSH(l->arena, settings->order, order));
    }
    return LR_OK;
}

static lr_status check_frame(lr_lowering *l, const lr_window_function_settings *settings)
{
    const lr_window_frame frame = settings->frame;
    if (frame.start > frame.end || frame.start == INT64_MAX || frame.end == INT64_MIN)
        return lr_stage_error(l, "preceding",
                              "the frame starts after it ends: `preceding` and `following` are "
                              "signed, so two rows back is -2");
    const int64_t bounds[] = { frame.start, frame.end };
    for (size_t i = 0; frame.unit == LR_FRAME_ROWS && i < LR_COUNT(bounds); i++)
        if (lr_is_frame_offset(bounds[i]) && bounds[i] != (int32_t)bounds[i])
            return lr_stage_error(l, i == 0 ? "preceding" : "following",
                                  "an offset of %" PRId64 " rows does not fit in an int",
                                  bounds[i]);
    if (lr_frame_measures_values(frame) &&
        (settings->order.count != 1 ||
         !has_values(settings->order.items[0].type, LR_INTEGERS | LR_REALS | LR_A(DATE))))
        return lr_stage_error(l, "partitionOrder",
                              "a RANGE frame with an offset needs exactly one field in "
                              "`partitionOrder`: an int, a long, a float, a double or a date");
    if (frame.start > 0)
        lr_stage_warn(l, "preceding",
                      "the frame starts after the current row; to start before it, write -%" PRId64,
                      frame.start);
    return LR_OK;
}

static bool has_frame(const lr_lowering *l)
{
    return lr_property_word(l, "windowFrameType").length > 0 &&
           !lr_property_is(l, "windowFrameType", "NONE");
}

static lr_status read_frame(lr_lowering *l, lr_window_function_settings *settings)
{
    static const char property[] = "windowFrameType";
    lr_window_frame *frame = &settings->frame;
    if (!has_frame(l)) {
        *frame = (lr_window_frame){ LR_FRAME_RANGE, INT64_MIN,
                                    settings->order.count > 0 ? 0 : INT64_MAX };
        return LR_OK;
    }
    if (lr_property_is(l, property, "RANGE"))
        frame->unit = LR_FRAME_RANGE;
    else if (!lr_property_is(l, property, "ROW"))
        return lr_stage_error(l, property, "`%s` must be NONE, ROW or RANGE", property);
    LR_TRY(lr_property_integer(l, "preceding", &frame->start));
    LR_TRY(lr_property_integer(l, "following", &frame->end));
    if (lr_property_flag(l, "unboundedPreceding", false))
        frame->start = INT64_MIN;
    if (lr_property_flag(l, "unboundedFollowing", false))
        frame->end = INT64_MAX;
    return check_frame(l, settings);
}

/* ---- The functions ---- */

/* A line of `aggregates`. */
typedef struct call {
    lr_text name;
    const known_function *function;
    lr_text field;
    lr_text argument;
    lr_text ignores_nulls;
} call;

static lr_status parse_call(lr_lowering *l, lr_text line, call *out)
{
    lr_text rest = lr_text_slice(line, 0, line.length - 1);
    out->name = lr_cut_item(&rest, ':');
    if (out->name.length == 0 || line.data[line.length - 1] != ')' ||
        !memchr(rest.data, '(', rest.length) || memchr(rest.data, ')', rest.length))
        return lr_stage_error(
            l, "aggregates",
            "`%.*s` is not of the form `name:function(field,argument,ignoreNulls)`, one to a line",
            LR_SHOW(line));
    const lr_text function = lr_cut_item(&rest, '(');
    out->field = lr_cut_item(&rest, ',');
    out->argument = lr_cut_item(&rest, ',');
    out->ignores_nulls = lr_text_trim(rest);
    for (size_t i = 0; i < LR_COUNT(known_functions); i++) {
        if (lr_text_is_word(function, known_functions[i].name)) {
            out->function = &known_functions[i];
            return LR_OK;
        }
    }
    return lr_stage_error(l, "aggregates", "`%.*s` is not a window function", LR_SHOW(function));
}

static lr_status check_window(lr_lowering *l, const known_function *function, bool has_order)
{
    if (function->order == (has_order ? REFUSES_ORDER : NEEDS_ORDER))
        return lr_stage_error(l, "aggregates", "`%s` %s `partitionOrder`", function->name,
                              has_order ? "cannot have a" : "needs a");
    if (has_frame(l) && !function->takes_frame)
        return lr_stage_error(l, "windowFrameType", "`%s` needs a `windowFrameType` of NONE",
                              function->name);
    if (has_order && function->kind >= LR_WINDOW_CONTINUOUS_PERCENTILE)
        lr_stage_warn(l, "aggregates",
                      "`%s` is of the rows up to the current one, not of the whole partition",
                      function->name);
    if (function->kind == LR_WINDOW_LAST && !has_frame(l))
        lr_stage_warn(l, "aggregates",
                      "without a frame, `last` looks no further than the current row and its ties");
    return LR_OK;
}

static lr_status read_argument(lr_lowering *l, const call *written, lr_window_function *out)
{
    const char *name = written->function->name;
    if (out->kind >= LR_WINDOW_TILE && out->kind <= LR_WINDOW_LAG) {
        const int32_t least = out->kind == LR_WINDOW_TILE;
        if (!lr_parse_long(written->argument, &out->argument) || out->argument < least ||
            out->argument > INT32_MAX)
            return lr_stage_error(l, "aggregates",
                                  "the argument of `%s` must be an int of %" PRId32
                                  " or more, not `%.*s`",
                                  name, least, LR_SHOW(written->argument));
    } else if (out->kind >= LR_WINDOW_CONTINUOUS_PERCENTILE && out->fraction == 0) {
        if (!lr_parse_double(written->argument, &out->fraction) ||
            !(out->fraction >= 0 && out->fraction <= 1))
            return lr_stage_error(l, "aggregates",
                                  "the argument of `%s` must be a number from 0 to 1, not `%.*s`",
                                  name, LR_SHOW(written->argument));
    }
    return LR_OK;
}

/* Gives the schema of the field that the function reads. */
static lr_status read_field(lr_lowering *l, const call *written, lr_window_function *function,
                            const lr_schema **out)
{
    const lr_field *field = NULL;
    LR_TRY(lr_input_field(l, "aggregates", written->field, &field));
    *out = field->type;
    if (function->kind >= LR_WINDOW_SUM && !has_values(field->type, LR_NUMBERS))
        return lr_stage_error(l, "aggregates", "`%s` needs a number, and the type of `%s` is `%s`",
                              written->function->name, field->name.data,
                              lr_schema_kind_name(lr_schema_plain(field->type)->kind));
    return LR_PUSH(l->arena, function->column, field->name);
}

static lr_status add_function(lr_lowering *l, lr_text line, lr_window_function_settings *settings,
                              lr_field_list *fields)
{
    call written = { .function = known_functions };
    LR_TRY(parse_call(l, line, &written));
    const known_function *known = written.function;
    lr_window_function function = { known->kind, written.name, .fraction = known->fraction,
                                    .skips_nulls = !lr_text_is(written.ignores_nulls, "false") };
    LR_TRY(check_window(l, known, settings->order.count > 0));
    LR_TRY(read_argument(l, &written, &function));
    const lr_schema *type = NULL;
    if (known->kind >= LR_WINDOW_LEAD)
        LR_TRY(read_field(l, &written, &function, &type));
    /* A row may have no neighbour at the offset, and a frame that leaves it out may be empty. */
    const bool may_lack_value =
        known->kind <= LR_WINDOW_LAG || settings->frame.start > 0 || settings->frame.end < 0;
    if (known->result != LR_SCHEMA_NULL)
        type = lr_schema_or_null(l->arena, lr_schema_new(l->arena, known->result));
    else if (may_lack_value && !lr_schema_is_nullable(type))
        type = lr_schema_or_null(l->arena, type);
    LR_TRY(lr_add_field(l, fields, written.name, type));
    function.type = lr_schema_plain(type);
    return LR_PUSH(l->arena, settings->functions, function);
}

static lr_status lower_window_aggregation(lr_lowering *l)
{
    lr_window_function_settings *settings = LR_NEW(l->arena, lr_window_function_settings);
    if (!settings)
        return LR_NOMEM;
    lr_text required;
    LR_TRY(lr_property_required(l, "partitionFields", &required));
    LR_TRY(lr_property_required(l, "aggregates", &required));
    LR_TRY(lr_require_input_schema(l));
    LR_TRY(lr_property_columns(l, "partitionFields", &settings->partition));
    LR_TRY(read_order(l, settings));
    LR_TRY(read_frame(l, settings));

    lr_field_list fields = { (lr_field *)l->input->fields, l->input->count };
    lr_text_list lines;
    LR_TRY(lr_property_list(l, "aggregates", '\n', &lines));
    for (uint32_t i = 0; i < lines.count; i++)
        LR_TRY(add_function(l, lines.items[i], settings, &fields));
    lr_node node = { LR_NODE_OPERATOR, .open = lr_window_functions_open, .settings = settings,
                     .operation = "window functions" };
    LR_TRY(lr_record_of(l, "aggregates", &fields, &node.schema));
    return lr_add_node(l, node);
}

const lr_plugin lr_window_aggregation_plugins[] = {
    { "WindowAggregation", .lower = lower_window_aggregation,
      .properties = LR_PROPERTIES({ "partitionFields" }, { "partitionOrder" },
                                  { "windowFrameType" }, { "preceding" }, { "following" },
                                  { "unboundedPreceding" }, { "unboundedFollowing" },
                                  { "aggregates" }, { "numberOfPartitions", LR_HARMLESS }) },
    { NULL },
};
