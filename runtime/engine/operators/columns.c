#include "runtime/engine/operators/columns.h"

#include "runtime/engine/operators/key.h"

/* What a list finds in one shape. */
typedef struct selection {
    const lr_shape *shape; /* of the list's own names */
    int32_t slots[];
} selection;

static int32_t find_slot(lr_shapes *shapes, const lr_shape *shape, const lr_name *name)
{
    for (uint32_t i = 0; i < shape->width; i++)
        if (shape->names[i] == name)
            return (int32_t)i;
    return lr_shape_search(shapes, shape, name);
}

static __attribute__((noinline)) const selection *
make_selection(lr_context *cx, const lr_column_list *list, const lr_shape *shape)
{
    lr_shapes *shapes = &cx->shapes;
    const lr_name **names = LR_NEW_ARRAY(&cx->arena, const lr_name *, list->count);
    selection *made = lr_arena_alloc(&shapes->arena, sizeof *made + list->count * sizeof(int32_t));
    if (!names || !made)
        return NULL;
    for (uint32_t i = 0; i < list->count; i++) {
        names[i] = lr_name_of(shapes, list->items[i]);
        if (!names[i])
            return NULL;
        made->slots[i] = find_slot(shapes, shape, names[i]);
    }
    made->shape = lr_shape_extended(shapes, &shapes->empty, names, list->count);
    if (!made->shape)
        return NULL;
    lr_shapes_cache(shapes, shape->id, list, made);
    return made;
}

static inline const selection *selection_for(lr_context *cx, const lr_column_list *list,
                                             const lr_row *row)
{
    const selection *known = lr_shapes_cached(&cx->shapes, row->shape->id, list);
    return LR_LIKELY(known) ? known : make_selection(cx, list, row->shape);
}

const int32_t *lr_column_list_slots(lr_context *cx, const lr_column_list *list, const lr_row *row)
{
    const selection *found = selection_for(cx, list, row);
    return found ? found->slots : NULL;
}

lr_status lr_column_list_key(lr_context *cx, const lr_column_list *list, const lr_row *row,
                             lr_buffer *key)
{
    const int32_t *slots = lr_column_list_slots(cx, list, row);
    if (!slots)
        return LR_NOMEM;
    for (uint32_t i = 0; i < list->count; i++)
        LR_TRY(lr_key_add(cx, slots[i] == LR_MISSING ? lr_null() : row->cells[slots[i]], key));
    return LR_OK;
}

lr_status lr_column_list_select(lr_context *cx, const lr_column_list *list, const lr_row *row,
                                lr_row *out)
{
    const selection *found = selection_for(cx, list, row);
    lr_value *cells = lr_arena_alloc(&cx->arena, list->count * sizeof *cells);
    if (!found || !cells)
        return LR_NOMEM;
    const uint32_t count = list->count;
    for (uint32_t i = 0; i < count; i++) {
        static const lr_value missing = { LR_NULL };
        lr_move(&cells[i], found->slots[i] == LR_MISSING ? &missing : &row->cells[found->slots[i]]);
        LR_TRY(lr_value_resolve(cx, &cells[i]));
    }
    *out = (lr_row){ found->shape, cells, count };
    return LR_OK;
}
