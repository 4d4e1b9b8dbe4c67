/* The key of a row in a join, and the check that two sides' keys could ever be equal. */
#pragma once

#include "runtime/engine/operators/key.h"

lr_status lr_join_key_of_any(lr_context *cx, const lr_value *values, uint32_t count,
                             bool nulls_match, lr_text *out);

/* Equal values give equal keys, which last as long as the values. The key is empty if a value is
 * null, unless `nulls_match`. A single string, the commonest key by far, is its own bytes. */
static inline lr_status lr_join_key(lr_context *cx, const lr_value *values, uint32_t count,
                                    bool nulls_match, lr_text *out)
{
    if (count != 1 || values->type != LR_STRING || values->length == 0)
        return lr_join_key_of_any(cx, values, count, nulls_match, out);
    *out = lr_chars(*values);
    return LR_OK;
}

/* The kinds of value in a key column, as a bit for each lr_key_kind. Null is not among them. Nor is
 * blank text, which `set-type` leaves in a column of any type. */
typedef uint32_t lr_key_kinds;

/* Adds a value's kind to the set. */
lr_status lr_key_kinds_add(lr_context *cx, lr_value value, lr_key_kinds *kinds);

static inline bool lr_key_kinds_clash(lr_key_kinds a, lr_key_kinds b)
{
    return a != 0 && b != 0 && (a & b) == 0;
}

/* For messages: the first of a set that is not empty. */
static inline const char *lr_key_kinds_name(lr_key_kinds kinds)
{
    return lr_key_kind_name((lr_key_kind)__builtin_ctz(kinds));
}

/* The kinds that values of these types may have. */
lr_key_kinds lr_key_kinds_of(lr_types types);
