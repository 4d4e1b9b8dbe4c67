/* A compiled pattern, as the matcher sees it. */
#pragma once

#include "runtime/text/regex/scan.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* A pattern has a code for each combination. */
typedef enum lr_regex_form {
    LR_FORM_WHOLE = 1 << 0,   /* matches only the whole text */
    LR_FORM_METERED = 1 << 1, /* reports its work through callouts */
    LR_FORM_COUNT = 1 << 2,
} lr_regex_form;

struct lr_regex {
    lr_text pattern;
    lr_text literal;     /* if not empty, all that the pattern matches; it then has no codes */
    const lr_scan *scan; /* if not NULL, it is tried before the codes */
    bool ignore_case;
    uint32_t group_count;
    _Atomic(pcre2_code *) *codes; /* by form; each is made by the first thread to need it */
};

lr_status lr_regex_code(lr_context *cx, const lr_regex *regex, uint32_t form,
                        const pcre2_code **out);
