/* Regular expressions in Java's dialect. Patterns and texts must be valid UTF-8. Matching spends
 * the step budget, so any call that matches may reject. */
#pragma once

#include "runtime/data/value.h"

typedef struct lr_regex lr_regex;

typedef enum lr_regex_flag {
    LR_REGEX_IGNORE_CASE = 1 << 0, /* of ASCII letters, as `(?i)` does */
} lr_regex_flag;

/* The result lasts as long as cx->arena, and threads may share it. A bad pattern rejects. */
lr_status lr_regex_compile(lr_context *cx, lr_text pattern, uint32_t flags, const lr_regex **out);

/* For a pattern that is only known at run time. The result lasts until the next such call. */
lr_status lr_regex_cached(lr_context *cx, lr_text pattern, const lr_regex **out);

/* Not counting group 0, the whole match. */
uint32_t lr_regex_group_count(const lr_regex *regex);

/* The number of a named group, or -1. */
int32_t lr_regex_group_named(const lr_regex *regex, lr_text name);

/* ---- Matching ---- */

/* Whether the whole text matches. */
lr_status lr_regex_matches(lr_context *cx, const lr_regex *regex, lr_text text, bool *out);

/* A walk through the matches in a text. Set the first two members; the rest start as zero. */
typedef struct lr_search {
    const lr_regex *regex;
    lr_text text;
    bool found;
    size_t start; /* of the match */
    size_t end;
    const size_t *groups; /* good until this thread next matches anything */
    size_t from;
    uint64_t work;
    struct lr_matcher *matcher;
} lr_search;

/* Moves to the next match and sets `found`. */
lr_status lr_search_next(lr_context *cx, lr_search *search);

/* False, and an empty text, if the group took no part in the match. */
static inline bool lr_search_group(const lr_search *search, uint32_t group, lr_text *out)
{
    const size_t start = group == 0 ? search->start : search->groups[2 * (size_t)group];
    const size_t end = group == 0 ? search->end : search->groups[2 * (size_t)group + 1];
    *out = start == SIZE_MAX ? LR_TEXT("") : lr_text_slice(search->text, start, end);
    return start != SIZE_MAX;
}

/* ---- Splitting ---- */

/* Adds to a sequence that began with no items and has only grown through this call. */
lr_status lr_array_append(lr_context *cx, lr_value *array, lr_value item);

/* Java's `split`, as an LR_ARRAY of strings. A positive limit is the most pieces; a limit of zero
 * drops empty pieces from the end. */
lr_status lr_regex_split(lr_context *cx, const lr_regex *regex, lr_text text, int32_t limit,
                         lr_value *out);

/* The first `count` of the pieces that a limit of 0 gives. The others are not looked for. */
lr_status lr_regex_first_pieces(lr_context *cx, const lr_regex *regex, lr_text text, uint64_t count,
                                lr_value *out);

/* ---- Replacing ---- */

/* In a replacement `$1` and `${name}` are groups, and a backslash quotes the next character. This
 * rejects one that is malformed or names a group that the pattern lacks. */
lr_status lr_replacement_check(lr_context *cx, const lr_regex *regex, lr_text replacement);

/* Which matches to replace, counting from 1. */
typedef struct lr_occurrences {
    uint64_t first;
    uint64_t last;
} lr_occurrences;

#define LR_FIRST_MATCH ((lr_occurrences){ 1, 1 })
#define LR_EVERY_MATCH ((lr_occurrences){ 1, UINT64_MAX })

/* Borrows the text if nothing is replaced. A bad replacement rejects when it is first needed. */
lr_status lr_regex_replace(lr_context *cx, const lr_regex *regex, lr_text text, lr_text replacement,
                           lr_occurrences which, lr_text *out);
