/* Builds a tree from an index, which has nothing left to check. */
#include "runtime/data/row.h"
#include "runtime/json/document.h"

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
