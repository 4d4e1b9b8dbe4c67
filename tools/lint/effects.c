/* What a line reads and writes, going by its directive's declaration. */
#include "tools/lint/rules.h"
#include "tools/lint/sample.h"

lr_span lr_flow_place(const lr_flow *flow, size_t param)
{
    const lr_phrase *written = flow->bound->written[param];
    return written ? written->first->value : flow->bound->statement->name;
}

typedef void column_action(lr_flow *flow, size_t param, lr_text name, lr_span span);

/* Acts on each column of the parameters that have one of the effects. */
static void for_columns(lr_flow *flow, uint32_t effects, column_action *act)
{
    const lr_bound *bound = flow->bound;
    for (size_t param = 0; param < LR_MAX_PARAMS; param++) {
        if (!(bound->directive->params[param].effects & effects) || !bound->written[param])
            continue;
        const lr_term *term = bound->written[param]->first;
        for (uint32_t i = 0; i < bound->args[param].count && term && !lr_flow_is_spent(flow);
             i++, term = term->next)
            act(flow, param, bound->args[param].column[i].text, term->value);
    }
}

static void read_column(lr_flow *flow, size_t param, lr_text name, lr_span span)
{
    const lr_directive *directive = flow->bound->directive;
    const lr_param *declared = &directive->params[param];
    if (lr_is_pseudo_column(flow, name))
        return;
    lr_version *value = lr_flow_expect(flow, name, span, declared->effects & LR_MAY_ADD)->value;
    flow->read_types[param] = value->types;
    if (!directive->reshape)
        lr_flow_read(flow, value);
    if (declared->accepts == 0 || !lr_is_never(value->types, declared->accepts))
        return;
    lr_diagnostic *finding =
        lr_flow_report(flow, WRONG_TYPE, span, "`%s` takes %s, but column `%.*s` is %s",
                       directive->name, lr_flow_type_names(flow, declared->accepts), LR_SHOW(name),
                       lr_flow_type_names(flow, value->types));
    lr_flow_blame_type(flow, finding, value);
}

void lr_flow_read_arguments(lr_flow *flow)
{
    for_columns(flow, LR_READS | LR_REMOVES, read_column);
    for (size_t param = 0; param < LR_MAX_PARAMS; param++)
        if (flow->bound->args[param].kind == LR_ARG_EXPRESSION)
            flow->read_types[param] = lr_flow_expression(flow, param);
    if (flow->bound->directive->traits & LR_READS_ALL)
        lr_flow_read_all(flow);
}

static void remove_column(lr_flow *flow, size_t param, lr_text name, lr_span span)
{
    (void)param;
    lr_known_column *column = lr_flow_search(flow, flow->columns, name);
    if (column)
        lr_flow_remove(flow, column, span);
}

static lr_version *result(lr_flow *flow, lr_text name, lr_types types, lr_span span)
{
    lr_version *value = lr_flow_version(flow, name, types, span);
    value->work = flow->work;
    if (flow->work)
        flow->work->live_count++;
    return value;
}

static void append(lr_flow *flow, lr_version *value)
{
    const lr_known_column *older = lr_flow_search(flow, flow->columns, value->name);
    if (older) {
        lr_diagnostic *finding = lr_flow_report(
            flow, DUPLICATE, value->span,
            "this adds a second column `%.*s`, which later lines do not see", LR_SHOW(value->name));
        if (older->value->maker)
            lr_flow_blame(flow, finding, older->value->span, "the first is from here");
    }
    lr_flow_append(flow, &flow->columns, value);
}

/* Whether every row that gets past the line has its result under the name, if it has the name. */
static bool always_writes(const lr_directive *directive, const lr_param *written)
{
    for (const lr_param *param = directive->params; param < directive->params + LR_MAX_PARAMS;
         param++)
        if (param != written && (param->effects & LR_READS) && !(param->effects & LR_REQUIRES))
            return false;
    return !(written->effects & LR_APPENDS);
}

static void write_column(lr_flow *flow, size_t param, lr_text name, lr_span span)
{
    const lr_param *declared = &flow->bound->directive->params[param];
    const bool is_sure = always_writes(flow->bound->directive, declared);
    lr_known_column *column = lr_flow_search(flow, flow->columns, name);
    const lr_types types = lr_written_types(flow, param, column ? column->value->types : 0);
    lr_version *value =
        result(flow, name, is_sure || !flow->setting->never_guesses ? types : 0, span);
    value->is_never_null = is_sure && (declared->effects & LR_MAY_ADD) &&
                           (flow->computes_a_value || lr_is_never(declared->gives, LR_A(NULL)));
    if (!column || (declared->effects & LR_APPENDS)) {
        append(flow, value);
        return;
    }
    value->name = column->name->text;
    if (flow->bound->args[param].count > 1)
        value->sources = lr_flow_link(flow, column->value, NULL);
    lr_flow_discard(flow, column->value, span, "overwritten here");
    column->value = value;
}

static lr_text derived_name(lr_flow *flow, const char *template, uint32_t item)
{
    lr_buffer name = { .arena = &flow->scratch };
    for (const char *at = template; *at; at++) {
        if (*at != '$') {
            lr_buffer_put(&name, *at);
            continue;
        }
        const lr_arg *arg = &flow->bound->args[*++at - '0'];
        lr_buffer_text(&name, arg->kind == LR_ARG_COLUMNS ? arg->column[item].text : arg->text);
    }
    flow->recipe->diagnostics->failed |= name.failed;
    return lr_buffer_view(&name);
}

static bool data_decides_names(const lr_directive *directive)
{
    for (const lr_derived *derived = directive->derives; derived && derived->name; derived++)
        if (strchr(derived->name, '*'))
            return true;
    return false;
}

static void derive(lr_flow *flow, const lr_derived *derived)
{
    const lr_bound *bound = flow->bound;
    const uint32_t count = bound->args[0].kind == LR_ARG_COLUMNS ? bound->args[0].count : 1;
    for (uint32_t item = 0; item < count; item++) {
        lr_version *value =
            result(flow, derived_name(flow, derived->name, item),
                   flow->setting->never_guesses ? 0 : derived->gives, bound->statement->name);
        if (data_decides_names(bound->directive))
            lr_flow_open(flow, value);
        else
            append(flow, value);
    }
}

/* The sample shows which columns the line really adds. */
static void derive_as_seen(lr_flow *flow, const lr_seen_columns *census)
{
    for (size_t i = 0; i < census->count; i++) {
        const lr_seen_column *seen = &census->items[i];
        if (!lr_flow_search(flow, flow->columns, seen->name))
            lr_flow_append(flow, &flow->columns,
                           result(flow, seen->name, seen->types, flow->bound->statement->name));
    }
}

static void derive_all(lr_flow *flow)
{
    const lr_directive *directive = flow->bound->directive;
    const lr_seen_columns *census =
        lr_sample_columns(flow->setting->sample, (uint32_t)flow->bound->step + 1);
    if (lr_flow_step(flow)->reads_header)
        flow->headed_by = flow->bound;
    if (census && data_decides_names(directive)) {
        flow->closer = NULL;
        derive_as_seen(flow, census);
        return;
    }
    for (const lr_derived *derived = directive->derives; derived && derived->name; derived++)
        if (lr_does_derive(flow, derived))
            derive(flow, derived);
}

/* Leaves only the columns that the line has written. */
static void remove_others(lr_flow *flow)
{
    for (lr_known_column *column = flow->columns; column; column = column->next)
        if (column->value->maker != flow->bound)
            lr_flow_remove(flow, column, flow->bound->statement->name);
    flow->openings = NULL;
    flow->closer = flow->bound;
}

static bool only_writes(const lr_directive *directive)
{
    return !(directive->traits & (LR_FILTERS | LR_EXPANDS | LR_REPLACES_ALL)) &&
           !data_decides_names(directive);
}

void lr_flow_write_results(lr_flow *flow)
{
    const lr_directive *directive = flow->bound->directive;
    flow->work = only_writes(directive) ? lr_flow_alloc(flow, sizeof *flow->work) : NULL;
    if (flow->work)
        flow->work->bound = flow->bound;
    for_columns(flow, LR_REMOVES, remove_column);
    for_columns(flow, LR_WRITES | LR_APPENDS, write_column);
    if (directive->traits & LR_REPLACES_ALL)
        remove_others(flow);
    derive_all(flow);
}
