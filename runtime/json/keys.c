#include "runtime/json/keys.h"

#include "runtime/data/row.h"
#include "runtime/json/document.h"

enum { RECENT_KEYS = 1024 };

/* No spelling is this long, so it is never the right guess, and never written to. */
static const lr_json_key no_key = { .length = UINT32_MAX };

static lr_json_key *new_key(lr_context *cx, const lr_json_key *parent, const lr_name *column,
                            lr_text spelling)
{
    lr_json_key *key = LR_NEW(&cx->shapes.arena, lr_json_key);
    const char *copy = lr_arena_copy(&cx->shapes.arena, spelling);
    lr_json_key **recent =
        parent ? parent->recent : LR_NEW_ARRAY(&cx->shapes.arena, lr_json_key *, RECENT_KEYS);
    if (!key || !copy || !recent)
        return NULL;
    const lr_key_guess none = { (lr_json_key *)&no_key, (lr_json_key *)&no_key };
    *key = (lr_json_key){ .next = none,
                          .first = none,
                          .column = column,
                          .length = (uint32_t)spelling.length,
                          .spelling = copy,
                          .parent = parent,
                          .recent = recent,
                          .pruner = parent ? parent->pruner : NULL };
    memcpy(key->head, copy, key->length < sizeof key->head ? key->length : sizeof key->head);
    if (key->length < sizeof key->head)
        key->head[key->length] = ':';
    return key;
}

lr_status lr_json_find_root_uncached(lr_context *cx, lr_json_spreader *spreader, lr_column *prefix,
                                     lr_pruner *pruner)
{
    const lr_name *name = prefix ? lr_column_name(cx, prefix) : NULL;
    if (prefix && !name)
        return LR_NOMEM;
    const void *owner = pruner ? (const void *)pruner->topics : &no_key;
    lr_json_key *root = lr_shapes_cached(&cx->shapes, (uintptr_t)name, owner);
    if (!root) {
        if (!(root = new_key(cx, NULL, name, LR_TEXT(""))))
            return LR_NOMEM;
        root->pruner = pruner;
        lr_shapes_cache(&cx->shapes, (uintptr_t)name, owner, root);
    }
    *spreader = (lr_json_spreader){ spreader->pruner, root, pruner ? pruner->topics : NULL,
                                    cx->shapes.cache_epoch };
    return LR_OK;
}

static lr_status find_key(lr_context *cx, const lr_json_key *parent, lr_text spelling,
                          lr_json_key **out)
{
    lr_text decoded = spelling;
    LR_TRY(lr_json_unquote(cx, &decoded));
    const lr_name *name = lr_name_of(&cx->shapes, decoded);
    if (!name)
        return LR_NOMEM;
    if ((*out = lr_shapes_cached(&cx->shapes, (uintptr_t)parent, name)))
        return LR_OK;
    const lr_name *column =
        parent->column ? lr_suffixed_name(cx, parent->column->text, name->text) : name;
    lr_json_key *key = column ? new_key(cx, parent, column, spelling) : NULL;
    if (!key)
        return LR_NOMEM;
    const lr_status admitted =
        key->pruner ? lr_pruner_admit_column(cx, key->pruner, column, &key->is_dead) : LR_OK;
    if (admitted == LR_NOMEM)
        return admitted;
    /* A key that was forgotten could be repeated unnoticed. */
    lr_shapes_cache(&cx->shapes, (uintptr_t)parent, name, key);
    *out = lr_shapes_cached(&cx->shapes, (uintptr_t)parent, name);
    return *out ? admitted : LR_NOMEM;
}

/* Hashes only the length and the two ends. A collision merely replaces one recent key with
 * another. */
static size_t recent_place(const lr_json_key *parent, lr_text spelling)
{
    const char *end = spelling.data + spelling.length;
    const uint64_t ends = spelling.length >= sizeof(uint64_t)
                              ? lr_load64(spelling.data) ^ lr_load64(end - sizeof(uint64_t)) << 7
                              : (uint64_t)(uint8_t)spelling.data[1] << 8 | (uint8_t)end[-2];
    return lr_hash_mix(ends, (uintptr_t)parent + spelling.length) % RECENT_KEYS;
}

lr_status lr_json_key_unguessed(lr_context *cx, const lr_json_key *parent, lr_key_guess *guess,
                                lr_text spelling)
{
    lr_json_key **place = &parent->recent[recent_place(parent, spelling)];
    if (!*place || (*place)->parent != parent || !lr_json_key_is(*place, spelling))
        LR_TRY(find_key(cx, parent, spelling, place));
    *guess = (lr_key_guess){ *place, guess->latest };
    return LR_OK;
}
