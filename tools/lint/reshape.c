/* Lines that only rename and remove are run for real, on the names that are known. */
#include "tools/lint/flow.h"

/* Where the line names a column, or else the line's own name. */
static lr_span mention_of(lr_flow *flow, const lr_name *name)
{
    const lr_phrase *written = flow->bound->written[0];
    for (const lr_term *term = written ? written->first : NULL; term; term = term->next) {
        flow->effort++;
        if (lr_text_equal_ignoring_case(lr_recipe_text(flow->recipe, term->value), name->text))
            return term->value;
    }
    return flow->bound->statement->name;
}

static void rename_known(lr_flow *flow, lr_known_column *column, const lr_name *name)
{
    const lr_bound *bound = flow->bound;
    if (!lr_text_equal_ignoring_case(name->text, column->name->text))
        lr_flow_depart(flow, column->name, name, mention_of(flow, column->name));
    const lr_span span = bound->written[1] ? lr_flow_place(flow, 1) : mention_of(flow, name);
    lr_version *value = lr_flow_version(flow, name->text, column->value->types, span);
    value->sources = lr_flow_link(flow, column->value, NULL);
    value->work = column->value->work;
    value->is_never_null = column->value->is_never_null;

    /* Where the column is missing, the input may have another of the new name. */
    if (flow->setting->never_guesses && !value->is_never_null)
        value->types = 0;
    column->name = name;
    column->value = value;
    column->is_reported = false;
    column->is_assumed &= bound->args[0].count == 0;
}

static void adopt(lr_flow *flow, const lr_layout *layout)
{
    uint32_t kept = 0;
    uint32_t slot = 0;
    for (lr_known_column *column = flow->columns; column; column = column->next, slot++) {
        if (kept == layout->width || layout->sources[kept] != slot) {
            lr_flow_remove(flow, column, mention_of(flow, column->name));
            continue;
        }
        if (layout->names[kept] != column->name)
            rename_known(flow, column, layout->names[kept]);
        kept++;
    }
}

static lr_status run_on_known(lr_flow *flow, lr_layout *layout)
{
    uint32_t width = 0;
    for (const lr_known_column *column = flow->columns; column; column = column->next)
        width++;
    flow->effort += (uint64_t)width * (flow->bound->args[0].count + 1);
    *layout = (lr_layout){ LR_NEW_ARRAY(&flow->scratch, const lr_name *, width),
                           LR_NEW_ARRAY(&flow->scratch, uint32_t, width) };

    /* Its address must be new, since what a call makes of a name is remembered under it. */
    lr_call *call = lr_flow_alloc(flow, sizeof *call);
    if (!layout->names || !layout->sources || !call)
        return LR_NOMEM;
    for (const lr_known_column *column = flow->columns; column; column = column->next) {
        layout->names[layout->width] = column->name;
        layout->sources[layout->width] = layout->width;
        layout->width++;
    }
    const lr_step *step = lr_flow_step(flow);
    *call = (lr_call){ .cx = flow->cx,
                       .args = step->args,
                       .prepared = step->prepared,
                       .variant = step->directive->variant };
    return step->directive->reshape(call, layout);
}

/* The types that all the fields have in common, leaving aside what else the input may hold. */
static lr_types common_types(const lr_flow *flow)
{
    lr_types types = 0;
    for (const lr_link *read = flow->reads; read; read = read->next) {
        const lr_version *value = read->version;
        const bool is_rest_of_input = !value->maker && lr_text_is(value->name, "*");
        if (is_rest_of_input && !flow->openings->next)
            return 0;
        if (!is_rest_of_input && (value->types == 0 || (types != 0 && types != value->types)))
            return 0;
        types |= value->types;
    }
    return types;
}

/* Any column may have been given any of the names, or none. */
static void name_unknown_positions(lr_flow *flow)
{
    lr_flow_read_all(flow);
    const lr_types types = flow->setting->never_guesses ? 0 : common_types(flow);
    for (const lr_known_column *column = flow->columns; column; column = column->next)
        lr_flow_open(flow, column->value);
    flow->columns = NULL;
    for (const lr_term *term = flow->bound->written[0]->first; term && !lr_flow_is_spent(flow);
         term = term->next)
        lr_flow_append(
            flow, &flow->columns,
            lr_flow_version(flow, lr_recipe_text(flow->recipe, term->value), types, term->value));
}

/* The columns that are not known may now have any name. */
static void rename_unknown(lr_flow *flow)
{
    const lr_opening *newest = flow->openings;
    if (!newest)
        return;
    lr_version *value =
        lr_flow_version(flow, LR_TEXT("*"), newest->value->types, flow->bound->statement->name);
    const bool has_parsed = newest->value->maker != NULL;
    for (const lr_opening *opening = newest; opening; opening = opening->next) {
        const lr_version *old = opening->value;
        value->sources = lr_flow_link(flow, opening->value, value->sources);
        if (old->types != value->types && (old->maker || !has_parsed))
            value->types = 0;
    }
    flow->openings = NULL;
    lr_flow_open(flow, value);
}

void lr_flow_reshape(lr_flow *flow)
{
    const lr_directive *directive = flow->bound->directive;
    const bool renames_all = directive->traits & LR_RENAMES_ALL;
    if (renames_all && directive->params[0].kind == LR_ARG_COLUMNS && !flow->is_in_order) {
        name_unknown_positions(flow);
        return;
    }
    if (lr_flow_is_spent(flow))
        return;
    lr_layout layout;
    const lr_status status = run_on_known(flow, &layout);
    flow->recipe->diagnostics->failed |= status == LR_NOMEM;
    if (status != LR_OK) {
        lr_flow_forget(flow);
        return;
    }
    if (renames_all)
        rename_unknown(flow);
    adopt(flow, &layout);
    if ((directive->traits & LR_REPLACES_ALL) && flow->openings) {
        flow->openings = NULL;
        flow->closer = flow->bound;
    }
}
