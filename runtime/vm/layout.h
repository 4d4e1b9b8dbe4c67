/* Runs of directives that only rename and remove columns. What a run does to a shape is worked out
 * once, and from then on costs a row only the moves that close the gaps. */
#ifndef LR_VM_LAYOUT_H
#define LR_VM_LAYOUT_H

#include "runtime/vm/directive.h"

typedef struct lr_plan {
    const lr_shape *shape;
    uint32_t first_moved; /* the values before this slot stay where they are */
    uint32_t sources[];
} lr_plan;

static inline void lr_plan_apply(const lr_plan *plan, lr_row *row)
{
    lr_value *cells = row->cells;
    const uint32_t width = plan->shape->width;
    for (uint32_t slot = plan->first_moved; slot < width; slot++)
        lr_move(&cells[slot], &cells[plan->sources[slot]]);
    row->shape = plan->shape;
}

/* The shape's names, in the record's arena, for directives to work on. */
lr_status lr_layout_of(lr_context *cx, const lr_shape *shape, lr_layout *out);

/* The plan that leads to a layout. It lasts for the epoch. NULL when memory runs out. */
lr_plan *lr_plan_of(lr_context *cx, const lr_layout *layout);

#endif
