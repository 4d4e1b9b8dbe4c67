#include "runtime/vm/layout.h"

lr_status lr_layout_of(lr_context *cx, const lr_shape *shape, lr_layout *out)
{
    *out = (lr_layout){ lr_arena_alloc(&cx->arena, shape->width * sizeof(const lr_name *)),
                        lr_arena_alloc(&cx->arena, shape->width * sizeof(uint32_t)), shape->width };
    if (!out->names || !out->sources)
        return LR_NOMEM;
    for (uint32_t slot = 0; slot < shape->width; slot++) {
        out->names[slot] = shape->names[slot];
        out->sources[slot] = slot;
    }
    return LR_OK;
}

lr_reshape *lr_reshape_of(lr_context *cx, const lr_layout *layout)
{
    lr_reshape *reshape = lr_arena_alloc(
        &cx->shapes.arena, sizeof *reshape + layout->width * sizeof *reshape->sources);
    if (!reshape)
        return NULL;
    memcpy(reshape->sources, layout->sources, layout->width * sizeof *reshape->sources);
    reshape->first_moved = 0;
    while (reshape->first_moved < layout->width &&
           reshape->sources[reshape->first_moved] == reshape->first_moved)
        reshape->first_moved++;
    reshape->shape =
        lr_shape_extended(&cx->shapes, &cx->shapes.empty, layout->names, layout->width);
    return reshape->shape ? reshape : NULL;
}

lr_status lr_layout_find(lr_call *call, const lr_layout *layout, lr_column *column, int32_t *slot)
{
    const lr_name *name = lr_column_name(call->cx, column);
    if (!name)
        return LR_NOMEM;
    *slot = lr_names_find(layout->names, layout->width, name);
    column->was_sought = true;
    column->was_found |= *slot != LR_MISSING;
    return LR_OK;
}

lr_status lr_layout_rename(lr_call *call, lr_layout *layout, uint32_t slot, lr_column *column)
{
    layout->names[slot] = lr_column_name(call->cx, column);
    return layout->names[slot] ? LR_OK : LR_NOMEM;
}

void lr_layout_remove(lr_layout *layout, uint32_t slot)
{
    const size_t after = --layout->width - slot;
    memmove(&layout->names[slot], &layout->names[slot + 1], after * sizeof(const lr_name *));
    memmove(&layout->sources[slot], &layout->sources[slot + 1], after * sizeof(uint32_t));
}

lr_status lr_layout_rewrite(lr_call *call, lr_layout *layout,
                            lr_status (*rewrite)(lr_call *call, lr_text name, lr_text *out))
{
    lr_shapes *shapes = &call->cx->shapes;
    for (uint32_t slot = 0; slot < layout->width; slot++) {
        const uintptr_t old = (uintptr_t)layout->names[slot];
        const lr_name *name = lr_shapes_cached(shapes, old, call);
        if (!name) {
            lr_text text;
            LR_TRY(rewrite(call, layout->names[slot]->text, &text));
            name = lr_name_of(shapes, text);
            if (!name)
                return LR_NOMEM;
            lr_shapes_cache(shapes, old, call, (void *)name);
        }
        layout->names[slot] = name;
    }
    return LR_OK;
}
