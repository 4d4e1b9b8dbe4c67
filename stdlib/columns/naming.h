#pragma once

#include "runtime/vm/directive.h"

/* What `cleanse-column-names` makes of a name. */
lr_name_rewriter lr_cleansed_name;
