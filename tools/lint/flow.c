/* The walk through a recipe, line by line. */
#include "tools/lint/rules.h"
#include "tools/lint/sample.h"

void lr_flow_blame(lr_flow *flow, lr_diagnostic *finding, lr_span cause, const char *label)
{
    finding->cause = (lr_label){ lr_recipe_span(flow->recipe, cause), label };
}

const char *lr_flow_type_names(lr_flow *flow, lr_types types)
{
    const char *names = NULL;
    types &= LR_ANY & ~LR_A(NULL);
    for (lr_type type = 0; types != 0; type++) {
        const lr_types bit = (lr_types)1 << type;
        if (!(types & bit))
            continue;
        types &= ~bit;
        const char *name = lr_type_name(type);
        names = names ? lr_flow_text(flow, "%s%s%s", names, types ? ", " : " or ", name) : name;
    }
    return names ? names : "null";
}

void lr_flow_blame_type(lr_flow *flow, lr_diagnostic *finding, const lr_version *value)
{
    if (value->maker && value->maker != flow->bound)
        lr_flow_blame(flow, finding, value->maker->statement->span,
                      lr_flow_text(flow, "%s since here", lr_flow_type_names(flow, value->types)));
}

static void add_input(lr_flow *flow, lr_text name, lr_types types)
{
    lr_flow_append(flow, &flow->columns, lr_flow_version(flow, name, types, (lr_span){ 0 }));
}

/* A field with parts may arrive as JSON or as a value of its own, depending on the format. */
static lr_types types_of_field(const lr_schema *field)
{
    const lr_schema *plain = lr_schema_plain(field);
    if (field->kind == LR_SCHEMA_UNION && field->count > 1U + lr_schema_is_nullable(field))
        return 0;
    const lr_types types = (lr_types)1 << lr_schema_value_type(plain);
    return types & LR_CONTAINERS ? types | LR_A(JSON) : types;
}

static void start(lr_flow *flow)
{
    const lr_schema *input = flow->setting->input;
    const lr_seen_columns *census = lr_sample_columns(flow->setting->sample, 0);
    flow->is_in_order = true;
    if (input) {
        for (uint32_t i = 0; i < input->count; i++)
            add_input(flow, input->fields[i].name, types_of_field(input->fields[i].type));
    } else if (census) {
        for (size_t i = 0; i < census->count; i++)
            add_input(flow, census->items[i].name, census->items[i].types);
    } else {
        lr_flow_open(flow, lr_flow_version(flow, LR_TEXT("*"), 0, (lr_span){ 0 }));
    }
}

static void follow_line(lr_flow *flow)
{
    const lr_directive *directive = flow->bound->directive;
    memset(flow->read_types, 0, sizeof flow->read_types);
    flow->computes_a_value = false;
    flow->cx->steps_left = flow->cx->limits.steps;
    lr_flow_read_arguments(flow);
    lr_check_directive(flow);
    if (directive->reshape)
        lr_flow_reshape(flow);
    else
        lr_flow_write_results(flow);
    flow->has_expanded |= (directive->traits & LR_EXPANDS) != 0;
    lr_arena_reset(&flow->scratch);
}

/* Goes through the compiler's sorted diagnostics as the statements go by. */
typedef struct error_cursor {
    size_t next;
    size_t count;
} error_cursor;

static bool has_error(const lr_recipe *recipe, error_cursor *errors, const lr_statement *statement)
{
    const lr_span span = lr_recipe_span(recipe, statement->span);
    const lr_diagnostic *items = recipe->diagnostics->items;
    while (errors->next < errors->count && (items[errors->next].severity != LR_SEVERITY_ERROR ||
                                            items[errors->next].symptom.span.start < span.start))
        errors->next++;
    return errors->next < errors->count && items[errors->next].symptom.span.start < span.end;
}

static void follow_statements(lr_flow *flow)
{
    const lr_recipe *recipe = flow->recipe;
    error_cursor errors = { .count = recipe->diagnostics->count };
    size_t next = 0;
    for (size_t i = 0; i < recipe->tree.statement_count && !recipe->diagnostics->failed; i++) {
        const lr_statement *statement = &recipe->tree.statements[i];
        if (statement->kind == LR_STATEMENT_EMPTY || statement->kind == LR_STATEMENT_PRAGMA)
            continue;
        const bool is_bound =
            next < recipe->bound_count && recipe->bound[next].statement == statement;
        flow->bound = is_bound ? &recipe->bound[next++] : NULL;
        flow->reads = NULL;
        const bool is_sound = is_bound && flow->bound->step >= 0 && lr_flow_step(flow)->directive &&
                              !has_error(recipe, &errors, statement);
        if (is_sound)
            follow_line(flow);
        if (!is_sound || lr_flow_is_spent(flow))
            lr_flow_forget(flow);
    }
    flow->bound = NULL;
    flow->reads = NULL;
}

lr_status lr_flow_follow(lr_flow *flow, lr_recipe *recipe, const lr_source_file *source,
                         const lr_compile_options *options, const lr_lint_context *setting,
                         lr_diagnostics *diagnostics)
{
    *flow = (lr_flow){ .recipe = recipe, .setting = setting };
    LR_TRY(lr_recipe_read(recipe, source, options, diagnostics));
    LR_TRY(lr_recipe_build(recipe));
    lr_diagnostics_sort(diagnostics);
    flow->cx = recipe->program->cx;
    start(flow);
    follow_statements(flow);
    return diagnostics->failed ? LR_NOMEM : LR_OK;
}

void lr_flow_release(lr_flow *flow)
{
    lr_arena_release(&flow->scratch);
    lr_recipe_release(flow->recipe);
}
