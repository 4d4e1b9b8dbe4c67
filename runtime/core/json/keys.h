/* The keys met in JSON objects, each remembering the column it becomes and the key that came after
 * it. Like records repeat their keys in order, so finding one is mostly a single comparison. */
#ifndef LR_CORE_JSON_KEYS_H
#define LR_CORE_JSON_KEYS_H

#include "runtime/core/context.h"

enum { LR_KEY_HEAD_BYTES = 32 };

typedef struct lr_key_guess {
    struct lr_json_key *latest; /* never NULL */
    struct lr_json_key *earlier;
} lr_key_guess;

/* Lives in the shape table, and so for one epoch. */
typedef struct lr_json_key {
    lr_key_guess next;
    const lr_name *column;        /* NULL for the root of an object whose keys get no prefix */
    uint64_t last_seen;           /* tells a key that an object repeats */
    size_t length;                /* of its spelling, quotes included */
    char head[LR_KEY_HEAD_BYTES]; /* the start of that, then zeros */
    const char *spelling;
    lr_key_guess first; /* of its own members */
} lr_json_key;

/* Stands for a whole object whose columns get that prefix, or none if it is NULL. */
lr_json_key *lr_json_root_key(lr_context *cx, const lr_name *prefix);

lr_json_key *lr_json_key_unguessed(lr_context *cx, const lr_json_key *parent, lr_key_guess *guess,
                                   lr_text spelling);

typedef uint64_t lr_key_words __attribute__((vector_size(16), aligned(1), may_alias));

/* `readable` counts the bytes that may be read from the spelling's start. */
static inline bool lr_json_key_is(const lr_json_key *key, lr_text spelling, size_t readable)
{
    static const uint64_t window[] = { UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, 0, 0, 0, 0 };
    if (LR_UNLIKELY(key->length != spelling.length))
        return false;
    if (LR_UNLIKELY(spelling.length > LR_KEY_HEAD_BYTES || readable < LR_KEY_HEAD_BYTES))
        return memcmp(key->spelling, spelling.data, spelling.length) == 0;
    const lr_key_words *mask =
        (const lr_key_words *)((const char *)window + LR_KEY_HEAD_BYTES - spelling.length);
    const lr_key_words *text = (const lr_key_words *)spelling.data;
    const lr_key_words *head = (const lr_key_words *)key->head;
    const lr_key_words differences =
        ((text[0] & mask[0]) ^ head[0]) | ((text[1] & mask[1]) ^ head[1]);
    return !(differences[0] | differences[1]);
}

/* The member of `parent` with that spelling, or NULL when memory runs out. */
static inline lr_json_key *lr_json_key_of(lr_context *cx, const lr_json_key *parent,
                                          lr_key_guess *guess, lr_text spelling, size_t readable)
{
    if (LR_LIKELY(lr_json_key_is(guess->latest, spelling, readable)))
        return guess->latest;
    if (lr_json_key_is(guess->earlier, spelling, readable)) {
        *guess = (lr_key_guess){ guess->earlier, guess->latest };
        return guess->latest;
    }
    return lr_json_key_unguessed(cx, parent, guess, spelling);
}

#endif
