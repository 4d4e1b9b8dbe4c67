/* The members of an error record. A replay takes one of the wrong type for one that is absent. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/json/tree.h"
#include "runtime/text/charset.h"

/* The bytes need not be UTF-8, since they may come straight from the input. */
static inline lr_status lr_add_text_member(lr_context *cx, lr_row *row, const char *name,
                                           lr_text bytes)
{
    lr_text text;
    LR_TRY(lr_utf8_decode(cx, bytes, &text));
    return lr_row_add_named(cx, row, lr_text_of(name), lr_string(text));
}

/* `data` is NULL unless the value is a string. */
static inline lr_text lr_member_text(const lr_json *value)
{
    return value && value->kind == LR_JSON_STRING ? lr_json_chars(value) : (lr_text){ 0 };
}

static inline lr_text lr_text_at(const lr_json *object, const char *key)
{
    return lr_member_text(lr_json_get(object, lr_text_of(key)));
}

/* 0 unless the member is a whole number. */
static inline int64_t lr_integer_at(lr_context *cx, const lr_json *object, const char *key)
{
    const lr_json *member = lr_json_get(object, lr_text_of(key));
    lr_value value;
    const bool is_whole =
        member && lr_json_unwrap(cx, member, &value) == LR_OK && value.type == LR_LONG;
    return is_whole ? value.integer : 0;
}

static inline bool lr_is_true_at(const lr_json *object, const char *key)
{
    const lr_json *member = lr_json_get(object, lr_text_of(key));
    return member && member->kind == LR_JSON_TRUE;
}
