#include "stdlib/strings/common.h"

#include "runtime/json/print.h"
#include "runtime/text/case.h"

enum { BYTES_PER_STEP = 256 };

lr_status lr_text_item(lr_context *cx, lr_value sequence, uint32_t index, lr_text *out)
{
    const lr_value item = sequence.items[index];
    *out = item.type == LR_STRING ? lr_chars(item) : LR_TEXT("");
    if (item.type != LR_STRING && item.type != LR_NULL)
        return lr_reject(cx, "the array holds %s, not a string", lr_value_describe(cx, item));
    return LR_OK;
}

lr_value lr_position_of(lr_text text, size_t offset)
{
    if (offset == LR_NO_POSITION)
        return lr_int(-1);
    return lr_int((int32_t)lr_utf16_length(lr_text_slice(text, 0, offset)));
}

lr_status lr_units_between(lr_context *cx, lr_text text, int64_t from, int64_t to, lr_text *out)
{
    size_t start = 0;
    size_t length = 0;
    from = from > 0 ? from : 0;
    *out = LR_TEXT("");
    if (from >= to)
        return LR_OK;
    if (!lr_utf16_offset(text, (size_t)from, &start) ||
        !lr_utf16_offset(lr_text_from(text, start), (size_t)(to - from), &length))
        return lr_reject(cx, "that would cut a character of `%.*s` in half", LR_SHOW(text));
    *out = lr_text_slice(text, start, start + length);
    return LR_OK;
}

size_t lr_find_from_position(lr_text text, lr_text wanted, int64_t from)
{
    size_t start = 0;
    if (from > 0 && !lr_utf16_offset(text, (size_t)from, &start))
        lr_utf8_next(text, &start);
    return lr_text_find(text, wanted, start);
}

lr_status lr_find_last(lr_context *cx, lr_text text, lr_text wanted, int64_t from, size_t *out)
{
    *out = LR_NO_POSITION;
    if (from < 0 || wanted.length > text.length)
        return LR_OK;
    LR_TRY(lr_spend_on_pairs(cx, text, wanted));
    size_t at;
    lr_utf16_offset(text, (size_t)from, &at);
    while (!lr_text_starts_with(lr_text_from(text, at), wanted))
        if (at-- == 0)
            return LR_OK;
    *out = at;
    return LR_OK;
}

lr_status lr_spend_on_pairs(lr_context *cx, lr_text text, lr_text other)
{
    return lr_spend(cx, (uint64_t)text.length * (other.length / BYTES_PER_STEP));
}

lr_status lr_folded(lr_context *cx, lr_text text, lr_text *out)
{
    if (lr_is_ascii(text))
        return lr_lower_case(cx, text, out);
    lr_buffer folded = lr_scratch(cx);
    for (size_t at = 0; at < text.length;)
        lr_buffer_code_point(&folded, lr_fold_case(lr_utf8_next(text, &at)));
    *out = lr_buffer_view(&folded);
    return lr_buffer_status(&folded);
}

lr_status lr_set_argument(const lr_invocation *in, uint32_t argument, lr_char_set *out)
{
    *out = (lr_char_set){ lr_text_argument(in, argument), !lr_given(in, argument) };
    return lr_spend_on_pairs(in->cx, lr_text_argument(in, 0), out->members);
}

bool lr_set_has(lr_char_set set, uint32_t code_point)
{
    if (set.is_white_space)
        return lr_is_white_space(code_point);
    char bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, code_point);
    return lr_text_find(set.members, (lr_text){ bytes, length }, 0) != LR_NO_POSITION;
}

size_t lr_set_seek(lr_char_set set, lr_text text, size_t from, bool member)
{
    for (size_t next = from; next < text.length; from = next)
        if (lr_set_has(set, lr_utf8_next(text, &next)) == member)
            break;
    return from;
}
