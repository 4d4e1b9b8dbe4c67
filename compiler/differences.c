/* Warns where lariat takes a line's evident meaning and Wrangler runs with another. What Wrangler
 * refuses outright needs no warning, since nobody can be relying on it. */
#include "compiler/passes.h"
#include "runtime/time/zone.h"

static bool is_same_line(const lr_recipe *recipe, uint32_t earlier, uint32_t later)
{
    return !lr_text_has_char(lr_recipe_text(recipe, (lr_span){ earlier, later }), '\n');
}

static lr_bare_extent extent_of(const lr_bound *bound, size_t param)
{
    const lr_alias *alias = bound->statement->form.alias;
    return alias ? alias->bare[param] : bound->directive->params[param].bare;
}

bool lr_is_cut_at_space(const lr_bound *bound, size_t param)
{
    const lr_param *declared = &bound->directive->params[param];
    const lr_text name = lr_text_of(bound->directive->name);
    const lr_text text = bound->args[param].text;
    if (bound->args[param].kind != LR_ARG_TEXT || declared->bare != LR_BARE_WORD)
        return false;
    const bool knows_a_space =
        lr_text_is(name, "parse-as-csv") || lr_text_is(name, "set-record-delim");
    return lr_text_has_char(text, ' ') && !(knows_a_space && text.length == 1);
}

static bool has_space_between_items(const lr_recipe *recipe, const lr_phrase *list)
{
    for (const lr_term *term = list->first; term->next; term = term->next)
        if (lr_text_has_char(
                lr_recipe_text(recipe, (lr_span){ term->span.end, term->next->span.start }), ' '))
            return true;
    return false;
}

static void check_list(lr_recipe *recipe, const lr_phrase *list)
{
    if (!has_space_between_items(recipe, list))
        return;
    lr_buffer closed = { .arena = &recipe->diagnostics->arena };
    for (const lr_term *term = list->first; term; term = term->next) {
        lr_buffer_text(&closed, lr_recipe_text(recipe, term->span));
        lr_buffer_put(&closed, term->next ? ',' : '\0');
    }
    recipe->diagnostics->failed |= closed.failed;
    lr_recipe_advise(
        recipe,
        lr_recipe_diagnose(recipe, SPACED_LIST, list->span,
                           "Wrangler ignores what follows the first space in this list"),
        "take the spaces out", (lr_edit){ list->span, closed.failed ? NULL : closed.data, true });
}

static void check_optional(lr_recipe *recipe, const lr_arg *arg, const lr_term *term)
{
    const char *proper = NULL;
    const char *truth = arg->integer ? "true" : "false";
    if (arg->kind == LR_ARG_TEXT && term->kind == LR_ARG_WORD && arg->text.length <= LR_SHOWN_BYTES)
        proper = lr_diagnostics_text(recipe->diagnostics, "'%s'", arg->text.data);
    if (arg->kind == LR_ARG_BOOLEAN && !lr_text_is(lr_recipe_text(recipe, term->span), truth))
        proper = truth;
    if (proper)
        lr_recipe_advise(recipe,
                         lr_recipe_diagnose(recipe, IGNORED_ARGUMENT, term->span,
                                            "Wrangler ignores this argument; lariat uses it"),
                         "spell it as Wrangler needs", (lr_edit){ term->span, proper, true });
}

static void check_zone(lr_recipe *recipe, const lr_bound *bound)
{
    enum { ARG_ZONE = 1 };
    const lr_text id = bound->args[ARG_ZONE].text;
    lr_zone zone;
    if (strcmp(bound->directive->name, "parse-as-date") == 0 && bound->written[ARG_ZONE] &&
        !recipe->program->is_strict && !lr_zone_find_legacy(id, &zone))
        lr_recipe_diagnose(recipe, IDLE_ARGUMENT, bound->written[ARG_ZONE]->span,
                           "`%.*s` is not a time zone, so UTC is used", LR_SHOW(id))
            ->help = "write a zone such as `America/Denver` or `+05:30`";
}

static void check_arguments(lr_recipe *recipe, const lr_bound *bound)
{
    check_zone(recipe, bound);
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        const lr_phrase *written = bound->written[i];
        if (written && bound->directive->params[i].optional)
            check_optional(recipe, &bound->args[i], written->first);
        if (!written || !bound->statement->is_bare_line || extent_of(bound, i) != LR_BARE_WORD)
            continue;
        if (bound->args[i].kind == LR_ARG_COLUMNS)
            check_list(recipe, written);
        if (lr_is_cut_at_space(bound, i))
            lr_recipe_advise(recipe,
                             lr_recipe_diagnose(recipe, SPACED_TEXT, written->span,
                                                "Wrangler cuts this text at its first space"),
                             "put a tab after the directive's name, and Wrangler reads it whole",
                             (lr_edit){ 0 });
    }
}

/* Wrangler never looks past the last argument if that is one word and nothing optional follows. */
static bool ignores_rest_of_line(const lr_statement *statement)
{
    for (const lr_slot *slot = statement->form.slots; slot->kind != LR_ARG_ABSENT; slot++)
        if (slot->optional || slot->bare != LR_BARE_WORD)
            return false;
    return statement->is_bare_line;
}

static void warn_of_stop(lr_recipe *recipe, lr_span span, const char *help)
{
    lr_recipe_diagnose(recipe, EMPTY_STATEMENT, span,
                       "Wrangler silently drops the rest of the recipe here; lariat reads on")
        ->help = help;
}

/* `before` and `after` are the statements around the comment, and may be NULL. */
static void check_comment(lr_recipe *recipe, lr_span comment, const lr_statement *before,
                          const lr_statement *after)
{
    static const char advice[] = "make it a `//` comment on a line of its own";
    const bool is_block = lr_text_starts_with(lr_recipe_text(recipe, comment), LR_TEXT("/*"));
    if (!before || before->span.end > comment.start ||
        !is_same_line(recipe, before->span.end, comment.start)) {
        const bool is_inside = before && before->span.end > comment.start;
        if (is_block && !is_inside && after &&
            !is_same_line(recipe, comment.end, after->span.start))
            warn_of_stop(recipe, comment, advice);
        return;
    }
    if (before->kind != LR_STATEMENT_DIRECTIVE)
        return;
    if (before->has_semicolon && before->is_bare_line && after)
        warn_of_stop(recipe, comment, advice);
    if (!before->has_semicolon && !ignores_rest_of_line(before) &&
        (before->is_bare_line || !is_block))
        lr_recipe_diagnose(recipe, TRAILING_COMMENT, comment,
                           "Wrangler does not end the statement at this comment")
            ->help = advice;
}

static void check_comments(lr_recipe *recipe)
{
    const lr_tree *tree = &recipe->tree;
    size_t next = 0;
    for (size_t i = 0; i < tree->comment_count; i++) {
        while (next < tree->statement_count &&
               tree->statements[next].span.start < tree->comments[i].start)
            next++;
        check_comment(recipe, tree->comments[i], next > 0 ? &tree->statements[next - 1] : NULL,
                      next < tree->statement_count ? &tree->statements[next] : NULL);
    }
}

static void check_neighbours(lr_recipe *recipe)
{
    const lr_tree *tree = &recipe->tree;
    for (size_t i = 1; i < tree->statement_count; i++) {
        const lr_statement *before = &tree->statements[i - 1];
        const lr_statement *statement = &tree->statements[i];
        if (statement->kind == LR_STATEMENT_EMPTY && i + 1 < tree->statement_count)
            warn_of_stop(recipe, statement->span, "take this `;` out");
        if (statement->kind == LR_STATEMENT_DIRECTIVE && before->is_bare_line &&
            is_same_line(recipe, before->span.end, statement->span.start))
            lr_recipe_diagnose(recipe, SHARED_LINE, statement->span,
                               "Wrangler does not run this statement; lariat does")
                ->help = "give it a line of its own";
    }
}

static void check_expressions(lr_recipe *recipe)
{
    for (size_t i = 0; i < recipe->tree.note_count; i++) {
        const lr_syntax_note *note = &recipe->tree.notes[i];
        if (note->kind == LR_NOTE_NESTED_WORDS)
            lr_recipe_diagnose(recipe, NESTED_WORDS, note->span,
                               "inside these braces Wrangler joins the two words into one");
        if (note->kind == LR_NOTE_SIGNED_FRACTION)
            lr_recipe_diagnose(recipe, SIGNED_FRACTION, note->span,
                               "Wrangler cuts this number at its dot, and fails every record")
                ->help = "put a space after the minus";
    }
}

void lr_warn_of_differences(lr_recipe *recipe)
{
    for (size_t i = 0; i < recipe->bound_count; i++)
        if (!(recipe->bound[i].directive->traits & LR_NOT_IN_WRANGLER))
            check_arguments(recipe, &recipe->bound[i]);
    check_comments(recipe);
    check_neighbours(recipe);
    check_expressions(recipe);
}
