/* What the first words of a statement mean. */
#include "compiler/passes.h"

#include "compiler/suggest.h"

_Static_assert((int)LR_MAX_SLOTS >= (int)LR_MAX_PARAMS, "a form has room for every parameter");

static lr_syntax form_for(const lr_directive *directive, const lr_alias *alias)
{
    lr_syntax form = { .directive = directive,
                       .alias = alias,
                       .takes_second_word = alias && strchr(alias->words, ' ') };
    lr_slot *slot = form.slots;
    for (size_t i = 0; i < LR_MAX_PARAMS && directive->params[i].name; i++) {
        const lr_param *param = &directive->params[i];
        if (!alias || !alias->fixed[i])
            *slot++ =
                (lr_slot){ param->kind, alias ? alias->bare[i] : param->bare, param->optional };
    }
    return form;
}

static lr_text first_word(const lr_alias *alias)
{
    return (lr_text){ alias->words, strcspn(alias->words, " ") };
}

/* The second word may be in any case. */
static bool is_spelt(const lr_alias *alias, lr_text first, lr_text second)
{
    if (!lr_text_equal(first_word(alias), first))
        return false;
    return !alias->words[first.length] || lr_text_is_word(second, alias->words + first.length + 1);
}

lr_syntax lr_syntax_of(const void *registry, lr_text first, lr_text second)
{
    lr_registry_cursor cursor = { 0 };
    for (const lr_directive *directive;
         (directive = lr_registry_next_directive(registry, &cursor));) {
        if (lr_text_is(first, directive->name))
            return form_for(directive, NULL);
        for (size_t i = 0; i < LR_MAX_ALIASES && directive->aliases[i].words; i++)
            if (is_spelt(&directive->aliases[i], first, second))
                return form_for(directive, &directive->aliases[i]);
    }
    return (lr_syntax){ 0 };
}

/* Finds the nearest name, and lists the aliases that start with exactly this one. */
static void collect_names(const lr_registry *registry, lr_suggestion *suggestion,
                          lr_buffer *aliases)
{
    lr_registry_cursor cursor = { 0 };
    for (const lr_directive *directive;
         (directive = lr_registry_next_directive(registry, &cursor));) {
        if (!directive->unsupported)
            lr_suggestion_offer(suggestion, lr_text_of(directive->name));
        for (size_t i = 0; i < LR_MAX_ALIASES && directive->aliases[i].words; i++) {
            const lr_alias *alias = &directive->aliases[i];
            lr_suggestion_offer(suggestion, first_word(alias));
            if (lr_text_equal(first_word(alias), suggestion->written))
                lr_buffer_printf(aliases, "%s`%s`", aliases->length ? ", " : "", alias->words);
        }
    }
}

void lr_refuse_unknown_name(lr_recipe *recipe, lr_span name)
{

    const lr_text word = lr_recipe_text(recipe, name);
    if (lr_text_is(word, "if") || lr_text_is(word, "else") || lr_text_is(word, "for")) {
        lr_recipe_diagnose(recipe, CONTROL_FLOW, name, "a recipe cannot use `%.*s`", LR_SHOW(word))
            ->help = "put the condition or loop in an expression";
        return;
    }
    lr_diagnostics *diagnostics = recipe->diagnostics;
    lr_suggestion suggestion = { .written = word };
    lr_buffer aliases = { .arena = &recipe->arena };
    collect_names(recipe->options->registry, &suggestion, &aliases);
    if (aliases.length > 0) {
        lr_recipe_diagnose(recipe, UNKNOWN_DIRECTIVE, name, "`%.*s` needs a known word after it",
                           LR_SHOW(word))
            ->help = lr_diagnostics_text(diagnostics, "write one of %.*s", (int)aliases.length,
                                         aliases.data);
        return;
    }
    lr_diagnostic *diagnostic = lr_recipe_diagnose(recipe, UNKNOWN_DIRECTIVE, name,
                                                   "unknown directive `%.*s`", LR_SHOW(word));
    if (suggestion.best.data)
        lr_recipe_suggest(recipe, diagnostic, name, suggestion.best);
}
