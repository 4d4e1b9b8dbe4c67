/* Rewrites a pattern from Java's dialect into PCRE2's. Flags are worked into what they affect, so
 * the result depends on no option but UTF. */
#pragma once

#include "runtime/text/regex/scan.h"

typedef struct lr_translation {
    lr_text pattern;
    lr_text literal; /* the one text that the pattern matches, if it is that simple; else empty */
    const lr_scan_builder *scan; /* NULL for a metered pattern */
} lr_translation;

/* A metered pattern has a callout wherever matching can loop or go back. */
lr_status lr_regex_translate(lr_context *cx, lr_text pattern, bool ignore_case, bool metered,
                             lr_translation *out);

lr_status lr_regex_refuse(lr_context *cx, lr_text pattern, const char *why);
