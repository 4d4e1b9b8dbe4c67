#include "compiler/table_check.h"

#include "runtime/data/schema/fit.h"
#include "tools/lint/rules.h"

/* A name that was dropped or renamed may still be there, if the input had it twice. */
static bool is_surely_missing(const lr_flow *flow, lr_text name)
{
    if (flow->openings || !flow->closer)
        return false;
    for (const lr_departure *gone = flow->departures; gone; gone = gone->next)
        if (gone->span.start >= flow->closer->statement->span.end &&
            lr_text_equal_ignoring_case(gone->name->text, name))
            return false;
    return true;
}

static lr_status check_field(lr_flow *flow, const lr_field *field, lr_fault *fault)
{
    const lr_types accepted = lr_schema_accepts(field->type, LR_FIT_LOSSLESS);
    const lr_known_column *column = lr_flow_search(flow, flow->columns, field->column);
    if (!column && !(accepted & LR_A(NULL)) && is_surely_missing(flow, field->column))
        return lr_fail(fault, LR_IO,
                       "the table requires the column `%.*s`, which the recipe does not keep",
                       LR_SHOW(field->name));
    if (column && lr_is_never(column->value->types, accepted))
        return lr_fail(fault, LR_IO, "the recipe makes column `%.*s` %s, but in the table it is %s",
                       LR_SHOW(field->name), lr_flow_type_names(flow, column->value->types),
                       lr_schema_kind_name(lr_schema_plain(field->type)->kind));
    return LR_OK;
}

static lr_status compare(lr_flow *flow, const lr_schema *table, lr_fault *fault)
{
    for (uint32_t i = 0; i < table->count; i++)
        LR_TRY(check_field(flow, &table->fields[i], fault));
    for (const lr_known_column *column = flow->columns; column; column = column->next)
        if (column->value->is_never_null && !lr_field_for_column(table, column->name->text))
            return lr_fail(fault, LR_IO,
                           "the recipe gives every row a column `%.*s`, which the table lacks",
                           LR_SHOW(column->name->text));
    return LR_OK;
}

lr_status lr_check_table(const lr_program *program, const lr_schema *table, lr_fault *fault)
{
    lr_buffer text = { 0 };
    for (uint32_t i = 0; i < program->step_count; i++) {
        lr_buffer_text(&text, program->steps[i].source);
        lr_buffer_put(&text, '\n');
    }
    const lr_source_file source = { "", lr_buffer_view(&text) };
    const lr_environment environment = { .limits = &program->cx->limits, .only_checking = true };
    const lr_compile_options options = { .registry = program->code.registry,
                                         .environment = &environment };
    const lr_lint_context setting = { .never_guesses = true };
    lr_diagnostics unused = { 0 };
    lr_recipe recipe;
    lr_flow flow;
    lr_status status = lr_flow_follow(&flow, &recipe, &source, &options, &setting, &unused);
    if (status == LR_OK)
        status = text.failed ? LR_NOMEM : compare(&flow, table, fault);
    lr_flow_release(&flow);
    lr_diagnostics_release(&unused);
    lr_buffer_release(&text);
    return status;
}
