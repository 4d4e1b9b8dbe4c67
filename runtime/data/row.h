/* A row is a shape and a value for each of its names. Names may repeat. */
#pragma once

#include "runtime/data/value.h"

#include <assert.h>

typedef struct lr_row {
    const lr_shape *shape;
    lr_value *cells; /* may be lazy: read them through lr_row_read */
    uint32_t capacity;
} lr_row;

typedef struct lr_rows {
    lr_row *rows;
    uint32_t count;
} lr_rows;

/* A column that is looked up again and again, with what one thread has learnt about it. Only `text`
 * needs setting; the rest starts as zero. */
typedef struct lr_column {
    lr_text text;
    uint64_t found_in; /* a shape's id */
    int32_t slot;
    bool was_sought;
    bool was_found;
    uint64_t earlier_found_in; /* rows often have one of two shapes by turns */
    int32_t earlier_slot;
    uint64_t added_to; /* a shape's id */
    const lr_shape *added;
    uint64_t series_from; /* a shape's id */
    const lr_shape *series;
    uint64_t epoch;
    const lr_name *name;
} lr_column;

static inline lr_row lr_row_empty(lr_context *cx)
{
    return (lr_row){ .shape = &cx->shapes.empty };
}

static inline uint32_t lr_row_width(const lr_row *row)
{
    return row->shape->width;
}

/* The shape must be flat. Within a directive, that takes LR_READS_ALL or lr_row_flatten_shape. */
static inline lr_text lr_row_name(const lr_row *row, uint32_t slot)
{
    return row->shape->names[slot]->text;
}

/* NULL when memory runs out. */
const lr_name *lr_column_name(lr_context *cx, lr_column *column);

int32_t lr_row_find_uncached(lr_context *cx, const lr_row *row, lr_column *column);

/* The slot of the first column of that name, ignoring case, or LR_MISSING. */
static inline int32_t lr_row_find(lr_context *cx, const lr_row *row, lr_column *column)
{
    if (LR_LIKELY(column->found_in == row->shape->id))
        return column->slot;
    return lr_row_find_uncached(cx, row, column);
}

/* Turns a slice of JSON input into the value it stands for. */
lr_status lr_value_resolve_lazy(lr_context *cx, lr_value *value);

static inline lr_status lr_value_resolve(lr_context *cx, lr_value *value)
{
    return value->type >= LR_LAZY_SCALAR ? lr_value_resolve_lazy(cx, value) : LR_OK;
}

/* A cell may be moved or copied as it is, but is only looked into through these. */
static inline lr_status lr_row_read(lr_context *cx, const lr_row *row, uint32_t slot, lr_value *out)
{
    LR_TRY(lr_value_resolve(cx, &row->cells[slot]));
    lr_move(out, &row->cells[slot]);
    return LR_OK;
}

/* A missing column reads as null. */
static inline lr_status lr_row_get(lr_context *cx, const lr_row *row, lr_column *column,
                                   lr_value *out)
{
    const int32_t slot = lr_row_find(cx, row, column);
    if (slot != LR_MISSING)
        return lr_row_read(cx, row, (uint32_t)slot, out);
    *out = lr_null();
    return LR_OK;
}

lr_status lr_row_add_uncached(lr_context *cx, lr_row *row, lr_column *column, lr_value value);

/* `add` appends without looking, and so may repeat a name. `set` replaces the value of the column
 * that is found, or else adds. Both reject past the limit on columns. */
static inline lr_status lr_row_add(lr_context *cx, lr_row *row, lr_column *column, lr_value value)
{
    const uint32_t width = lr_row_width(row);
    if (LR_UNLIKELY(column->added_to != row->shape->id || width >= row->capacity))
        return lr_row_add_uncached(cx, row, column, value);
    lr_move(&row->cells[width], &value);
    row->shape = column->added;
    return LR_OK;
}

static inline lr_status lr_row_set(lr_context *cx, lr_row *row, lr_column *column, lr_value value)
{
    const int32_t slot = lr_row_find(cx, row, column);
    if (slot == LR_MISSING)
        return lr_row_add(cx, row, column, value);
    assert(row->cells); /* A row that has a column has cells. */
    lr_move(&row->cells[slot], &value);
    return LR_OK;
}

/* The same for a name that is only known at run time. It is copied. */
int32_t lr_row_find_named(lr_context *cx, const lr_row *row, lr_text name);
lr_status lr_row_add_named(lr_context *cx, lr_row *row, lr_text name, lr_value value);
lr_status lr_row_set_named(lr_context *cx, lr_row *row, lr_text name, lr_value value);

/* `base_suffix`, or NULL when memory runs out. */
const lr_name *lr_suffixed_name(lr_context *cx, lr_text base, lr_text suffix);

/* For the names that directives build: `base_suffix`, and `base_7`. */
lr_status lr_row_add_suffixed(lr_context *cx, lr_row *row, lr_text base, lr_text suffix,
                              lr_value value);
lr_status lr_row_add_numbered(lr_context *cx, lr_row *row, lr_text base, uint32_t number,
                              lr_value value);

/* Appends many columns at once, as `base_1`, `base_2` and so on. */
lr_status lr_row_add_series(lr_context *cx, lr_row *row, lr_column *base, const lr_value *values,
                            uint32_t count);

/* Appends the columns that lead to the longer shape, which is NULL if memory ran out. */
lr_status lr_row_append_all(lr_context *cx, lr_row *row, const lr_shape *longer,
                            const lr_value *values);

lr_status lr_series_shape_uncached(lr_context *cx, const lr_shape *shape, lr_column *base,
                                   uint32_t count);

/* The shape that lr_row_add_series leads to. */
static inline lr_status lr_series_shape(lr_context *cx, const lr_shape *shape, lr_column *base,
                                        uint32_t count, const lr_shape **out)
{
    if (LR_UNLIKELY(!base->series || base->series_from != shape->id ||
                    base->series->width - shape->width != count))
        LR_TRY(lr_series_shape_uncached(cx, shape, base, count));
    *out = base->series;
    return LR_OK;
}

lr_status lr_row_remove(lr_context *cx, lr_row *row, uint32_t slot);

/* Gives the row a delta of its shape that appends nothing, and removes the values to match. */
void lr_row_close_gaps(const lr_context *cx, lr_row *row, const lr_shape *delta);

/* Makes sure that the shape is not a delta, so that its names can be read. */
lr_status lr_row_flatten_shape(lr_context *cx, lr_row *row);

/* A row with cells of its own. */
lr_status lr_row_copy(lr_context *cx, const lr_row *row, lr_row *out);

lr_status lr_row_grow(lr_context *cx, lr_row *row, size_t width);

/* Room for that many cells in all, for a caller that fills them and then sets the shape. */
static inline lr_status lr_row_reserve(lr_context *cx, lr_row *row, size_t width)
{
    return width <= row->capacity ? LR_OK : lr_row_grow(cx, row, width);
}

/* The row as a nested record, whose lazy cells are resolved. The row must outlast the value. */
lr_status lr_row_as_value(lr_context *cx, const lr_row *row, lr_value *out);
