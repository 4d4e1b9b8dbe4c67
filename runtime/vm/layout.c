#include "runtime/vm/layout.h"

#include <stdlib.h>

lr_status lr_layout_of(lr_context *cx, const lr_shape *shape, lr_layout *out)
{
    /* The ids of a flat shape's entries must be their slots, so its list starts afresh. */
    if (!shape->delta)
        cx->shapes.listed = NULL;
    *out = (lr_layout){ cx, shape, lr_shape_list(&cx->shapes, shape) };
    cx->shapes.listed = NULL;
    return out->list ? LR_OK : LR_NOMEM;
}

static int compare_ids(const void *first, const void *second)
{
    const uint32_t a = *(const uint32_t *)first;
    const uint32_t b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static const lr_shape *delta_of(lr_layout *layout)
{
    const lr_name_list *list = layout->list;
    lr_renaming *renamed = LR_NEW_ARRAY(&layout->cx->arena, lr_renaming, layout->renamed.count);
    if (!renamed)
        return NULL;
    uint32_t *removed = layout->removed.items;
    lr_shape_edit edit = { removed, renamed, .removed_count = layout->removed.count };
    if (edit.removed_count > 0)
        qsort(removed, edit.removed_count, sizeof *removed, compare_ids);
    /* An entry's old slot counts the entries before it, both those that stay and those that go. */
    for (uint32_t i = 0; i < edit.removed_count; i++)
        removed[i] = lr_name_list_rank(list, removed[i]) + i;
    for (uint32_t i = 0; i < layout->renamed.count; i++) {
        const uint32_t slot = lr_name_list_rank(list, layout->renamed.items[i]);
        if (slot < list->width)
            renamed[edit.renamed_count++] = (lr_renaming){ slot, list->names[slot] };
    }
    return layout->cx->shapes.listed = lr_shape_edited(&layout->cx->shapes, layout->base, edit);
}

lr_reshape *lr_reshape_of(lr_layout *layout)
{
    lr_shapes *shapes = &layout->cx->shapes;
    const lr_name_list *list = layout->list;
    uint32_t first_moved = layout->base->delta ? list->width : 0;
    const uint32_t skipped = first_moved < list->width ? list->ids[0] : 0;
    while (first_moved < list->width && list->ids[first_moved] == skipped + first_moved)
        first_moved++;
    const uint32_t moves = list->width - first_moved;
    lr_reshape *reshape =
        lr_arena_alloc(&shapes->arena, sizeof *reshape + moves * sizeof *reshape->sources);
    if (!reshape)
        return NULL;
    reshape->skipped = skipped;
    reshape->moves = moves;
    for (uint32_t i = 0; i < moves; i++)
        reshape->sources[i] = list->ids[first_moved + i] - skipped;
    reshape->shape = layout->base->delta
                         ? delta_of(layout)
                         : lr_shape_extended(shapes, &shapes->empty, list->names, list->width);
    return reshape->shape ? reshape : NULL;
}

/* ---- What directives call ---- */

uint32_t lr_layout_width(const lr_layout *layout)
{
    return layout->list->width;
}

static lr_status rename_slot(lr_layout *layout, uint32_t slot, const lr_name *name)
{
    if (!name)
        return LR_NOMEM;
    if (name == layout->list->names[slot])
        return LR_OK;
    lr_name_list_rename(layout->list, slot, name);
    return layout->base->delta
               ? LR_PUSH(&layout->cx->arena, layout->renamed, layout->list->ids[slot])
               : LR_OK;
}

static lr_status remove_slots(lr_layout *layout, const uint32_t *slots, uint32_t count)
{
    for (uint32_t i = 0; layout->base->delta && i < count; i++)
        LR_TRY(LR_PUSH(&layout->cx->arena, layout->removed, layout->list->ids[slots[i]]));
    lr_name_list_remove(layout->list, slots, count);
    return LR_OK;
}

lr_status lr_layout_find(const lr_layout *layout, lr_column *column, int32_t *slot)
{
    const lr_name *name = lr_column_name(layout->cx, column);
    if (!name)
        return LR_NOMEM;
    *slot = lr_name_list_find(layout->list, name);
    column->was_sought = true;
    column->was_found |= *slot != LR_MISSING;
    return LR_OK;
}

lr_status lr_layout_rename(lr_layout *layout, uint32_t slot, lr_column *column)
{
    return rename_slot(layout, slot, lr_column_name(layout->cx, column));
}

lr_status lr_layout_remove(lr_layout *layout, uint32_t slot)
{
    return remove_slots(layout, &slot, 1);
}

static lr_status keep_listed(lr_layout *layout, const lr_arg *columns, lr_hash_map *by_name)
{
    for (lr_column *each = columns->column; each < columns->column + columns->count; each++) {
        const lr_name *name = lr_column_name(layout->cx, each);
        LR_TRY(name ? lr_hash_map_add(by_name, (lr_hash_key){ (uintptr_t)name }, each) : LR_NOMEM);
        each->was_sought = true;
    }
    const lr_name_list *list = layout->list;
    LR_VECTOR(uint32_t) unlisted = { 0 };
    for (uint32_t slot = 0; slot < list->width; slot++) {
        const lr_hash_key key = { (uintptr_t)list->names[slot] };
        size_t probes = 0;
        lr_column *listed = lr_hash_map_next(by_name, key, &probes);
        if (!listed)
            LR_TRY(LR_PUSH(&layout->cx->arena, unlisted, slot));
        for (; listed; listed = lr_hash_map_next(by_name, key, &probes))
            listed->was_found = true;
    }
    return remove_slots(layout, unlisted.items, unlisted.count);
}

lr_status lr_layout_keep(lr_layout *layout, const lr_arg *columns)
{
    lr_hash_map by_name = { 0 };
    const lr_status status = keep_listed(layout, columns, &by_name);
    lr_hash_map_release(&by_name);
    return status;
}

/* What `rewrite` allocates is freed at once, since many steps may each rewrite many names. */
static lr_status rewrite_name(lr_call *call, lr_name_rewriter *rewrite, lr_arena *scratch,
                              const lr_name **name)
{
    lr_context *cx = call->cx;
    lr_text text;
    lr_arena_swap(&cx->arena, scratch);
    const lr_status status = rewrite(call, (*name)->text, &text);
    if (status == LR_OK && !lr_text_equal(text, (*name)->text))
        *name = lr_name_of(&cx->shapes, text);
    lr_arena_swap(&cx->arena, scratch);
    cx->arena.over_limit |= scratch->over_limit;
    lr_arena_reset(scratch);
    return *name ? status : LR_NOMEM;
}

lr_status lr_layout_rewrite(lr_call *call, lr_layout *layout, lr_name_rewriter *rewrite)
{
    lr_shapes *shapes = &call->cx->shapes;
    lr_arena scratch = { .limit = call->cx->arena.limit };
    lr_status status = LR_OK;
    for (uint32_t slot = 0; status == LR_OK && slot < layout->list->width; slot++) {
        const lr_name *old = layout->list->names[slot];
        const lr_name *name = lr_shapes_cached(shapes, (uintptr_t)old, call);
        if (!name) {
            name = old;
            status = rewrite_name(call, rewrite, &scratch, &name);
            /* An entry for every name of a wide row, at every step, would grow by the square. */
            if (status == LR_OK && (name != old || layout->list->width <= LR_WIDE))
                lr_shapes_cache(shapes, (uintptr_t)old, call, (void *)name);
        }
        if (status == LR_OK)
            status = rename_slot(layout, slot, name);
    }
    lr_arena_release(&scratch);
    return status;
}
