/* Splitting and replacing at matches. */
#include "runtime/base/vector.h"
#include "runtime/text/regex/code.h"
#include "runtime/text/utf8.h"

enum {
    REPLACEMENT_BYTES_PER_STEP = 64,
    SHORT_TEXT_BYTES = 256, /* in a longer text, skipping from match to match may be quicker */
};

lr_status lr_array_append(lr_context *cx, lr_value *array, lr_value item)
{
    /* A value has no place for a capacity, so `ordinal` holds its logarithm, rounded down. */
    uint32_t capacity = array->ordinal > 0 ? UINT32_C(1) << array->ordinal : 0;
    LR_TRY(LR_APPEND(&cx->arena, array->items, array->length, capacity, item));
    array->ordinal = (uint16_t)(31 - __builtin_clz(capacity));
    return LR_OK;
}

/* Empty pieces wait in a count until another comes, since those at the end may be left out. */
static inline lr_status add_piece(lr_context *cx, lr_text piece, uint64_t max_pieces,
                                  size_t *waiting, lr_value *pieces)
{
    for (; *waiting > 0 && pieces->length < max_pieces; --*waiting)
        LR_TRY(lr_array_append(cx, pieces, lr_string(lr_text_slice(piece, 0, 0))));
    return pieces->length < max_pieces ? lr_array_append(cx, pieces, lr_string(piece)) : LR_OK;
}

static lr_status split(lr_context *cx, lr_search search, int32_t limit, uint64_t max_pieces,
                       lr_value *out)
{
    const lr_text text = search.text;
    lr_value pieces = lr_sequence(LR_ARRAY, NULL, 0);
    size_t start = 0;
    size_t waiting = 0;
    while (pieces.length < max_pieces &&
           (limit <= 0 || pieces.length + waiting + 1 < (uint32_t)limit)) {
        LR_TRY(lr_search_next(cx, &search));
        if (!search.found)
            break;
        if (search.start > start)
            LR_TRY(add_piece(cx, lr_text_slice(text, start, search.start), max_pieces, &waiting,
                             &pieces));
        else
            waiting += search.end > 0;
        start = search.end;
    }
    if (start < text.length || limit != 0 || pieces.length + waiting == 0)
        LR_TRY(
            add_piece(cx, lr_text_slice(text, start, text.length), max_pieces, &waiting, &pieces));
    /* Even an empty array has an address of its own, which is its identity. */
    if (!pieces.items && !(pieces.items = LR_NEW(&cx->arena, lr_value)))
        return LR_NOMEM;
    *out = pieces;
    return LR_OK;
}

lr_status lr_regex_split(lr_context *cx, const lr_regex *regex, lr_text text, int32_t limit,
                         lr_value *out)
{
    return split(cx, (lr_search){ .regex = regex, .text = text }, limit, UINT64_MAX, out);
}

lr_status lr_regex_first_pieces(lr_context *cx, const lr_regex *regex, lr_text text, uint64_t count,
                                lr_value *out)
{
    return split(cx, (lr_search){ .regex = regex, .text = text }, 0, count, out);
}

static lr_status refuse(lr_context *cx, lr_text replacement, const char *why)
{
    return lr_reject(cx, "the replacement `%.*s` %s", LR_SHOW(replacement), why);
}

/* The group that the text after a `$` names, or -1. */
static int64_t read_group(const lr_regex *regex, lr_text replacement, size_t *at)
{
    if (replacement.data[*at] == '{') {
        const size_t start = *at + 1;
        const size_t end = lr_text_find(replacement, LR_TEXT("}"), start);
        if (end == LR_NO_POSITION)
            return -1;
        *at = end + 1;
        return lr_regex_group_named(regex, lr_text_slice(replacement, start, end));
    }
    int64_t group = -1;
    for (; *at < replacement.length && lr_is_digit(replacement.data[*at]); ++*at) {
        const int64_t longer = (group < 0 ? 0 : group * 10) + (replacement.data[*at] - '0');
        if (longer > lr_regex_group_count(regex))
            break;
        group = longer;
    }
    return group;
}

/* With a search that has found nothing, groups are checked and left out. */
static lr_status expand(lr_context *cx, const lr_search *search, lr_text replacement,
                        lr_buffer *out)
{
    for (size_t at = 0; at < replacement.length;) {
        const char next = replacement.data[at++];
        if (next == '$') {
            const int64_t group =
                at < replacement.length ? read_group(search->regex, replacement, &at) : -1;
            if (group < 0)
                return refuse(cx, replacement,
                              "has a `$` that names no group; write `\\$` for the character");
            lr_text captured;
            if (search->found && lr_search_group(search, (uint32_t)group, &captured))
                lr_buffer_text(out, captured);
        } else if (next != '\\') {
            lr_buffer_put(out, next);
        } else if (at < replacement.length) {
            lr_buffer_put(out, replacement.data[at++]);
        } else {
            return refuse(cx, replacement, "ends in a backslash");
        }
    }
    return lr_buffer_status(out);
}

lr_status lr_replacement_check(lr_context *cx, const lr_regex *regex, lr_text replacement)
{
    lr_buffer unused = lr_scratch(cx);
    return expand(cx, &(lr_search){ .regex = regex }, replacement, &unused);
}

static lr_status replace_matches(lr_context *cx, const lr_regex *regex, lr_text text,
                                 lr_text replacement, lr_occurrences which, lr_text *out)
{
    lr_search search = { .regex = regex, .text = text };
    lr_buffer edited = lr_scratch(cx);
    size_t copied = 0;
    *out = text;
    for (uint64_t nth = 1; nth <= which.last; nth++) {
        LR_TRY(lr_search_next(cx, &search));
        if (!search.found && nth <= which.first)
            return LR_OK;
        if (!search.found)
            break;
        if (nth < which.first)
            continue;
        if (nth == which.last && copied == 0 && search.end == text.length &&
            replacement.length == 0) {
            *out = lr_text_slice(text, 0, search.start);
            return LR_OK;
        }
        if (nth == which.first)
            lr_buffer_reserve(&edited, text.length + replacement.length);
        lr_buffer_text(&edited, lr_text_slice(text, copied, search.start));
        LR_TRY(lr_spend(cx, replacement.length / REPLACEMENT_BYTES_PER_STEP));
        LR_TRY(expand(cx, &search, replacement, &edited));
        copied = search.end;
    }
    lr_buffer_text(&edited, lr_text_slice(text, copied, text.length));
    *out = lr_buffer_view(&edited);
    return edited.length > UINT32_MAX ? LR_NOMEM : lr_buffer_status(&edited);
}

lr_status lr_regex_replace(lr_context *cx, const lr_regex *regex, lr_text text, lr_text replacement,
                           lr_occurrences which, lr_text *out)
{
    const bool is_short_and_plain =
        text.length <= SHORT_TEXT_BYTES &&
        (replacement.length == 0 ||
         (replacement.length == 1 && replacement.data[0] != '$' && replacement.data[0] != '\\'));
    if (regex->scan && is_short_and_plain && which.first == 1 && which.last == UINT64_MAX) {
        char *edited = lr_arena_alloc(&cx->arena, text.length + 1);
        if (!edited)
            return LR_NOMEM;
        const char *end = lr_scan_replace_class(regex->scan, text, replacement, edited);
        lr_arena_shrink(&cx->arena, edited, end ? (size_t)(end - edited) : 0);
        if (end) {
            *out = (lr_text){ edited, (size_t)(end - edited) };
            return LR_OK;
        }
    }
    return replace_matches(cx, regex, text, replacement, which, out);
}
