/* Advice on date patterns whose letters are valid but do not go together. Each is the `advise` of a
 * directive whose second argument is its pattern, and which prepares an lr_date_pattern. */
#pragma once

#include "compiler/advice/advice.h"

void lr_advise_on_lenient_parse(lr_advice *advice);
void lr_advise_on_strict_parse(lr_advice *advice);
void lr_advise_on_date_format(lr_advice *advice);
