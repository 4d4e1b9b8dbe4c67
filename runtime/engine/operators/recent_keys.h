/* Remembers what was last found for a short string or an integer, so that a search for a key that
 * comes again and again need not even build the key. A zeroed one is empty. */
#pragma once

#include "runtime/data/value.h"

enum { LR_RECENT_KEY_COUNT = 1024 };

typedef struct lr_recent_key {
    uint64_t words[2]; /* with the length, these tell the value from any other */
    uint64_t length;   /* of a string; UINT64_MAX for an integer */
    void *found;
} lr_recent_key;

typedef struct lr_recent_keys {
    lr_recent_key slots[LR_RECENT_KEY_COUNT];
} lr_recent_keys;

/* Where to keep what is found for the value. That holds NULL unless it was kept there lately. Gives
 * NULL for a value that cannot be remembered. */
static inline void **lr_recent_keys_place(lr_recent_keys *recent, lr_value value)
{
    lr_recent_key key = { .length = value.length };
    const size_t length = value.length;
    if (lr_is(value, LR_INTEGERS)) {
        key = (lr_recent_key){ { (uint64_t)value.integer }, UINT64_MAX };
    } else if (value.type != LR_STRING || length > sizeof key.words) {
        return NULL;
    } else if (length > sizeof(uint64_t)) {
        key.words[0] = lr_load64(value.chars);
        key.words[1] = lr_load64(value.chars + length - sizeof(uint64_t));
    } else {
        key.words[0] = lr_short_text_word(lr_chars(value));
    }
    const uint64_t hash = lr_hash_mix(key.words[0], key.words[1] + key.length);
    lr_recent_key *slot = &recent->slots[hash % LR_RECENT_KEY_COUNT];
    if (slot->words[0] != key.words[0] || slot->words[1] != key.words[1] ||
        slot->length != key.length)
        *slot = key;
    return &slot->found;
}
