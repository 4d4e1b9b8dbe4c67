#include "runtime/formats/origin.h"

#include <stdlib.h>

lr_text lr_form_name(lr_form form)
{
    const char *name = LR_FORM_CHOICES;
    for (lr_form earlier = LR_FROM_LINES; earlier < form; earlier++)
        name += strcspn(name, "|") + 1;
    return (lr_text){ name, strcspn(name, "|") };
}

lr_form lr_form_named(lr_text name)
{
    for (lr_form form = LR_FROM_LINES; form <= LR_FROM_ERRORS; form++)
        if (lr_text_equal(name, lr_form_name(form)))
            return form;
    return LR_FROM_DEFAULT;
}

lr_origin *lr_origin_new(const char *name, lr_form form)
{
    const size_t name_size = strlen(name) + 1;
    lr_origin *origin = calloc(1, sizeof *origin + name_size);
    if (!origin)
        return NULL;
    atomic_init(&origin->references, 1);
    origin->name = memcpy(origin + 1, name, name_size);
    origin->form = form;
    return origin;
}

lr_origin *lr_origin_hold(lr_origin *origin)
{
    atomic_fetch_add(&origin->references, 1);
    return origin;
}

void lr_origin_drop(lr_origin *origin)
{
    if (!origin || atomic_fetch_sub(&origin->references, 1) > 1)
        return;
    lr_origin_forget(origin);
    lr_arena_release(&origin->arena);
    free(origin);
}

void lr_origin_forget(lr_origin *origin)
{
    if (origin->learnt)
        origin->forget(origin->learnt);
    origin->learnt = NULL;
}

lr_status lr_origin_keep(lr_origin *origin, lr_text text, lr_text *out)
{
    const char *copy = lr_arena_copy(&origin->arena, text);
    if (!copy)
        return LR_NOMEM;
    *out = (lr_text){ copy, text.length };
    return LR_OK;
}
