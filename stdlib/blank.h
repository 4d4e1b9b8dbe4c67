/* Blank text is null to `parse-as-number`, and under `#pragma strict;` to Wrangler's parsers. */
#pragma once

#include "compiler/infer/hooks.h"
#include "runtime/text/utf8.h"

/* Makes a blank string null, and trims any other. */
static inline void lr_trim_or_null(lr_value *value)
{
    if (value->type != LR_STRING)
        return;
    const lr_text text = lr_utf8_trim(lr_chars(*value));
    *value = text.length > 0 ? lr_string(text) : lr_null();
}

/* LR_A(NULL) if a value of those types may be null after that, and otherwise 0. */
static inline lr_types lr_null_for_blank(lr_types types)
{
    return lr_value_types(types) & (LR_A(STRING) | LR_A(NULL)) ? LR_A(NULL) : 0;
}

/* As lr_infer_conversion, for a parser that takes blank text for null in a strict recipe. */
static inline void lr_infer_parser(lr_inference *in)
{
    lr_infer_arguments(in);
    const lr_types given = in->facts->argument_types[0];
    const lr_types null =
        in->analysis->program->is_strict ? lr_null_for_blank(given) : given & LR_A(NULL);
    lr_infer_replace(in, 0, (in->step->directive->params[0].gives & ~LR_A(NULL)) | null);
}
