/* A reshape stands for neighbouring steps that only rename and remove columns. The first time they
 * meet a shape, they are run on a layout, which is the names alone. The result is cached as the new
 * shape and the moves that close the gaps, and later rows of that shape cost only those moves. */
#pragma once

#include "runtime/vm/directive.h"

typedef struct lr_reshape {
    const lr_shape *shape;
    uint32_t first_moved; /* the values before this slot stay where they are */
    uint32_t sources[];
} lr_reshape;

static inline void lr_reshape_apply(const lr_reshape *reshape, lr_row *row)
{
    lr_value *cells = row->cells;
    const uint32_t width = reshape->shape->width;
    for (uint32_t slot = reshape->first_moved; slot < width; slot++)
        lr_move(&cells[slot], &cells[reshape->sources[slot]]);
    row->shape = reshape->shape;
}

/* The shape's names, in the record's arena, for directives to work on. */
lr_status lr_layout_of(lr_context *cx, const lr_shape *shape, lr_layout *out);

/* The reshape that leads to a layout. It lasts for the epoch. NULL when memory runs out. */
lr_reshape *lr_reshape_of(lr_context *cx, const lr_layout *layout);
