/* What the `dq:` tests of one string have in common. */
#pragma once

#include "runtime/text/regex.h"
#include "runtime/vm/function.h"

/* Defines `test##_run` from `lr_status test(const lr_invocation *, lr_text, bool *holds)`, where
 * `holds` starts false. Null fails every test. */
#define LR_DEFINE_CHECK(test)                                                                      \
    static lr_status test##_run(const lr_invocation *in, lr_value *out)                            \
    {                                                                                              \
        bool holds = false;                                                                        \
        if (in->args[0].type != LR_NULL)                                                           \
            LR_TRY(test(in, lr_chars(in->args[0]), &holds));                                       \
        *out = lr_boolean(holds);                                                                  \
        return LR_OK;                                                                              \
    }

/* Declares such a test, with a text that passes it. */
#define LR_CHECK(function, test, kind, what, sample)                                               \
    {                                                                                              \
        .name = "dq:" #function, .params = "string? s", .gives = LR_A(BOOLEAN), .doc = (what),     \
        .example = "dq:" #function "('" sample "')", .result = "true", .variant = (kind),          \
        .run = test##_run                                                                          \
    }

static inline lr_status lr_check_shape(lr_context *cx, const char *pattern, lr_text text,
                                       bool *holds)
{
    const lr_regex *regex = NULL;
    LR_TRY(lr_regex_cached(cx, lr_text_of(pattern), &regex));
    return lr_regex_matches(cx, regex, text, holds);
}
