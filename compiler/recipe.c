#include "compiler/recipe.h"

void lr_recipe_release(lr_recipe *recipe)
{
    lr_program_free(recipe->program);
    lr_context_free(recipe->tree_cx);
    lr_arena_release(&recipe->arena);
}

void lr_recipe_advise(lr_recipe *recipe, lr_diagnostic *diagnostic, const char *help, lr_edit edit)
{
    const lr_text filled = lr_recipe_text(recipe, edit.span);
    edit.span = lr_recipe_span(recipe, edit.span);
    diagnostic->help = help;
    if (lr_text_equal(filled, lr_span_text(recipe->source->text, edit.span)))
        diagnostic->edit = edit;
}

void lr_recipe_suggest(lr_recipe *recipe, lr_diagnostic *diagnostic, lr_span span, lr_text meant)
{
    const char *replacement =
        lr_diagnostics_text(recipe->diagnostics, "%.*s", (int)meant.length, meant.data);
    lr_recipe_advise(recipe, diagnostic,
                     lr_diagnostics_text(recipe->diagnostics, "did you mean `%s`?", replacement),
                     (lr_edit){ span, replacement, false });
}
