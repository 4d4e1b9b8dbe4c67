/* The compiler's diagnostics as replies give them. */
#pragma once

#include "compiler/diagnostic.h"

#include <jansson.h>

/* An array that the caller owns, or NULL. */
json_t *lr_diagnostics_json(const lr_diagnostics *diagnostics, const lr_source_file *source);
