/* Advice on regular expressions, sed scripts and escapes that are valid but do not say what they
 * seem to. */
#pragma once

#include "compiler/advice/advice.h"

void lr_check_separator(lr_advice *advice, lr_quotation separator);
void lr_check_regex(lr_advice *advice, lr_quotation regex);
void lr_check_sed(lr_advice *advice, lr_quotation script);
void lr_check_backslashes(lr_advice *advice, lr_quotation text);

/* An `advise` for a directive whose second argument is a regular expression to split at. */
void lr_advise_on_separator(lr_advice *advice);
