#include "compiler/macros.h"

#include "runtime/base/vector.h"

lr_span lr_find_macro(lr_text text, uint32_t from)
{
    bool is_open = false;
    uint32_t start = 0;
    for (uint32_t at = from; at < text.length; at++) {
        const char c = text.data[at];
        if (c == '}' && is_open)
            return (lr_span){ start, at + 1 };
        if (c == '{' || c == '\n') {
            is_open = c == '{' && at > from && text.data[at - 1] == '$';
            start = at - 1;
        }
    }
    return (lr_span){ 0 };
}

lr_text lr_macro_name(lr_text text, lr_span macro)
{
    return lr_text_slice(text, macro.start + strlen("${"), macro.end - strlen("}"));
}

const lr_macro *lr_macro_named(const lr_compile_options *options, lr_text name)
{
    for (size_t i = options->macro_count; i-- > 0;)
        if (lr_text_equal(options->macros[i].name, name))
            return &options->macros[i];
    return NULL;
}

lr_status lr_fill_macros(lr_arena *arena, lr_text written, const lr_compile_options *options,
                         size_t max_bytes, lr_filled_text *out)
{
    *out = (lr_filled_text){ .text = written };
    if (written.length > max_bytes)
        return LR_INVALID;
    lr_buffer text = { .arena = arena };
    uint32_t copied = 0;
    for (lr_span macro = { 0 }; (macro = lr_find_macro(written, macro.end)).end > 0;) {
        const lr_macro *given = lr_macro_named(options, lr_macro_name(written, macro));
        if (!given)
            continue;
        lr_buffer_text(&text, lr_text_slice(written, copied, macro.start));
        const uint32_t start = (uint32_t)text.length;
        lr_buffer_text(&text, given->value);
        if (text.length > max_bytes)
            return LR_INVALID;
        LR_TRY(LR_APPEND(arena, out->fillings, out->filling_count, out->filling_capacity,
                         (lr_macro_fill){ macro, { start, (uint32_t)text.length } }));
        copied = macro.end;
    }
    lr_buffer_text(&text, lr_text_slice(written, copied, written.length));
    LR_TRY(lr_buffer_status(&text));
    out->text = lr_buffer_view(&text);
    return text.length > max_bytes ? LR_INVALID : LR_OK;
}

/* The bytes of the user's text that gave the byte at `offset`. */
static lr_span origin_of(const lr_filled_text *filled, uint32_t offset)
{
    size_t low = 0;
    for (size_t high = filled->filling_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (filled->fillings[middle].filled.start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0) {
        const lr_macro_fill *before = &filled->fillings[low - 1];
        if (offset < before->filled.end)
            return before->written;
        offset = offset - before->filled.end + before->written.end;
    }
    return (lr_span){ offset, offset + 1 };
}

lr_span lr_written_span(const lr_filled_text *filled, lr_span span)
{
    const uint32_t start = origin_of(filled, span.start).start;
    return (lr_span){ start, span.end > span.start ? origin_of(filled, span.end - 1).end : start };
}
