/* What the string functions share. Their positions and lengths count UTF-16 units. */
#pragma once

#include "runtime/text/utf8.h"
#include "runtime/vm/function.h"

/* ---- The members that every declaration has ---- */

#define LR_MAYBE_STRING (LR_A(STRING) | LR_A(NULL))

#define LR_FUNCTION(label, parameters, types, words, expression, value)                            \
    .name = (label), .params = (parameters), .gives = (types), .doc = (words),                     \
    .example = (expression), .result = (value)

/* A function that gives null for a null first argument. */
#define LR_NULL_SAFE(label, parameters, type, ...)                                                 \
    LR_FUNCTION(label, parameters, LR_A(type) | LR_A(NULL), __VA_ARGS__), .null_gives_null = true

#define LR_PREDICATE(label, parameters, ...)                                                       \
    LR_FUNCTION(label, parameters, LR_A(BOOLEAN), __VA_ARGS__)

#define LR_METHOD(label, parameters, type, ...)                                                    \
    LR_FUNCTION(label, parameters, LR_A(type), __VA_ARGS__), .receivers = LR_A(STRING)

/* ---- Arguments and results ---- */

/* Neither null nor left out. */
static inline bool lr_given(const lr_invocation *in, uint32_t argument)
{
    return argument < in->count && in->args[argument].type != LR_NULL;
}

/* Empty if it is not given. */
static inline lr_text lr_text_argument(const lr_invocation *in, uint32_t argument)
{
    return lr_given(in, argument) ? lr_chars(in->args[argument]) : LR_TEXT("");
}

static inline int64_t lr_integer_argument(const lr_invocation *in, uint32_t argument,
                                          int64_t otherwise)
{
    return lr_given(in, argument) ? in->args[argument].integer : otherwise;
}

/* The item of a sequence that must be a string or null. Null is empty. */
lr_status lr_text_item(lr_context *cx, lr_value sequence, uint32_t index, lr_text *out);

static inline lr_status lr_give(lr_value *out, lr_value result)
{
    *out = result;
    return LR_OK;
}

static inline lr_status lr_give_text(lr_value *out, lr_text text)
{
    return lr_give(out, lr_string(text));
}

/* ---- Positions ---- */

static inline lr_text lr_text_from(lr_text text, size_t offset)
{
    return lr_text_slice(text, offset, text.length);
}

static inline bool lr_has_suffix(lr_text text, lr_text suffix)
{
    return suffix.length <= text.length &&
           lr_text_equal(lr_text_from(text, text.length - suffix.length), suffix);
}

/* The position of an offset, or -1 for LR_NO_POSITION. */
lr_value lr_position_of(lr_text text, size_t offset);

/* The units from one position to another, both clamped. Rejects a cut through a character. */
lr_status lr_units_between(lr_context *cx, lr_text text, int64_t from, int64_t to, lr_text *out);

/* ---- Searching. Each gives an offset or LR_NO_POSITION. ---- */

size_t lr_find_from_position(lr_text text, lr_text wanted, int64_t from);

/* The last match that starts at or before a position. */
lr_status lr_find_last(lr_context *cx, lr_text text, lr_text wanted, int64_t from, size_t *out);

/* Charges for looking through `other` once for each byte of the text. */
lr_status lr_spend_on_pairs(lr_context *cx, lr_text text, lr_text other);

/* The text with case folded away. Every character keeps its position. */
lr_status lr_folded(lr_context *cx, lr_text text, lr_text *out);

/* ---- Sets of characters ---- */

typedef struct lr_char_set {
    lr_text members;
    bool is_white_space; /* in place of the members */
} lr_char_set;

/* The set that argument 0 is to be tested against, which is white space if none is given. */
lr_status lr_set_argument(const lr_invocation *in, uint32_t argument, lr_char_set *out);

/* The first offset from `from` on whose character is, or is not, a member; else the length. */
size_t lr_set_seek(lr_char_set set, lr_text text, size_t from, bool member);

bool lr_set_has(lr_char_set set, uint32_t code_point);
