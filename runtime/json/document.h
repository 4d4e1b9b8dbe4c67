/* A document is JSON text that has been checked and indexed, but not decoded. The index lists the
 * marks, which are the brackets, colons and commas outside strings, and pairs each opening bracket
 * with its closing one. So a value is the text between two marks, and a container can be skipped in
 * one step. Lazy values point into a document, and are decoded only if something reads them. */
#pragma once

#include "runtime/json/token.h"
#include "runtime/json/tree.h"
#include "runtime/simd/kernels.h"

typedef struct lr_json_document {
    lr_text text;       /* from the first bracket to the last */
    uint32_t *marks;    /* the offset of each { } [ ] : , outside strings */
    uint32_t *partners; /* for a mark that opens, the mark that closes */
    uint32_t mark_count;
    bool has_blanks;      /* or may have */
    uint8_t scalar_flags; /* for its lazy scalars */
} lr_json_document;

/* The bytes that a document's `marks` must have room for while the text is being indexed. Half is
 * for the marks, and the other half, which is aligned for words, is the kernel's to work in. */
static inline size_t lr_json_index_size(lr_text text)
{
    return 2 * ((text.length | 1) + 1 + LR_KERNEL_SLACK) * sizeof(uint32_t);
}

/* Gives a lazy container, or null if the text is anything but a strict object or array of a usual
 * size. Parsing then decides, and can say why. The text must be valid UTF-8. */
lr_status lr_json_index(lr_context *cx, lr_text text, lr_value *out);

/* For the scanner: checks a number that is more than plain digits. */
bool lr_json_document_takes_number(lr_json_document *document, lr_text number);

/* Where the value after a mark starts, and where the one before a mark ends. */
static inline size_t lr_json_after(const char *text, size_t offset, bool has_blanks)
{
    do
        offset++;
    while (has_blanks && (uint8_t)text[offset] <= ' ' && LR_IS_JSON_BLANK(text[offset]));
    return offset;
}

static inline size_t lr_json_before(const char *text, size_t offset, bool has_blanks)
{
    while (has_blanks && (uint8_t)text[offset - 1] <= ' ' && LR_IS_JSON_BLANK(text[offset - 1]))
        offset--;
    return offset;
}

static inline lr_value lr_lazy_container(const lr_json_document *document, uint32_t opener)
{
    return (lr_value){ .type = LR_LAZY_CONTAINER, .length = opener, .document = document };
}

static inline bool lr_lazy_is(lr_value value, char opener)
{
    return value.type == LR_LAZY_CONTAINER &&
           value.document->text.data[value.document->marks[value.length]] == opener;
}

static inline bool lr_lazy_is_empty(lr_value container)
{
    const lr_json_document *document = container.document;
    const uint32_t *mark = &document->marks[container.length];
    return document->partners[container.length] == container.length + 1 &&
           lr_json_after(document->text.data, mark[0], document->has_blanks) == mark[1];
}

/* The value after mark `*at`, which moves on to the mark after the value. */
static LR_ALWAYS_INLINE lr_value lr_lazy_next(const lr_json_document *document, uint32_t *at,
                                              bool has_blanks)
{
    const char *text = document->text.data;
    const uint32_t start = lr_json_after(text, document->marks[*at], has_blanks);
    const uint32_t next = ++*at;
    if (start == document->marks[next]) {
        *at = document->partners[next] + 1;
        return lr_lazy_container(document, next);
    }
    return (lr_value){ .type = LR_LAZY_SCALAR,
                       .flags = document->scalar_flags,
                       .length = lr_json_before(text, document->marks[next], has_blanks) - start,
                       .chars = text + start };
}

/* Decodes a valid JSON string, quotes and all. It is borrowed if it has no escapes. */
lr_status lr_json_unquote(lr_context *cx, lr_text *text);

lr_status lr_lazy_unfold(lr_context *cx, lr_value container, lr_json *out);

/* A lazy container as it was written. */
lr_text lr_lazy_text(lr_value container);

/* The elements of a JSON array, lazy or not, as cells of a row would hold them. */
lr_status lr_json_elements(lr_context *cx, lr_value array, lr_value **cells, uint32_t *count);
