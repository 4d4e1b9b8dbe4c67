/* What lint knows of particular directives, beyond their declarations. */
#include "tools/lint/rules.h"

static bool is_directive(const lr_bound *bound, const char *name)
{
    return strcmp(bound->directive->name, name) == 0;
}

static lr_known_column *column_at(lr_flow *flow, size_t param)
{
    return lr_flow_search(flow, flow->columns, flow->bound->args[param].text);
}

static void check_new_name(lr_flow *flow)
{
    const lr_known_column *taken = column_at(flow, 1);
    const bool is_forced = flow->bound->args[2].integer != 0;
    const lr_known_column *source = column_at(flow, 0);
    if (!taken || !source || taken == source || source->is_reported || is_forced)
        return;
    if (taken->value->work)
        taken->value->work->is_used = true;
    lr_diagnostic *finding = lr_flow_report(
        flow, NAME_TAKEN, lr_flow_place(flow, 1),
        "there is already a column `%.*s`, so the record is rejected", LR_SHOW(taken->name->text));
    finding->help =
        is_directive(flow->bound, "copy") ? "add `true` to overwrite it" : "drop it first";
    if (taken->value->maker)
        lr_flow_blame(flow, finding, taken->value->span, "it is written here");
}

static bool lists_exactly(lr_flow *flow, const lr_arg *list, lr_text name)
{
    flow->effort += list->count;
    for (uint32_t i = 0; i < list->count; i++)
        if (lr_text_equal(list->column[i].text, name))
            return true;
    return false;
}

/* Also gives each column the spelling that is kept, so that no later line is blamed. */
static void check_keep(lr_flow *flow)
{
    for (const lr_term *term = flow->bound->written[0]->first; term && !lr_flow_is_spent(flow);
         term = term->next) {
        const lr_text written = lr_recipe_text(flow->recipe, term->value);
        lr_known_column *column = lr_flow_search(flow, flow->columns, written);
        if (!column || lr_flow_search_exactly(flow, flow->columns, written) ||
            lists_exactly(flow, &flow->bound->args[0], column->name->text))
            continue;
        if (!column->is_assumed)
            lr_recipe_suggest(flow->recipe,
                              lr_flow_report(flow, KEEP_CASE, term->value,
                                             "the column is spelt `%.*s`, so `keep` drops it",
                                             LR_SHOW(column->name->text)),
                              term->value, column->name->text);
        column->name = lr_flow_name(flow, written);
        column->value->is_never_null = false;
    }
}

static bool is_dropped_later(lr_flow *flow, lr_text name)
{
    const lr_recipe *recipe = flow->recipe;
    for (const lr_bound *later = flow->bound + 1;
         later < recipe->bound + recipe->bound_count && !lr_flow_is_spent(flow); later++) {
        flow->effort++;
        if (is_directive(later, "drop") && lists_exactly(flow, &later->args[0], name))
            return true;
    }
    return false;
}

static void check_headers(lr_flow *flow)
{
    const lr_bound *parser = flow->bound > flow->recipe->bound ? flow->bound - 1 : NULL;
    if (!parser || !(parser->directive->traits & LR_PARSES_TEXT) || !parser->directive->derives)
        return;
    const lr_arg *names = &flow->bound->args[0];
    const lr_text source = parser->args[0].text;
    if (!lr_flow_search(flow, flow->columns, source) || lists_exactly(flow, names, source) ||
        is_dropped_later(flow, names->column[0].text))
        return;
    lr_flow_report(flow, SHIFTED_HEADERS, lr_flow_place(flow, 0),
                   "`%.*s` still comes before the fields, so it takes one of these names",
                   LR_SHOW(source))
        ->help = lr_flow_text(flow, "put `drop :%.*s` before this line", LR_SHOW(source));
}

static void check_type_name(lr_flow *flow)
{
    const lr_quotation type = lr_quote_argument(flow, 1);
    const bool is_int = lr_text_is_word(type.text, "i64");
    if (!is_int && !lr_text_is_word(type.text, "i32"))
        return;
    lr_diagnostic *finding = lr_flow_report(flow, NARROW_TYPE, type.span, "`%.*s` has only %s bits",
                                            LR_SHOW(type.text), is_int ? "32" : "16");
    lr_advise_part(flow, finding, type, 0, type.text.length,
                   (lr_edit){ .replacement = is_int ? "long" : "int" });
}

/* For a line whose arguments decide the type: what it makes of a text that any type can hold. */
static lr_types try_on_specimen(lr_flow *flow)
{
    const lr_step *step = lr_flow_step(flow);
    lr_call call = { .cx = flow->cx,
                     .args = step->args,
                     .prepared = step->prepared,
                     .variant = step->directive->variant };
    lr_value specimen = lr_string(LR_TEXT("0"));
    return step->directive->map(&call, &specimen) == LR_OK ? (lr_types)1 << specimen.type : 0;
}

static void check_conversion(lr_flow *flow)
{
    check_type_name(flow);
    const lr_types target = try_on_specimen(flow);
    const lr_types hopeless =
        LR_TEMPORALS | LR_CONTAINERS | (target == LR_A(BOOLEAN) ? 0 : LR_A(BOOLEAN));
    const lr_known_column *column = column_at(flow, 0);
    if (!column || !lr_is_never(target, LR_A(STRING)) ||
        !lr_is_surely(flow->read_types[0], hopeless))
        return;
    lr_diagnostic *finding = lr_flow_report(
        flow, WRONG_TYPE, lr_flow_place(flow, 0),
        "column `%.*s` is %s, which `set-type` cannot turn into %s", LR_SHOW(column->name->text),
        lr_flow_type_names(flow, flow->read_types[0]), lr_flow_type_names(flow, target));
    lr_flow_blame_type(flow, finding, column->value);
}

static void check_hash(lr_flow *flow)
{
    if (flow->bound->args[2].kind == LR_ARG_ABSENT)
        lr_flow_report(flow, RAW_HASH, flow->bound->statement->span,
                       "this gives bytes, not hexadecimal text")
            ->help = "add `true` for text, or `false` for bytes";
}

static void check_null_filter(lr_flow *flow)
{
    if (flow->bound->args[0].count > 1)
        lr_flow_report(flow, ALL_NULL, flow->bound->written[0]->span,
                       "a row is removed only if all of these are null")
            ->help = "to remove it if any is null, give each column a line of its own";
}

static void check_fill(lr_flow *flow)
{
    lr_check_backslashes(flow, lr_quote_argument(flow, 1));
    const lr_known_column *column = column_at(flow, 0);
    if (!column || !lr_is_surely(flow->read_types[0], LR_NUMBERS | LR_TEMPORALS | LR_A(BOOLEAN)))
        return;
    const lr_bound *next = flow->bound + 1;
    if (next < flow->recipe->bound + flow->recipe->bound_count && is_directive(next, "set-type") &&
        lr_text_equal_ignoring_case(next->args[0].text, column->name->text))
        return;
    lr_diagnostic *finding =
        lr_flow_report(flow, MIXED_FILL, lr_flow_place(flow, 1),
                       "column `%.*s` is %s, but is filled with a string",
                       LR_SHOW(column->name->text), lr_flow_type_names(flow, flow->read_types[0]));
    lr_flow_blame_type(flow, finding, column->value);
}

static void check_passed_over(lr_flow *flow, size_t param, lr_types handled, const char *result)
{
    const lr_known_column *column = column_at(flow, param);
    if (!column || !lr_is_never(flow->read_types[param], handled))
        return;
    lr_diagnostic *finding = lr_flow_report(
        flow, PASSED_OVER, lr_flow_place(flow, param), "column `%.*s` is %s, not %s, so `%s` %s",
        LR_SHOW(column->name->text), lr_flow_type_names(flow, flow->read_types[param]),
        lr_flow_type_names(flow, handled), flow->bound->directive->name, result);
    lr_flow_blame_type(flow, finding, column->value);
}

static void check_takes_text(lr_flow *flow)
{
    check_passed_over(flow, 0, LR_A(STRING), "does nothing");
}

static void check_currency(lr_flow *flow)
{
    check_passed_over(flow, 0, LR_A(DOUBLE), "does nothing");
}

static void check_date_difference(lr_flow *flow)
{
    check_passed_over(flow, 0, LR_A(TIMESTAMP), "gives null");
    check_passed_over(flow, 1, LR_A(TIMESTAMP), "gives null");
}

static void check_split(lr_flow *flow)
{
    lr_check_separator(flow, lr_quote_argument(flow, 1));
}

static void check_groups(lr_flow *flow)
{
    lr_check_regex(flow, lr_quote_argument(flow, 1));
}

static void check_replace_names(lr_flow *flow)
{
    lr_check_sed(flow, lr_quote_argument(flow, 0));
}

static void check_replace_values(lr_flow *flow)
{
    lr_check_sed(flow, lr_quote_argument(flow, 1));
    if (flow->bound->args[0].count > 1)
        lr_flow_report(
            flow, OTHER_RESULT, flow->bound->written[0]->span,
            "Wrangler emits the row once for each of these columns; lariat emits it once")
            ->help = "give each column a line of its own";
}

static void check_filter_regex(lr_flow *flow)
{
    const lr_quotation regex = lr_quote_argument(flow, 2);
    lr_check_regex(flow, regex);
    if (regex.text.length == 0 || lr_text_is_word(regex.text, "null"))
        lr_flow_report(
            flow, OTHER_RESULT, regex.span,
            "with this regular expression Wrangler skips the line; lariat filters by it");
}

static void check_padding(lr_flow *flow)
{
    const lr_quotation padding = lr_quote_argument(flow, 2);
    if (padding.text.length == 1 &&
        (lr_is_digit(*padding.text.data) || lr_is_letter(*padding.text.data)))
        lr_flow_report(flow, INNER_PADDING, padding.span,
                       "every `%c` is removed, also from the middle of a value",
                       *padding.text.data);
}

static void check_condition(lr_flow *flow)
{
    if (lr_is_never(flow->read_types[0], LR_A(BOOLEAN) | LR_A(STRING)))
        lr_flow_report(flow, WRONG_TYPE, lr_flow_place(flow, 0),
                       "the condition must be boolean, but is %s",
                       lr_flow_type_names(flow, flow->read_types[0]));
}

/* Expressions see a counter as they do a variable. */
static void define_variable(lr_flow *flow, size_t param)
{
    const lr_text name = flow->bound->args[param].text;
    lr_version *value = lr_flow_version(flow, name, 0, lr_flow_place(flow, param));
    lr_known_column *variable = lr_flow_search(flow, flow->variables, name);
    if (variable && lr_text_equal(variable->name->text, name))
        variable->value = value;
    else if (!lr_flow_is_spent(flow))
        lr_flow_append(flow, &flow->variables, value);
}

static void check_routing(lr_flow *flow)
{
    check_condition(flow);
    if (flow->bound->args[1].kind != LR_ARG_ABSENT)
        define_variable(flow, 1);
}

static void check_variable(lr_flow *flow)
{
    const lr_known_column *column = column_at(flow, 0);
    if (column && (!column->is_assumed || column->value->maker))
        lr_flow_report(flow, HIDDEN_COLUMN, lr_flow_place(flow, 0),
                       "in expressions, this variable hides the column `%.*s`",
                       LR_SHOW(column->name->text));
    define_variable(flow, 0);
}

static void check_counter(lr_flow *flow)
{
    const lr_text name = flow->bound->args[0].text;
    if (!flow->has_expanded && !lr_flow_search(flow, flow->variables, name) &&
        lr_text_is(lr_text_trim(flow->bound->args[2].text), "true"))
        lr_flow_report(flow, SHORT_MEMORY, lr_flow_place(flow, 0),
                       "`%.*s` starts again with each record, so it is the same in every row",
                       LR_SHOW(name));
    check_variable(flow);
}

static const struct {
    const char *directive;
    void (*check)(lr_flow *flow);
} rules[] = {
    { "columns-replace", check_replace_names },
    { "copy", check_new_name },
    { "diff-date", check_date_difference },
    { "extract-regex-groups", check_groups },
    { "fail", check_condition },
    { "fill-null-or-empty", check_fill },
    { "filter-by-regex", check_filter_regex },
    { "filter-empty-or-null", check_null_filter },
    { "filter-row", check_condition },
    { "find-and-replace", check_replace_values },
    { "format-as-currency", check_currency },
    { "format-date", lr_check_date_format },
    { "format-datetime", lr_check_date_format },
    { "hash", check_hash },
    { "increment-variable", check_counter },
    { "keep", check_keep },
    { "lowercase", check_takes_text },
    { "ltrim", check_takes_text },
    { "parse-as-datetime", lr_check_strict_parse },
    { "parse-as-fixed-length", check_padding },
    { "parse-as-simple-date", lr_check_lenient_parse },
    { "rename", check_new_name },
    { "rtrim", check_takes_text },
    { "send-to-error", check_condition },
    { "send-to-error-and-continue", check_routing },
    { "set-headers", check_headers },
    { "set-record-delim", check_split },
    { "set-type", check_conversion },
    { "set-variable", check_variable },
    { "split", check_split },
    { "split-to-columns", check_split },
    { "split-to-rows", check_split },
    { "titlecase", check_takes_text },
    { "trim", check_takes_text },
    { "uppercase", check_takes_text },
};

void lr_check_directive(lr_flow *flow)
{
    for (size_t i = 0; i < LR_COUNT(rules); i++)
        if (is_directive(flow->bound, rules[i].directive))
            rules[i].check(flow);
}

lr_types lr_written_types(lr_flow *flow, size_t param, lr_types before)
{
    const lr_bound *bound = flow->bound;
    const lr_param *declared = &bound->directive->params[param];
    if (is_directive(bound, "set-type"))
        return try_on_specimen(flow);
    if (is_directive(bound, "hash"))
        return bound->args[2].integer ? LR_A(STRING) : LR_A(BYTES);
    if (is_directive(bound, "set-column"))
        return flow->read_types[1];
    if (is_directive(bound, "copy"))
        return flow->read_types[0];
    if (is_directive(bound, "fill-null-or-empty"))
        return before ? before | LR_A(STRING) : 0;
    const bool edits_in_place =
        (declared->effects & LR_READS) && !(bound->directive->traits & LR_EXPANDS);
    return declared->gives ? declared->gives : edits_in_place ? before : 0;
}

bool lr_is_pseudo_column(const lr_flow *flow, lr_text name)
{
    return is_directive(flow->bound, "diff-date") && lr_text_is_word(name, "now");
}

bool lr_does_derive(const lr_flow *flow, const lr_derived *derived)
{
    return !is_directive(flow->bound, "parse-as-csv") ||
           lr_flow_step(flow)->reads_header == (strcmp(derived->name, "*") == 0);
}
