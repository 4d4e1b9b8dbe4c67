/* The row that a recipe ends with, against the output schema. */
#include "compiler/suggest.h"
#include "runtime/data/schema/fit.h"
#include "tools/lint/rules.h"

/* For a finding that no one line is to blame for. */
static lr_span last_line(const lr_flow *flow)
{
    const lr_tree *tree = &flow->recipe->tree;
    return tree->statement_count > 0 ? tree->statements[tree->statement_count - 1].span
                                     : (lr_span){ 0 };
}

static lr_span place_of(const lr_flow *flow, const lr_version *value)
{
    return value->maker ? value->span : last_line(flow);
}

static void report_unfilled(lr_flow *flow, const lr_field *field)
{
    const lr_span span = flow->closer ? flow->closer->statement->span : last_line(flow);
    lr_diagnostic *finding =
        lr_schema_accepts(field->type, LR_FIT_DECLARED) & LR_A(NULL)
            ? lr_flow_report(flow, EMPTY_FIELD, span,
                             "no column fills the field `%.*s`, so it is always null",
                             LR_SHOW(field->name))
            : lr_flow_report(flow, REQUIRED_FIELD, span,
                             "no column fills the required field `%.*s`", LR_SHOW(field->name));
    const lr_text similar = lr_flow_similar(flow, field->column);
    if (similar.data)
        finding->help = lr_flow_text(flow, "there is a column `%.*s`", LR_SHOW(similar));
}

static void check_field(lr_flow *flow, const lr_field *field)
{
    const lr_known_column *column = lr_flow_find(flow, field->column);
    if (!column) {
        report_unfilled(flow, field);
        return;
    }
    const lr_version *value = column->value;
    const lr_schema *plain = lr_schema_plain(field->type);
    const bool is_choice = field->type->kind == LR_SCHEMA_UNION &&
                           field->type->count > 1U + lr_schema_is_nullable(field->type);
    if (is_choice)
        return;
    const char *kind = lr_schema_kind_name(plain->kind);
    const lr_types stored = (lr_types)1 << lr_schema_value_type(plain);
    if (lr_is_never(value->types, lr_schema_accepts(field->type, LR_FIT_DECLARED)))
        lr_flow_report(flow, UNFIT, place_of(flow, value),
                       "column `%.*s` is %s, which cannot fit its %s field",
                       LR_SHOW(column->name->text), lr_flow_type_names(flow, value->types), kind);
    else if (value->types == LR_A(STRING) && (stored & (LR_NUMBERS | LR_A(BOOLEAN))))
        lr_flow_report(flow, TEXT_FOR_NUMBER, place_of(flow, value),
                       "column `%.*s` is text, but its field is %s", LR_SHOW(column->name->text),
                       kind)
            ->help =
            lr_flow_text(flow, "add `set-type :%.*s %s`", LR_SHOW(column->name->text), kind);
}

/* What was only read is raw material, which a schema may well leave out. */
static bool is_meant_for_output(const lr_flow *flow, const lr_known_column *column)
{
    const lr_version *value = column->value;
    if (value->is_read || column->is_reported)
        return false;
    return !flow->setting->output_selects || value->work;
}

const lr_field *lr_field_for_column(const lr_schema *record, lr_text name)
{
    for (uint32_t i = 0; i < record->count; i++)
        if (lr_text_equal_ignoring_case(record->fields[i].column, name))
            return &record->fields[i];
    return NULL;
}

static void check_column(lr_flow *flow, const lr_known_column *column)
{
    const lr_schema *output = flow->setting->output;
    const lr_text name = column->name->text;
    flow->effort += output->count;
    if (lr_field_for_column(output, name))
        return;
    lr_suggestion similar = { .written = name };
    for (uint32_t i = 0; i < output->count; i++) {
        flow->effort += name.length * output->fields[i].column.length;
        lr_suggestion_offer(&similar, output->fields[i].column);
    }
    lr_diagnostic *finding = lr_flow_report(
        flow, NOT_IN_SCHEMA, place_of(flow, column->value),
        "the output schema has no field `%.*s`, so the column is dropped", LR_SHOW(name));
    if (similar.best.data)
        finding->help = lr_flow_text(flow, "it has a field `%.*s`", LR_SHOW(similar.best));
}

void lr_check_output(lr_flow *flow)
{
    const lr_schema *output = flow->setting->output;
    if (!output)
        return;
    for (const lr_known_column *column = flow->columns; column && !lr_flow_is_spent(flow);
         column = column->next)
        if (is_meant_for_output(flow, column))
            check_column(flow, column);
    for (uint32_t i = 0; i < output->count && !lr_flow_is_spent(flow); i++)
        check_field(flow, &output->fields[i]);
}
