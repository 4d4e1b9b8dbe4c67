#include "tools/lineage/lineage.h"

#include "runtime/base/vector.h"
#include "tools/lint/flow.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct tracer {
    lr_flow *flow;
    lr_buffer *out;
    uint32_t visit;
    uint32_t version_count;
    lr_version **found; /* by the last trace, with the inputs first and then by line */
    size_t found_count;
    uint32_t found_capacity;
} tracer;

static uint32_t line_of(const tracer *t, const lr_version *version)
{
    return t->flow->recipe->program->steps[version->maker->step].line;
}

static int compare_makers(const void *left, const void *right)
{
    const lr_version *a = *(lr_version *const *)left;
    const lr_version *b = *(lr_version *const *)right;
    const int32_t a_step = a->maker ? a->maker->step : -1;
    const int32_t b_step = b->maker ? b->maker->step : -1;
    return a_step != b_step ? a_step - b_step : strcmp(a->name.data, b->name.data);
}

static lr_status meet(tracer *t, lr_version *version)
{
    if (version->visit == t->visit)
        return LR_OK;
    LR_TRY(LR_RESERVE(&t->flow->scratch, t->found, t->found_count, t->found_capacity));
    version->visit = t->visit;
    if (version->number == 0)
        version->number = ++t->version_count;
    t->found[t->found_count++] = version;
    return LR_OK;
}

/* Finds a value and all that it was made from, except what this visit has already met. */
static lr_status trace(tracer *t, lr_version *value)
{
    lr_arena_reset(&t->flow->scratch);
    t->found = NULL;
    t->found_count = t->found_capacity = 0;
    LR_TRY(meet(t, value));
    for (size_t i = 0; i < t->found_count; i++)
        for (const lr_link *source = t->found[i]->sources; source; source = source->next)
            LR_TRY(meet(t, source->version));
    if (t->found_count > 1)
        qsort(t->found, t->found_count, sizeof(lr_version *), compare_makers);
    return LR_OK;
}

static void put_text(lr_buffer *out, lr_text text, const char *escaped)
{
    for (size_t i = 0; i < text.length; i++) {
        const char c = (char)((uint8_t)text.data[i] < ' ' ? ' ' : text.data[i]);
        if (strchr(escaped, c))
            lr_buffer_put(out, '\\');
        lr_buffer_put(out, c);
    }
}

static lr_status describe(tracer *t, lr_version *value)
{
    t->visit++;
    LR_TRY(trace(t, value));
    put_text(t->out, value->name, "");
    size_t i = 0;
    for (; i < t->found_count && !t->found[i]->maker; i++) {
        lr_buffer_string(t->out, i == 0 ? " <- " : ", ");
        put_text(t->out, t->found[i]->name, "");
    }
    lr_buffer_string(t->out, i == 0 ? " <- no input column\n" : "\n");
    for (const lr_bound *last = NULL; i < t->found_count; last = t->found[i++]->maker) {
        const lr_bound *maker = t->found[i]->maker;
        if (maker == last)
            continue;
        lr_buffer_printf(t->out, "%6" PRIu32 " | ", line_of(t, t->found[i]));
        put_text(t->out, lr_recipe_text(t->flow->recipe, maker->statement->span), "");
        lr_buffer_put(t->out, '\n');
    }
    return LR_OK;
}

static void draw_version(const tracer *t, const lr_version *version)
{
    lr_buffer_printf(t->out, "  v%" PRIu32 " [label=\"", version->number);
    put_text(t->out, version->name, "\\\"");
    if (version->maker)
        lr_buffer_printf(t->out, "\\n%" PRIu32 ": %s\"];\n", line_of(t, version),
                         version->maker->directive->name);
    else
        lr_buffer_string(t->out, "\", shape=ellipse];\n");
    for (const lr_link *source = version->sources; source; source = source->next)
        lr_buffer_printf(t->out, "  v%" PRIu32 " -> v%" PRIu32 ";\n", source->version->number,
                         version->number);
}

static lr_status draw(tracer *t, lr_version *value)
{
    t->visit = 1;
    LR_TRY(trace(t, value));
    for (size_t i = 0; i < t->found_count; i++)
        draw_version(t, t->found[i]);
    lr_buffer_printf(t->out, "  v%" PRIu32 " [peripheries=2];\n", value->number);
    return LR_OK;
}

static lr_status show_outputs(tracer *t, lr_status (*show)(tracer *t, lr_version *value))
{
    for (const lr_known_column *column = t->flow->columns; column; column = column->next)
        LR_TRY(show(t, column->value));
    for (const lr_opening *opening = t->flow->openings; opening; opening = opening->next)
        LR_TRY(show(t, opening->value));
    return LR_OK;
}

static lr_status write_flow(lr_flow *flow, lr_lineage_form form, lr_buffer *out)
{
    tracer t = { .flow = flow, .out = out };
    if (form == LR_LINEAGE_TEXT)
        return show_outputs(&t, describe);
    lr_buffer_string(out, "strict digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n");
    LR_TRY(show_outputs(&t, draw));
    lr_buffer_string(out, "}\n");
    return LR_OK;
}

lr_status lr_write_lineage(const lr_source_file *source, const lr_compile_options *options,
                           const lr_lint_context *setting, lr_lineage_form form,
                           lr_diagnostics *diagnostics, lr_buffer *out)
{
    lr_program *program = NULL;
    LR_TRY(lr_compile(source, options, diagnostics, &program));
    lr_program_free(program);

    lr_diagnostics findings = { 0 };
    lr_recipe recipe;
    lr_flow flow;
    lr_status status = lr_flow_follow(&flow, &recipe, source, options, setting, &findings);
    if (status == LR_OK && lr_flow_is_spent(&flow)) {
        lr_diagnose(diagnostics, LR_CODE_TOO_LARGE, (lr_span){ 0 },
                    "the recipe has too many lines and columns to trace");
        status = LR_INVALID;
    }
    if (status == LR_OK)
        status = write_flow(&flow, form, out);
    lr_flow_release(&flow);
    lr_diagnostics_release(&findings);
    return status;
}
