#include "runtime/data/pruner.h"

/* The addresses of these are owners in the shape table's cache. That of the whole is left to the
 * pruner's user. */
typedef struct lr_pruner_topics {
    bool never_dead;      /* the flag of the columns that a row already has */
    char flag_by_name;    /* of the first column with that name, in any case */
    char flag_by_removal; /* of the first column that the mention drops */
    char admitted_names;  /* of columns that a row already had */
    char admitted_shapes;
    char projections;
} lr_pruner_topics;

static lr_status renew(lr_context *cx, lr_pruner *pruner)
{
    if (pruner->cache_epoch == cx->shapes.cache_epoch)
        return LR_OK;
    lr_pruner_topics *topics = LR_NEW(&cx->shapes.arena, lr_pruner_topics);
    if (!topics)
        return LR_NOMEM;
    *pruner = (lr_pruner){ pruner->trace, cx->shapes.cache_epoch, topics };
    return LR_OK;
}

/* ---- Whole shapes ---- */

/* Columns that the same mention would drop are rivals. */
static lr_status keep_rivals(lr_fate *fates, uint32_t count, lr_hash_map *by_removal)
{
    for (lr_fate *fate = fates; fate < fates + count; fate++) {
        const lr_hash_key key = { (uintptr_t)fate->removal };
        lr_fate *rival = fate->removal ? lr_hash_map_get(by_removal, key) : NULL;
        if (rival)
            rival->is_dead = fate->is_dead = false;
        else if (fate->removal)
            LR_TRY(lr_hash_map_add(by_removal, key, fate));
    }
    return LR_OK;
}

static lr_status trace_all(lr_pruner *pruner, const lr_shape *shape, lr_fate *fates)
{
    for (uint32_t slot = 0; slot < shape->width; slot++)
        LR_TRY(pruner->trace(pruner, shape->names[slot], &fates[slot]));
    lr_hash_map by_removal = { 0 };
    const lr_status status = keep_rivals(fates, shape->width, &by_removal);
    lr_hash_map_release(&by_removal);
    return status;
}

static lr_status work_out(lr_context *cx, lr_pruner *pruner, const lr_shape *whole,
                          uint32_t appended_count, lr_projection **out)
{
    lr_shapes *shapes = &cx->shapes;
    lr_fate *fates = LR_NEW_ARRAY(&cx->arena, lr_fate, whole->width);
    const lr_name **names = LR_NEW_ARRAY(&cx->arena, const lr_name *, whole->width);
    lr_projection *projection = *out = lr_arena_array(
        &shapes->arena, 1, sizeof *projection + appended_count * sizeof *projection->sources);
    if (!fates || !names || !projection)
        return LR_NOMEM;
    LR_TRY(trace_all(pruner, whole, fates));
    const uint32_t first = whole->width - appended_count;
    uint32_t width = 0;
    for (uint32_t slot = 0; slot < whole->width; slot++) {
        if (slot >= first && fates[slot].is_dead)
            continue;
        names[width++] = whole->names[slot];
        if (slot >= first)
            projection->sources[projection->count++] = slot - first;
    }
    projection->shape = lr_shape_extended(shapes, &shapes->empty, names, width);
    return projection->shape ? LR_OK : LR_NOMEM;
}

lr_status lr_pruner_project_uncached(lr_context *cx, lr_pruner *pruner, const lr_shape *whole,
                                     uint32_t appended_count)
{
    LR_TRY(renew(cx, pruner));
    const void *topic = &pruner->topics->projections;
    lr_projection *projection = lr_shapes_cached(&cx->shapes, whole->id, topic);
    if (!projection && !whole->delta) {
        LR_TRY(work_out(cx, pruner, whole, appended_count, &projection));
        lr_shapes_cache(&cx->shapes, whole->id, topic, projection);
    }
    pruner->projected_shape = whole->id;
    pruner->appended_count = appended_count;
    /* The same shape may also be reached by appending more or fewer of its columns. */
    const bool fits =
        projection && projection->shape->width - projection->count == whole->width - appended_count;
    pruner->projection = fits && projection->count < appended_count ? projection : NULL;
    return LR_OK;
}

/* ---- Single names ---- */

/* Lets the first column with a subject have it, and makes rivals of that one and any later one. */
static lr_status claim(lr_context *cx, uint64_t subject, const char *topic, bool *is_dead)
{
    bool *rival_is_dead = lr_shapes_cached(&cx->shapes, subject, topic);
    if (!rival_is_dead) {
        lr_shapes_cache(&cx->shapes, subject, topic, is_dead);
        return lr_shapes_cached(&cx->shapes, subject, topic) ? LR_OK : LR_NOMEM;
    }
    const bool may_be_lost = *rival_is_dead;
    *rival_is_dead = *is_dead = false;
    return may_be_lost ? LR_AGAIN : LR_OK;
}

static lr_status admit(lr_context *cx, lr_pruner *pruner, const lr_name *name, bool may_be_dead,
                       bool *is_dead)
{
    lr_fate fate;
    LR_TRY(pruner->trace(pruner, name, &fate));
    *is_dead = may_be_dead && fate.is_dead;
    const lr_pruner_topics *topics = pruner->topics;
    const lr_status by_name = claim(cx, name->folded_hash, &topics->flag_by_name, is_dead);
    const lr_status by_removal =
        fate.removal ? claim(cx, (uintptr_t)fate.removal, &topics->flag_by_removal, is_dead)
                     : LR_OK;
    return by_name == LR_NOMEM || by_removal == LR_OK ? by_name : by_removal;
}

lr_status lr_pruner_admit_column(lr_context *cx, lr_pruner *pruner, const lr_name *name,
                                 bool *is_dead)
{
    const lr_status status = admit(cx, pruner, name, true, is_dead);
    *is_dead &= status == LR_OK;
    return status;
}

lr_status lr_pruner_admit_row_uncached(lr_context *cx, lr_pruner *pruner, const lr_shape *shape)
{
    LR_TRY(renew(cx, pruner));
    lr_pruner_topics *topics = pruner->topics;
    const bool is_known = lr_shapes_cached(&cx->shapes, shape->id, &topics->admitted_shapes);
    for (uint32_t slot = 0; !is_known && slot < shape->width; slot++) {
        const lr_name *name = shape->names[slot];
        if (lr_shapes_cached(&cx->shapes, (uintptr_t)name, &topics->admitted_names))
            continue;
        /* Nothing has been left out of this row yet, so a rival may be found freely. */
        if (admit(cx, pruner, name, false, &topics->never_dead) == LR_NOMEM)
            return LR_NOMEM;
        lr_shapes_cache(&cx->shapes, (uintptr_t)name, &topics->admitted_names, topics);
    }
    if (!is_known)
        lr_shapes_cache(&cx->shapes, shape->id, &topics->admitted_shapes, topics);
    pruner->admitted_shape = shape->id;
    return LR_OK;
}
