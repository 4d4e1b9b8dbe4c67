/* A statement with an unfilled macro does not compile, so it is linted with a stand-in for the
 * macro. Of what that finds, only faults that no other value could mend are kept. */
#pragma once

#include "compiler/recipe.h"

/* Adds a stand-in to the options for each macro in the text. */
lr_status lr_add_macro_stand_ins(lr_arena *arena, lr_text text, lr_compile_options *options);

/* Adds to the recipe's diagnostics those that were found with stand-ins and hold without them. */
void lr_adopt_macro_findings(const lr_recipe *recipe, lr_diagnostics *found);
