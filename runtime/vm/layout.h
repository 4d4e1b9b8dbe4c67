/* A reshape stands for neighbouring steps that only rename and remove columns. The first time they
 * meet a shape, they are run on a layout, which is the names alone. The result is cached as the new
 * shape and the moves that close the gaps, and later rows of that shape cost only those moves. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/data/shape_delta.h"
#include "runtime/vm/directive.h"

struct lr_layout {
    lr_context *cx;
    const lr_shape *base;
    lr_name_list *list; /* the shape table's own */

    /* The ids of the entries that were changed. They are only kept if the base is a delta. */
    LR_VECTOR(uint32_t) removed;
    LR_VECTOR(uint32_t) renamed;
};

typedef struct lr_reshape {
    const lr_shape *shape;
    uint32_t skipped;   /* the row starts this many cells later, which saves moving the rest */
    uint32_t moves;     /* the values before the last `moves` stay where they are */
    uint32_t sources[]; /* where those last values come from, counted from the new start */
} lr_reshape;

/* For a row whose shape is flat. */
static inline void lr_reshape_apply(const lr_reshape *reshape, lr_row *row)
{
    lr_value *cells = reshape->skipped > 0 ? row->cells + reshape->skipped : row->cells;
    const size_t moves = reshape->moves;
    const size_t first = reshape->shape->width - moves;
    for (size_t i = 0; i < moves; i++)
        lr_move(&cells[first + i], &cells[reshape->sources[i]]);
    *row = (lr_row){ reshape->shape, cells, row->capacity - reshape->skipped };
}

/* The shape's names, for directives to work on. A context has one layout at a time. */
lr_status lr_layout_of(lr_context *cx, const lr_shape *shape, lr_layout *out);

/* The reshape that leads to a layout. It lasts for the epoch. NULL when memory runs out. If the
 * base is a delta then so is the new shape, and its edit says which values move. */
lr_reshape *lr_reshape_of(lr_layout *layout);
