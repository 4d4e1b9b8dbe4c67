#include "runtime/data/row.h"

#include "runtime/base/vector.h"
#include "runtime/data/shape_delta.h"
#include "runtime/number/print.h"

enum {
    SPARE_CELLS = 8,
    FEW_CELLS = 16, /* so many are moved sooner one by one than by a call of the C library */
};

const lr_name *lr_column_name(lr_context *cx, lr_column *column)
{
    if (column->epoch != cx->shapes.epoch || !column->name) {
        column->name = lr_name_of(&cx->shapes, column->text);
        column->epoch = cx->shapes.epoch;
    }
    return column->name;
}

/* Finding cannot fail: without the memory to intern a name, it makes one for the occasion. */
static LR_NEVER_INLINE int32_t find(lr_context *cx, const lr_row *row, const lr_name *name,
                                    lr_text text)
{
    if (name)
        return lr_shape_find(&cx->shapes, row->shape, name);
    return lr_shape_search(
        &cx->shapes, row->shape,
        &(lr_name){ text, .folded_hash = lr_folded_hash(text, cx->shapes.seed) });
}

int32_t lr_row_find_uncached(lr_context *cx, const lr_row *row, lr_column *column)
{
    const int32_t slot = column->earlier_found_in == row->shape->id
                             ? column->earlier_slot
                             : find(cx, row, lr_column_name(cx, column), column->text);
    column->earlier_found_in = column->found_in;
    column->earlier_slot = column->slot;
    column->slot = slot;
    column->found_in = row->shape->id;
    column->was_sought = true;
    column->was_found |= column->slot != LR_MISSING;
    return column->slot;
}

int32_t lr_row_find_named(lr_context *cx, const lr_row *row, lr_text name)
{
    return find(cx, row, lr_name_of(&cx->shapes, name), name);
}

lr_status lr_row_grow(lr_context *cx, lr_row *row, size_t width)
{
    const size_t maximum = cx->limits.columns < INT32_MAX ? cx->limits.columns : INT32_MAX;
    if (width > maximum)
        return lr_reject_limit(cx, columns);
    const size_t capacity_wanted = width + lr_row_width(row) + SPARE_CELLS;
    const size_t capacity = capacity_wanted < maximum ? capacity_wanted : maximum;
    lr_value *cells = lr_arena_alloc(&cx->arena, capacity * sizeof *cells);
    if (!cells)
        return LR_NOMEM;
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++)
        lr_move(&cells[slot], &row->cells[slot]);
    row->cells = cells;
    row->capacity = (uint32_t)capacity;
    return LR_OK;
}

static inline lr_status append(lr_context *cx, lr_row *row, const lr_shape *longer, lr_value value)
{
    if (!longer)
        return LR_NOMEM;
    LR_TRY(lr_row_reserve(cx, row, longer->width));
    lr_move(&row->cells[longer->width - 1], &value);
    row->shape = longer;
    return LR_OK;
}

static const lr_shape *shape_with(lr_context *cx, const lr_row *row, const lr_name *name)
{
    return name ? lr_shape_with(&cx->shapes, row->shape, name) : NULL;
}

lr_status lr_row_add_uncached(lr_context *cx, lr_row *row, lr_column *column, lr_value value)
{
    if (column->added_to != row->shape->id) {
        column->added = shape_with(cx, row, lr_column_name(cx, column));
        column->added_to = column->added ? row->shape->id : 0;
    }
    return append(cx, row, column->added, value);
}

/* The name that was last appended to this shape alone, or NULL. */
static const lr_text *last_appended(const lr_shape *shape)
{
    const lr_shape *longer = shape->last_longer;
    return longer && longer->width == shape->width + 1 ? &longer->names[shape->width]->text : NULL;
}

lr_status lr_row_add_named(lr_context *cx, lr_row *row, lr_text name, lr_value value)
{
    const lr_text *guess = last_appended(row->shape);
    if (guess && lr_text_equal(*guess, name))
        return append(cx, row, row->shape->last_longer, value);
    return append(cx, row, shape_with(cx, row, lr_name_of(&cx->shapes, name)), value);
}

lr_status lr_row_set_named(lr_context *cx, lr_row *row, lr_text name, lr_value value)
{
    lr_column column = { .text = name };
    return lr_row_set(cx, row, &column, value);
}

const lr_name *lr_suffixed_name(lr_context *cx, lr_text base, lr_text suffix)
{
    lr_buffer name = lr_scratch(cx);
    lr_buffer_text(&name, base);
    lr_buffer_put(&name, '_');
    lr_buffer_text(&name, suffix);
    return name.failed ? NULL : lr_name_of(&cx->shapes, lr_buffer_view(&name));
}

lr_status lr_row_add_suffixed(lr_context *cx, lr_row *row, lr_text base, lr_text suffix,
                              lr_value value)
{
    const lr_text *guess = last_appended(row->shape);
    if (guess && guess->length > base.length && guess->data[base.length] == '_' &&
        lr_text_starts_with(*guess, base) &&
        lr_text_equal(lr_text_slice(*guess, base.length + 1, guess->length), suffix))
        return append(cx, row, row->shape->last_longer, value);
    return append(cx, row, shape_with(cx, row, lr_suffixed_name(cx, base, suffix)), value);
}

static lr_text digits_of(uint32_t number, char digits[LR_NUMBER_SIZE])
{
    return (lr_text){ digits, (size_t)(lr_print_long(digits, number) - digits) };
}

lr_status lr_row_add_numbered(lr_context *cx, lr_row *row, lr_text base, uint32_t number,
                              lr_value value)
{
    char digits[LR_NUMBER_SIZE];
    return lr_row_add_suffixed(cx, row, base, digits_of(number, digits), value);
}

lr_status lr_row_append_all(lr_context *cx, lr_row *row, const lr_shape *longer,
                            const lr_value *values)
{
    if (!longer)
        return LR_NOMEM;
    const uint32_t width = lr_row_width(row);
    LR_TRY(lr_row_reserve(cx, row, longer->width));
    lr_value *added = row->cells + width;
    for (uint32_t i = 0, count = longer->width - width; i < count; i++)
        lr_move(&added[i], &values[i]);
    row->shape = longer;
    return LR_OK;
}

/* For one shape, the shapes that result from appending `base_1` to `base_N`, by N. */
typedef struct series {
    const lr_shape **by_length;
    uint32_t count;
    uint32_t capacity;
} series;

static series *series_from(lr_context *cx, const lr_shape *shape, const lr_name *base)
{
    series *known = lr_shapes_cached(&cx->shapes, shape->id, &base->hash);
    if (!known && (known = LR_NEW(&cx->shapes.arena, series)))
        lr_shapes_cache(&cx->shapes, shape->id, &base->hash, known);
    return known;
}

static const lr_shape *with_numbered(lr_context *cx, const lr_shape *shape, lr_text base,
                                     uint32_t number)
{
    char digits[LR_NUMBER_SIZE];
    const lr_name *name = lr_suffixed_name(cx, base, digits_of(number, digits));
    return name ? lr_shape_with(&cx->shapes, shape, name) : NULL;
}

lr_status lr_series_shape_uncached(lr_context *cx, const lr_shape *shape, lr_column *base,
                                   uint32_t count)
{
    if ((uint64_t)shape->width + count > cx->limits.columns)
        return lr_reject_limit(cx, columns);
    const lr_name *name = lr_column_name(cx, base);
    series *known = name ? series_from(cx, shape, name) : NULL;
    if (!known)
        return LR_NOMEM;
    while (known->count <= count) {
        const lr_shape *longer =
            known->count == 0
                ? shape
                : with_numbered(cx, known->by_length[known->count - 1], base->text, known->count);
        LR_TRY(longer ? LR_APPEND(&cx->shapes.arena, known->by_length, known->count,
                                  known->capacity, longer)
                      : LR_NOMEM);
    }
    base->series = known->by_length[count];
    base->series_from = shape->id;
    return LR_OK;
}

lr_status lr_row_add_series(lr_context *cx, lr_row *row, lr_column *base, const lr_value *values,
                            uint32_t count)
{
    const lr_shape *longer = NULL;
    LR_TRY(lr_series_shape(cx, row->shape, base, count, &longer));
    return lr_row_append_all(cx, row, longer, values);
}

/* The cells may overlap if they move towards the front. */
static LR_ALWAYS_INLINE void move_cells(lr_value *to, const lr_value *from, uint32_t count)
{
    if (count > FEW_CELLS)
        memmove(to, from, count * sizeof *to);
    else
        for (uint32_t i = 0; i < count; i++)
            lr_move(&to[i], &from[i]);
}

void lr_row_close_gaps(const lr_context *cx, lr_row *row, const lr_shape *delta)
{
    const lr_shape_edit *edit = &delta->delta->edit;
    /* Moving up uses up room, and near the limit on columns a row can get little more at a time. */
    const bool may_move_up = lr_row_width(row) < cx->limits.columns - cx->limits.columns / 16;
    const uint32_t start = lr_close_gaps(row->cells, sizeof *row->cells, lr_row_width(row),
                                         edit->removed, edit->removed_count, may_move_up);
    *row = (lr_row){ delta, start > 0 ? row->cells + start : row->cells, row->capacity - start };
}

lr_status lr_row_flatten_shape(lr_context *cx, lr_row *row)
{
    const lr_shape *flat = lr_shape_flat(&cx->shapes, row->shape);
    if (!flat)
        return LR_NOMEM;
    row->shape = flat;
    return LR_OK;
}

lr_status lr_row_remove(lr_context *cx, lr_row *row, uint32_t slot)
{
    const lr_shape *shorter = lr_shape_without(&cx->shapes, row->shape, slot);
    if (!shorter)
        return LR_NOMEM;
    if (LR_UNLIKELY(shorter->delta))
        lr_row_close_gaps(cx, row, shorter);
    else
        move_cells(&row->cells[slot], &row->cells[slot + 1], shorter->width - slot);
    row->shape = shorter;
    return LR_OK;
}

lr_status lr_row_copy(lr_context *cx, const lr_row *row, lr_row *out)
{
    const uint32_t width = lr_row_width(row);
    lr_value *cells = lr_arena_alloc(&cx->arena, width * sizeof *cells);
    if (!cells)
        return LR_NOMEM;
    move_cells(cells, row->cells, width);
    *out = (lr_row){ row->shape, cells, width };
    return LR_OK;
}

lr_status lr_row_as_value(lr_context *cx, const lr_row *row, lr_value *out)
{
    for (uint32_t i = 0; i < lr_row_width(row); i++)
        LR_TRY(lr_value_resolve(cx, &row->cells[i]));
    *out = (lr_value){ .type = LR_RECORD, .record = row };
    return LR_OK;
}
