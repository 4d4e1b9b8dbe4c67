#include "runtime/json/document.h"

#include "runtime/data/fan_out.h"
#include "runtime/simd/kernels.h"

enum {
    /* An index may need eight bytes for each byte of text, so a larger text is parsed without
     * one. */
    MAX_INDEXED_BYTES = 4 << 20,
    /* A number with no more than this and a two-digit exponent is far below the largest double. */
    MAX_SAFE_NUMBER_BYTES = 200,
};

lr_status lr_json_index(lr_context *cx, lr_text text, lr_value *out)
{
    *out = lr_null();
    if (text.length > MAX_INDEXED_BYTES)
        return LR_OK;
    lr_json_document *document =
        lr_arena_alloc(&cx->arena, sizeof *document + lr_json_index_size(text));
    if (!document)
        return LR_NOMEM;
    *document = (lr_json_document){ .text = text, .marks = (uint32_t *)(document + 1) };
    const uint32_t depth = cx->limits.depth < UINT32_MAX ? (uint32_t)cx->limits.depth : UINT32_MAX;
    size_t size = 0;
    if (cx->kernels->index_json(document, depth)) {
        size = sizeof *document + 2 * sizeof(uint32_t) * document->mark_count;
        *out = lr_lazy_container(document, 0);
    }
    lr_arena_shrink(&cx->arena, document, size);
    return LR_OK;
}

bool lr_json_document_takes_number(lr_json_document *document, lr_text number)
{
    const lr_json_number kind = lr_json_number_kind(number);
    if (kind == LR_JSON_REAL || lr_text_is(number, "-0"))
        document->scalar_flags = LR_MAY_RESPELL;
    if (kind != LR_JSON_REAL)
        return kind == LR_JSON_INTEGER;
    size_t last_digits = 0;
    while (lr_is_digit(number.data[number.length - 1 - last_digits]))
        last_digits++;
    const char before = number.data[number.length - 1 - last_digits];
    return number.length <= MAX_SAFE_NUMBER_BYTES &&
           (before == '.' || before == '-' || last_digits <= 2);
}

lr_text lr_lazy_text(lr_value container)
{
    const lr_json_document *document = container.document;
    return lr_text_slice(document->text, document->marks[container.length],
                         document->marks[document->partners[container.length]] + 1);
}

lr_status lr_json_unquote(lr_context *cx, lr_text *text)
{
    *text = lr_text_slice(*text, 1, text->length - 1);
    if (!memchr(text->data, '\\', text->length))
        return LR_OK;
    char *decoded = lr_arena_alloc(&cx->arena, text->length + LR_KERNEL_SLACK);
    if (!decoded)
        return LR_NOMEM;
    *text = (lr_text){ decoded, cx->kernels->unescape_json(*text, decoded) };
    lr_arena_shrink(&cx->arena, decoded, text->length);
    return LR_OK;
}

static lr_status decode(lr_context *cx, void *unused, lr_value *value)
{
    (void)unused;
    if (value->type == LR_LAZY_CONTAINER) {
        lr_json *tree = lr_arena_alloc(&cx->arena, sizeof *tree);
        LR_TRY(tree ? lr_lazy_unfold(cx, *value, tree) : LR_NOMEM);
        *value = lr_json_value(tree);
        return LR_OK;
    }
    lr_text text = lr_chars(*value);
    switch (text.data[0]) {
    case '"':
        LR_TRY(lr_json_unquote(cx, &text));
        *value = lr_string(text);
        return LR_OK;
    case 'n':
        *value = lr_json_value(&lr_json_null);
        return LR_OK;
    case 't':
    case 'f':
        *value = lr_boolean(value->chars[0] == 't');
        return LR_OK;
    default: {
        const lr_json number = lr_json_scalar(LR_JSON_NUMBER, text);
        return lr_json_unwrap(cx, &number, value);
    }
    }
}

lr_status lr_value_resolve_lazy(lr_context *cx, lr_value *value)
{
    return lr_share_work(cx, decode, NULL, value);
}

static lr_status lazy_elements(lr_context *cx, lr_value array, lr_value **cells, uint32_t *count)
{
    const lr_json_document *document = array.document;
    const uint32_t closer = document->partners[array.length];
    *count = 0;
    *cells = lr_arena_alloc(&cx->arena, (closer - array.length) * sizeof **cells);
    if (!*cells)
        return LR_NOMEM;
    if (!lr_lazy_is_empty(array))
        for (uint32_t at = array.length; at < closer;)
            (*cells)[(*count)++] = lr_lazy_next(document, &at, document->has_blanks);
    lr_arena_shrink(&cx->arena, *cells, *count * sizeof **cells);
    return LR_OK;
}

lr_status lr_json_elements(lr_context *cx, lr_value array, lr_value **cells, uint32_t *count)
{
    if (array.type == LR_LAZY_CONTAINER)
        return lazy_elements(cx, array, cells, count);
    *count = array.json->length;
    *cells = lr_arena_alloc(&cx->arena, *count * sizeof **cells);
    if (!*cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < *count; i++)
        LR_TRY(lr_json_unwrap(cx, &array.json->items[i], &(*cells)[i]));
    return LR_OK;
}

/* ---- Builds a tree from an index, which has nothing left to check ---- */

static uint32_t count_parts(lr_value container)
{
    if (lr_lazy_is_empty(container))
        return 0;
    const lr_json_document *document = container.document;
    uint32_t count = 1;
    for (uint32_t at = container.length + 1; at < document->partners[container.length]; at++) {
        const char mark = document->text.data[document->marks[at]];
        count += mark == ',';
        if (lr_json_is_opener(mark))
            at = document->partners[at];
    }
    return count;
}

static inline lr_status unfold_next(lr_context *cx, const lr_json_document *document, uint32_t *at,
                                    lr_json *out)
{
    const lr_value lazy = lr_lazy_next(document, at, document->has_blanks);
    if (lazy.type == LR_LAZY_CONTAINER)
        return lr_lazy_unfold(cx, lazy, out);
    const char first = lazy.chars[0];
    lr_text text = lr_chars(lazy);
    if (first == '"')
        LR_TRY(lr_json_unquote(cx, &text));
    *out = first == '"'   ? lr_json_scalar(LR_JSON_STRING, text)
           : first <= '9' ? lr_json_scalar(LR_JSON_NUMBER, text)
                          : (lr_json){ first == 'n'   ? LR_JSON_NULL
                                       : first == 't' ? LR_JSON_TRUE
                                                      : LR_JSON_FALSE };
    return LR_OK;
}

lr_status lr_lazy_unfold(lr_context *cx, lr_value container, lr_json *out)
{
    const uint32_t count = count_parts(container);
    uint32_t at = container.length;
    if (lr_lazy_is(container, '[')) {
        lr_json *items = lr_arena_alloc(&cx->arena, count * sizeof *items);
        if (!items)
            return LR_NOMEM;
        for (uint32_t i = 0; i < count; i++)
            LR_TRY(unfold_next(cx, container.document, &at, &items[i]));
        *out = lr_json_array(items, count);
        return LR_OK;
    }
    lr_json_member *members = lr_arena_alloc(&cx->arena, count * sizeof *members);
    if (!members)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        members[i].key =
            lr_chars(lr_lazy_next(container.document, &at, container.document->has_blanks));
        LR_TRY(lr_json_unquote(cx, &members[i].key));
        LR_TRY(unfold_next(cx, container.document, &at, &members[i].value));
    }
    return lr_json_object(cx, members, count, out);
}

lr_status lr_json_parse(lr_context *cx, lr_text text, lr_json_dialect dialect, const lr_json **out)
{
    lr_value document;
    LR_TRY(lr_json_index(cx, text, &document));
    if (document.type == LR_NULL)
        return lr_json_parse_unindexed(cx, text, dialect, out);
    LR_TRY(lr_value_resolve_lazy(cx, &document));
    *out = document.json;
    return LR_OK;
}
