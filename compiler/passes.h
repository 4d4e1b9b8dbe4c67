/* The parts of lr_recipe_read. */
#pragma once

#include "compiler/recipe.h"

/* An lr_syntax_lookup whose user is a registry. The form holds an lr_directive and an lr_alias. */
lr_syntax lr_syntax_of(const void *registry, lr_text first, lr_text second);

void lr_refuse_unknown_name(lr_recipe *recipe, lr_span name);

/* Gives LR_INVALID once it has reported why. */
lr_status lr_bind(lr_recipe *recipe, const lr_statement *statement, lr_bound *out);

/* Makes the argument that a phrase stands for; the phrase must fit the kind. */
lr_status lr_argument_from_phrase(lr_recipe *recipe, const lr_phrase *phrase, lr_argument_kind kind,
                                  lr_arg *out);

/* A word, text or boolean that an alias implies. */
lr_arg lr_argument_from_alias(const char *fixed, lr_argument_kind kind);

/* Warns of each place where Wrangler would run the recipe with another meaning. */
void lr_warn_of_differences(lr_recipe *recipe);

/* Whether Wrangler, on a bare line, would cut this argument short at a space. */
bool lr_is_cut_at_space(const lr_bound *bound, size_t param);
