#include "compiler/aggregates.h"

#include "compiler/build_steps.h"
#include "compiler/suggest.h"
#include "grammar/quoting.h"
#include "runtime/text/items.h"

#define CONDITION_START LR_TEXT("condition(")

typedef struct reader {
    lr_context *cx;
    lr_grouping *grouping;
    LR_VECTOR(lr_step_text) conditions;
} reader;

/* The length of the `:'name'` that the text starts with, or 0. */
static size_t quoted_column_length(lr_text text)
{
    if (text.length < 2 || text.data[0] != ':' || !lr_is_quote(text.data[1]))
        return 0;
    for (size_t at = 2; at < text.length; at += text.data[at] == '\\' ? 2 : 1)
        if (text.data[at] == text.data[1])
            return at + 1;
    return 0;
}

/* A comma does not end an item within parentheses, a quoted column or a string of its condition. */
static lr_text take_item(lr_text *rest)
{
    int64_t depth = 0;
    bool is_in_condition = false;
    char quote = 0;
    size_t at = 0;
    for (; at < rest->length && (rest->data[at] != ',' || depth > 0 || quote); at++) {
        const char c = rest->data[at];
        is_in_condition |=
            !quote && lr_text_starts_with(lr_text_slice(*rest, at, rest->length), CONDITION_START);
        const bool follows_colon = at > 0 && rest->data[at - 1] == ':';
        if (quote && c == '\\' && at + 1 < rest->length)
            at++;
        else if (quote)
            quote = c == quote ? '\0' : quote;
        else if ((is_in_condition || follows_colon) && lr_is_quote(c))
            quote = c;
        else
            depth += (c == '(') - (c == ')');
    }
    const lr_text item = lr_text_slice(*rest, 0, at);
    *rest = lr_text_slice(*rest, at + (at < rest->length), rest->length);
    return lr_text_trim(item);
}

static bool take_ending(lr_text *text, const char *ending)
{
    const size_t length = strlen(ending);
    if (text->length < length ||
        !lr_text_is_word(lr_text_slice(*text, text->length - length, text->length), ending))
        return false;
    *text = lr_text_trim(lr_text_slice(*text, 0, text->length - length));
    return true;
}

/* Takes `:condition(...)` from the end of an item, and gives what is in the parentheses. */
static lr_text take_condition(lr_text *item)
{
    for (size_t at = 0; at < item->length; at++) {
        lr_text before = lr_text_trim(lr_text_slice(*item, 0, at));
        lr_text after = lr_text_slice(*item, at, item->length);
        if (!lr_text_starts_with(after, CONDITION_START) || !take_ending(&before, ":") ||
            !take_ending(&after, ")") || before.length == 0 ||
            before.data[before.length - 1] != ')')
            continue;
        *item = before;
        return lr_text_trim(lr_text_slice(after, CONDITION_START.length, after.length));
    }
    return LR_TEXT("");
}

static lr_status find_function(lr_context *cx, lr_text written, lr_aggregate_function *out,
                               bool *is_conditional)
{
    lr_text name = written;
    *is_conditional = take_ending(&name, "If");
    if (*is_conditional && lr_text_is_word(name, "Any"))
        name = LR_TEXT("First");
    lr_suggestion meant = { .written = name };
    for (*out = 0; *out < LR_AGGREGATE_FUNCTION_COUNT; ++*out) {
        if (lr_text_is_word(name, lr_aggregate_declarations[*out].name))
            return LR_OK;
        lr_suggestion_offer(&meant, lr_text_of(lr_aggregate_declarations[*out].name));
    }
    if (meant.best.data)
        return lr_reject(cx, "there is no aggregate function `%.*s`; did you mean `%s%s`?",
                         LR_SHOW(written), meant.best.data, *is_conditional ? "If" : "");
    return lr_reject(cx,
                     "there is no aggregate function `%.*s`; the usual ones are Count, "
                     "CountDistinct, Sum, Avg, Min, Max, First, Last and CollectList",
                     LR_SHOW(written));
}

/* Gives a copy of the name. If it was quoted, `*written` shrinks to what is between the quotes. */
static lr_status read_name(lr_context *cx, lr_text *written, lr_text *out)
{
    if (lr_text_starts_with(*written, LR_TEXT(":\\")))
        return lr_reject(cx, "put the name in `%.*s` in the other kind of quotes, without `\\`",
                         LR_SHOW(*written));
    if (written->length == 0 || quoted_column_length(*written) != written->length) {
        *out = (lr_text){ lr_arena_copy(&cx->arena, *written), written->length };
        return out->data ? LR_OK : LR_NOMEM;
    }
    LR_TRY(lr_unquote(cx, lr_text_slice(*written, 1, written->length), out));
    *written = lr_text_slice(*written, strlen(":'"), written->length - 1);
    return out->length > 0 ? LR_OK : lr_reject(cx, "an aggregate cannot use an empty name");
}

/* Takes the name of an aggregate's result, and the colon after it. */
static lr_text take_name(lr_text *item)
{
    const char *start = item->data;
    const size_t quoted = quoted_column_length(*item);
    *item = lr_text_slice(*item, quoted, item->length);
    const lr_text plain = lr_cut_item(item, ':');
    if (quoted == 0)
        return plain;
    return (lr_text){ start, plain.length == 0 ? quoted : 0 };
}

lr_status lr_name_condition(lr_arena *arena, uint32_t number, lr_aggregate *aggregate)
{
    const char *column = lr_arena_printf(arena, "%ccondition %u", LR_HIDDEN_MARK, (unsigned)number);
    if (!column)
        return LR_NOMEM;
    aggregate->condition = lr_text_of(column);
    return LR_OK;
}

static lr_status add_condition(reader *r, lr_aggregate *aggregate, lr_text condition)
{
    LR_TRY(lr_name_condition(&r->cx->arena, r->conditions.count, aggregate));
    return LR_PUSH(&r->cx->arena, r->conditions,
                   (lr_step_text){ "set-column", { aggregate->condition, condition } });
}

static lr_status read_aggregate(reader *r, const lr_text item)
{
    lr_context *cx = r->cx;
    lr_text rest = item;
    const lr_text condition = take_condition(&rest);
    lr_aggregate aggregate = { take_name(&rest) };
    const lr_text function = lr_cut_item(&rest, '(');
    if (aggregate.name.length == 0 || function.length == 0 || !take_ending(&rest, ")") ||
        rest.length == 0)
        return lr_reject(cx, "`%.*s` is not of the form `name:Function(column)`", LR_SHOW(item));
    bool is_conditional = false;
    LR_TRY(find_function(cx, function, &aggregate.function, &is_conditional));
    if (is_conditional && condition.length == 0)
        return lr_reject(cx, "`%.*s` needs `:condition(...)` after it", LR_SHOW(item));
    if (lr_text_is(rest, "*") && aggregate.function != LR_AGGREGATE_COUNT)
        return lr_reject(cx, "`%.*s` needs a column; only `Count` takes `*`", LR_SHOW(function));
    lr_written_aggregate written = { aggregate.name, lr_text_is(rest, "*") ? LR_TEXT("") : rest,
                                     condition };
    LR_TRY(read_name(cx, &written.name, &aggregate.name));
    LR_TRY(read_name(cx, &written.column, &aggregate.column));
    LR_TRY(LR_PUSH(&cx->arena, r->grouping->written, written));
    if (is_conditional)
        LR_TRY(add_condition(r, &aggregate, condition));
    r->grouping->has_unused_condition |= !is_conditional && condition.length > 0;
    return LR_PUSH(&cx->arena, r->grouping->settings.aggregates, aggregate);
}

static lr_status compile_conditions(const reader *r, const lr_compile_options *options)
{
    lr_program *program = lr_program_new(&r->cx->limits);
    LR_TRY(program ? lr_program_free_with(program, &r->cx->arena) : LR_NOMEM);
    r->grouping->conditions = program;
    lr_diagnostic_code code;
    const lr_status status =
        lr_build_steps(program, options, r->conditions.items, r->conditions.count, &code);
    return status == LR_INVALID ? lr_reject(r->cx, "in a condition, %s", program->cx->fault.message)
                                : status;
}

lr_status lr_read_aggregates(lr_context *cx, const lr_compile_options *options, lr_text text,
                             lr_grouping *grouping)
{
    reader r = { cx, grouping };
    while (text.length > 0) {
        const lr_text item = take_item(&text);
        if (item.length > 0)
            LR_TRY(read_aggregate(&r, item));
        if (grouping->settings.aggregates.count > cx->limits.columns)
            return lr_reject_limit(cx, columns);
    }
    if (r.conditions.count > 0)
        LR_TRY(compile_conditions(&r, options));
    return lr_group_settings_complete(&grouping->settings, &cx->arena);
}

bool lr_may_give_null(const lr_aggregate *aggregate, bool has_null_values, bool may_be_empty)
{
    return !lr_aggregate_declarations[aggregate->function].is_never_null &&
           (has_null_values || may_be_empty || aggregate->condition.length > 0);
}
