#include "tools/lineage/lineage.h"

#include "grammar/quoting.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the tracer has noted about one definition. */
typedef struct mark {
    uint32_t visit;
    uint32_t label; /* its number in the graph, from 1; 0 until it is met */
} mark;

typedef struct tracer {
    lr_inspection *inspection;
    lr_buffer *out;
    mark *marks; /* by the number of the definition */
    uint32_t visit;
    uint32_t label_count;
    LR_VECTOR(const lr_definition *) found; /* by the last trace: inputs first, and then by line */
} tracer;

static int compare_definitions(const void *left, const void *right)
{
    const lr_definition *a = *(const lr_definition *const *)left;
    const lr_definition *b = *(const lr_definition *const *)right;
    return a->step != b->step ? a->step - b->step : strcmp(a->name.data, b->name.data);
}

static lr_status meet(tracer *t, const lr_definition *definition)
{
    mark *noted = &t->marks[definition->number];
    if (noted->visit == t->visit)
        return LR_OK;
    noted->visit = t->visit;
    if (noted->label == 0)
        noted->label = ++t->label_count;
    return LR_PUSH(&t->inspection->recipe.arena, t->found, definition);
}

/* Finds a value and all that it was made from, except what this visit has already met. */
static lr_status trace(tracer *t, const lr_definition *value)
{
    t->found.count = 0;
    LR_TRY(meet(t, value));
    for (uint32_t i = 0; i < t->found.count; i++)
        for (const lr_definition_list *source = t->found.items[i]->sources; source;
             source = source->next)
            LR_TRY(meet(t, source->definition));
    if (t->found.count > 1)
        qsort((void *)t->found.items, t->found.count, sizeof(lr_definition *), compare_definitions);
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

/* As a recipe spells it after the colon. A `*` stands for names that the data decides. */
static void put_name(const tracer *t, lr_text name)
{
    if (memchr(name.data, '*', name.length)) {
        put_text(t->out, name, "");
        return;
    }
    lr_arena scratch = { 0 };
    const char *column = lr_spell_column(&scratch, name);
    t->out->failed |= !column;
    lr_buffer_string(t->out, column ? column + 1 : "");
    lr_arena_release(&scratch);
}

static lr_status describe(tracer *t, const lr_definition *value)
{
    t->visit++;
    LR_TRY(trace(t, value));
    put_name(t, value->name);
    uint32_t i = 0;
    for (; i < t->found.count && t->found.items[i]->step == LR_NO_STEP; i++) {
        lr_buffer_string(t->out, i == 0 ? " <- " : ", ");
        put_name(t, t->found.items[i]->name);
    }
    lr_buffer_string(t->out, i == 0 ? " <- no input column\n" : "\n");
    for (int32_t last = LR_NO_STEP; i < t->found.count; last = t->found.items[i++]->step) {
        if (t->found.items[i]->step == last)
            continue;
        const lr_step *step = &t->inspection->program->steps[t->found.items[i]->step];
        lr_buffer_printf(t->out, "%6" PRIu32 " | ", step->line);
        put_text(t->out, step->source, "");
        lr_buffer_put(t->out, '\n');
    }
    return LR_OK;
}

static void draw_definition(const tracer *t, const lr_definition *definition)
{
    const uint32_t label = t->marks[definition->number].label;
    lr_buffer_printf(t->out, "  v%" PRIu32 " [label=\"", label);
    put_text(t->out, definition->name, "\\\"");
    if (definition->step == LR_NO_STEP) {
        lr_buffer_string(t->out, "\", shape=ellipse];\n");
    } else {
        const lr_step *step = &t->inspection->program->steps[definition->step];
        lr_buffer_printf(t->out, "\\n%" PRIu32 ": %s\"];\n", step->line, step->directive->name);
    }
    for (const lr_definition_list *source = definition->sources; source; source = source->next)
        lr_buffer_printf(t->out, "  v%" PRIu32 " -> v%" PRIu32 ";\n",
                         t->marks[source->definition->number].label, label);
}

static lr_status draw(tracer *t, const lr_definition *value)
{
    t->visit = 1;
    LR_TRY(trace(t, value));
    for (uint32_t i = 0; i < t->found.count; i++)
        draw_definition(t, t->found.items[i]);
    lr_buffer_printf(t->out, "  v%" PRIu32 " [peripheries=2];\n", t->marks[value->number].label);
    return LR_OK;
}

static lr_status show_outputs(tracer *t, lr_status (*show)(tracer *t, const lr_definition *value))
{
    const lr_row_type *row = &t->inspection->analysis->row;
    const lr_column_types *columns = &t->inspection->analysis->columns;
    for (uint32_t i = 0; i < columns->count; i++) {
        if (lr_may_exist(&columns->items[i]))
            LR_TRY(show(t, columns->items[i].definition));
        if (columns->items[i].repeat)
            LR_TRY(show(t, columns->items[i].repeat));
    }
    for (const lr_wildcard *wildcard = row->wildcards; wildcard; wildcard = wildcard->older)
        LR_TRY(show(t, wildcard->definition));
    return LR_OK;
}

static lr_status write_lineage(lr_inspection *inspection, lr_lineage_form form, lr_buffer *out)
{
    tracer t = { inspection, out,
                 LR_NEW_ARRAY(&inspection->recipe.arena, mark,
                              inspection->analysis->definition_count) };
    if (!t.marks)
        return LR_NOMEM;
    if (form == LR_LINEAGE_TEXT)
        return show_outputs(&t, describe);
    lr_buffer_string(out, "strict digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n");
    LR_TRY(show_outputs(&t, draw));
    lr_buffer_string(out, "}\n");
    return LR_OK;
}

lr_status lr_write_lineage(const lr_source_file *source, const lr_compile_options *options,
                           const lr_lint_context *context, lr_lineage_form form,
                           lr_diagnostics *diagnostics, lr_buffer *out)
{
    lr_program *program = NULL;
    LR_TRY(lr_compile(source, options, diagnostics, &program));
    lr_program_free(program);

    lr_diagnostics findings = { 0 };
    lr_inspection inspection;
    lr_status status = lr_inspect(&inspection, source, options, context, &findings);
    if (status == LR_OK && lr_analysis_is_spent(inspection.analysis)) {
        lr_diagnose(diagnostics, LR_CODE_TOO_LARGE, (lr_span){ 0 },
                    "the recipe has too many lines and columns to trace");
        status = LR_INVALID;
    }
    if (status == LR_OK)
        status = write_lineage(&inspection, form, out);
    lr_inspection_release(&inspection);
    lr_diagnostics_release(&findings);
    return status;
}
