#include "runtime/core/json/keys.h"

#include "runtime/core/json/document.h"

/* No spelling is this long, so it is never the right guess, and never written to. */
static const lr_json_key no_key = { .length = SIZE_MAX };

static lr_json_key *new_key(lr_context *cx, const lr_name *column, lr_text spelling)
{
    lr_json_key *key = LR_NEW(&cx->shapes.arena, lr_json_key);
    const char *copy = lr_arena_copy(&cx->shapes.arena, spelling);
    if (!key || !copy)
        return NULL;
    const lr_key_guess none = { (lr_json_key *)&no_key, (lr_json_key *)&no_key };
    *key = (lr_json_key){
        .next = none, .first = none, .column = column, .length = spelling.length, .spelling = copy
    };
    memcpy(key->head, copy, key->length < sizeof key->head ? key->length : sizeof key->head);
    if (key->length < sizeof key->head)
        key->head[key->length] = ':';
    return key;
}

lr_json_key *lr_json_root_key(lr_context *cx, const lr_name *prefix)
{
    lr_json_key *root = lr_shapes_recall(&cx->shapes, (uintptr_t)prefix, &no_key);
    if (!root && (root = new_key(cx, prefix, LR_TEXT(""))))
        lr_shapes_remember(&cx->shapes, (uintptr_t)prefix, &no_key, root);
    return root;
}

static const lr_name *column_of(lr_context *cx, const lr_json_key *parent, const lr_name *key)
{
    if (!parent->column)
        return key;
    lr_buffer name = lr_scratch(cx);
    lr_buffer_text(&name, parent->column->text);
    lr_buffer_put(&name, '_');
    lr_buffer_text(&name, key->text);
    return name.failed ? NULL : lr_name_of(&cx->shapes, lr_buffer_view(&name));
}

lr_json_key *lr_json_key_unguessed(lr_context *cx, const lr_json_key *parent, lr_key_guess *guess,
                                   lr_text spelling)
{
    lr_text decoded = spelling;
    const lr_name *name =
        lr_json_unquote(cx, &decoded) == LR_OK ? lr_name_of(&cx->shapes, decoded) : NULL;
    if (!name)
        return NULL;
    lr_json_key *key = lr_shapes_recall(&cx->shapes, (uintptr_t)parent, name);
    if (!key) {
        const lr_name *column = column_of(cx, parent, name);
        key = column ? new_key(cx, column, spelling) : NULL;
        if (!key)
            return NULL;
        /* A key that was forgotten could be repeated unnoticed. */
        lr_shapes_remember(&cx->shapes, (uintptr_t)parent, name, key);
        if (!lr_shapes_recall(&cx->shapes, (uintptr_t)parent, name))
            return NULL;
    }
    *guess = (lr_key_guess){ key, guess->latest };
    return key;
}
