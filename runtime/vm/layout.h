/* Runs of directives that only rename and remove columns. What a run does to a shape is worked out
 * once, and from then on costs a row only the moves that close the gaps. */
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
