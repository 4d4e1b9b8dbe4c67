/* A program file keeps each step's text and line, but not its recipe. A listing stands in for the
 * recipe, so that findings about a compiled program have somewhere to point. Nothing is parsed: the
 * arguments come from the program, and their places from searching the text for them. */
#pragma once

#include "compiler/recipe.h"

/* Fills in a recipe whose `source` has only its name, and whose `program` stays NULL. The text of
 * the listing lasts as long as the diagnostics. The recipe needs releasing whatever this gives. */
lr_status lr_recipe_of_program(lr_recipe *recipe, const lr_program *program, lr_source_file *source,
                               const lr_compile_options *options, lr_diagnostics *diagnostics);
