/* From fitted rows to stored rows. No value is changed on the way, except that a time is rounded
 * down to a unit that --schema declares. */
#include "runtime/formats/parquet/writer.h"

#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/view.h"
#include "runtime/formats/parquet/parquet.h"
#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

/* A page's size is a signed number of 32 bits, and a row cannot span pages. */
enum { MAX_ROW_BYTES = 1 << 30 };

typedef struct encoding {
    lr_context *cx;
    lr_buffer *out;
    uint64_t item_leaves;
    enum {
        REFUSE_FINER_TIMES,
        ROUND_FINER_TIMES,
        ADOPT_FINER_TIMES, /* gives the column a finer unit; only before it is shared */
    } finer_times;
} encoding;

/* ---- Leaves ---- */

static inline void put_integer(encoding *self, const lr_parquet_column *column, int64_t number)
{
    if (column->width == sizeof number)
        lr_parquet_put_number(self->out, &number, sizeof number);
    else
        lr_parquet_put_number(self->out, &(int32_t){ (int32_t)number }, sizeof(int32_t));
}

static lr_status put_decimal(encoding *self, const lr_parquet_column *column, lr_value value)
{
    lr_text bytes;
    LR_TRY(lr_fit_digits(self->cx, column->type, &value));
    LR_TRY(lr_decimal_to_bytes(self->cx, value.decimal, &bytes));
    if (column->width == 0) {
        lr_parquet_put_bytes(self->out, bytes);
        return LR_OK;
    }
    uint8_t little_endian[sizeof(duckdb_hugeint)];
    memset(little_endian, lr_decimal_sign(value.decimal) < 0 ? UINT8_MAX : 0, sizeof little_endian);
    for (size_t i = 0; i < bytes.length && i < sizeof little_endian; i++)
        little_endian[i] = (uint8_t)bytes.data[bytes.length - 1 - i];
    lr_parquet_put_number(self->out, little_endian, column->width);
    return LR_OK;
}

static const char *unit_name(int32_t ticks)
{
    return ticks == LR_MILLIS_PER_SECOND   ? "milliseconds"
           : ticks == LR_MICROS_PER_SECOND ? "microseconds"
                                           : "nanoseconds";
}

static lr_status put_time(encoding *self, lr_parquet_column *column, lr_value value)
{
    lr_context *cx = self->cx;
    const int32_t ticks = column->element.ticks;
    int64_t count = 0;
    if (lr_temporal_nanos(value) % (uint32_t)(LR_NANOS_PER_SECOND / ticks) != 0) {
        if (self->finer_times == REFUSE_FINER_TIMES)
            return lr_reject(cx, "%s has more digits than the column's %s",
                             lr_value_describe(cx, value), unit_name(ticks));
        if (self->finer_times == ADOPT_FINER_TIMES && column->width == sizeof count)
            column->element.ticks = LR_NANOS_PER_SECOND;
    }
    if (!lr_temporal_to_epoch(value, ticks, &count))
        return lr_reject(cx, "%s is too far from 1970 for the column's %s",
                         lr_value_describe(cx, value), unit_name(ticks));
    put_integer(self, column, count);
    return LR_OK;
}

static lr_status put_text(encoding *self, const lr_parquet_column *column, lr_value value)
{
    lr_text text;
    if (column->element.logical == LR_PARQUET_JSON) {
        lr_buffer json = lr_scratch(self->cx);
        LR_TRY(lr_json_write_value(self->cx, value, &json));
        text = lr_buffer_view(&json);
    } else {
        LR_TRY(lr_view_text(self->cx, value, &text));
    }
    lr_parquet_put_bytes(self->out, text);
    return LR_OK;
}

static lr_status put_logical(encoding *self, lr_parquet_column *column, lr_value value)
{
    switch (column->element.logical) {
    case LR_PARQUET_DECIMAL:
        return put_decimal(self, column, value);
    case LR_PARQUET_DATE:
        if (value.integer != (int32_t)value.integer)
            return lr_reject(self->cx, "%s is too far from 1970 for Parquet",
                             lr_value_describe(self->cx, value));
        put_integer(self, column, value.integer);
        return LR_OK;
    case LR_PARQUET_TIME:
    case LR_PARQUET_TIMESTAMP:
        return put_time(self, column, value);
    default:
        return put_text(self, column, value);
    }
}

/* ---- Containers ---- */

static lr_status put_container(encoding *self, lr_parquet_column *column, lr_value value);

static LR_ALWAYS_INLINE lr_status put_value(encoding *self, lr_parquet_column *column,
                                            const lr_value *value)
{
    if (value->type == LR_NULL)
        lr_buffer_put(self->out, 0);
    else if ((value->type == LR_STRING && column->element.logical == LR_PARQUET_STRING) ||
             (value->type == LR_BYTES && column->storage == DUCKDB_BLOB))
        lr_parquet_put_bytes(self->out, lr_chars(*value));
    else if (column->child_count > 0)
        return put_container(self, column, *value);
    else if (column->element.logical != LR_PARQUET_PLAIN)
        return put_logical(self, column, *value);
    else if (column->storage == DUCKDB_BIGINT || column->storage == DUCKDB_INTEGER)
        put_integer(self, column, value->integer);
    else if (column->storage == DUCKDB_DOUBLE)
        lr_parquet_put_number(self->out, &value->real, sizeof value->real);
    else if (column->storage == DUCKDB_FLOAT)
        lr_parquet_put_number(self->out, &(float){ (float)value->real }, sizeof(float));
    else
        lr_parquet_put_number(self->out, &(bool){ value->integer != 0 }, sizeof(bool));
    return LR_OK;
}

static lr_status put_fields(encoding *self, const lr_parquet_column *column, const lr_value *cells)
{
    for (uint32_t i = 0; i < column->child_count; i++) {
        const lr_status status = put_value(self, &column->children[i], &cells[i]);
        if (LR_UNLIKELY(status != LR_OK))
            return lr_blame_field(self->cx, column->children[i].element.name, status);
    }
    return LR_OK;
}

static lr_status put_branch(encoding *self, const lr_parquet_column *column, lr_value value)
{
    const lr_schema *branch = lr_schema_for_value(column->type, value);
    const lr_value null = lr_null();
    lr_buffer_put(self->out, 1);
    for (uint32_t i = 0; i < column->child_count; i++) {
        lr_parquet_column *member = &column->children[i];
        LR_TRY(put_value(self, member, member->type == branch ? &value : &null));
    }
    return LR_OK;
}

static lr_status put_container(encoding *self, lr_parquet_column *column, lr_value value)
{
    if (column->type->kind == LR_SCHEMA_UNION)
        return put_branch(self, column, value);
    if (column->storage == DUCKDB_STRUCT) {
        lr_buffer_put(self->out, 1);
        return put_fields(self, column, value.record->cells);
    }
    const bool is_map = column->storage == DUCKDB_MAP;
    const uint32_t count = is_map ? value.map->count : value.length;
    self->item_leaves += (uint64_t)count * column->leaf_count;
    lr_parquet_put_count(self->out, count);
    for (size_t i = 0; i < count; i++) {
        if (!is_map) {
            LR_TRY(put_value(self, column->children, &value.items[i]));
            continue;
        }
        if (value.map->entries[2 * i].type == LR_NULL)
            return lr_reject(self->cx, "Parquet's maps cannot have a key that is null");
        lr_buffer_put(self->out, 1);
        LR_TRY(put_fields(self, column->children, &value.map->entries[2 * i]));
    }
    return LR_OK;
}

/* ---- Rows ---- */

/* Most rows do, and fitting would copy them. */
static bool fits_as_it_is(lr_context *cx, const lr_schema *columns, const lr_row *row)
{
    const lr_match *match = lr_match_columns(cx, columns, LR_MATCH_NEAREST, row->shape);
    if (!match || match->shape != row->shape)
        return false;
    for (uint32_t i = 0; i < columns->count; i++)
        if (!lr_is(row->cells[i], match->kept_types[i]))
            return false;
    return true;
}

static lr_status put_row(encoding *self, const lr_writer *writer, const lr_row *row)
{
    static const lr_value no_cells[] = { { LR_NULL } };
    const lr_parquet_layout *layout = writer->layout;
    lr_row fitted = *row;
    if (!writer->options.schema && !fits_as_it_is(self->cx, writer->columns, row))
        LR_TRY(lr_schema_fit(self->cx, writer->columns, LR_FIT_LOSSLESS, row, &fitted));
    lr_buffer *out = self->out;
    lr_parquet_row_header header = { 0 };
    lr_buffer_append(out, &header, sizeof header);
    const size_t start = out->length;
    LR_TRY(put_fields(self, &layout->root, writer->columns->count > 0 ? fitted.cells : no_cells));
    LR_TRY(lr_buffer_status(out));
    if (out->length - start > MAX_ROW_BYTES ||
        self->item_leaves > MAX_ROW_BYTES / sizeof(duckdb_string))
        return lr_reject(self->cx, "the row is too large for a page of Parquet");
    header =
        (lr_parquet_row_header){ (uint32_t)(out->length - start), (uint32_t)self->item_leaves };
    memcpy(out->data + start - sizeof header, &header, sizeof header);
    return LR_OK;
}

static lr_status encode(const lr_writer *writer, lr_context *cx, const lr_row *row, lr_buffer *out)
{
    encoding self = { cx, out };
    self.finer_times = writer->options.schema ? ROUND_FINER_TIMES : REFUSE_FINER_TIMES;
    return put_row(&self, writer, row);
}

/* A column has nanoseconds only if the held rows need them, because fewer programs read those and
 * they reach only from 1677 to 2262. */
static lr_status choose_units(lr_writer *writer)
{
    for (size_t i = 0; !writer->options.schema && i < writer->held_count; i++) {
        lr_row row;
        LR_TRY(lr_writer_held_row(writer, i, &row));
        lr_buffer unused = lr_scratch(writer->row_cx);
        encoding self = { writer->row_cx, &unused, .finer_times = ADOPT_FINER_TIMES };
        if (put_row(&self, writer, &row) == LR_NOMEM)
            return LR_NOMEM;
    }
    return LR_OK;
}

static lr_status begin(lr_writer *writer)
{
    lr_parquet_layout *layout = LR_NEW(&writer->cx->arena, lr_parquet_layout);
    if (!(writer->layout = layout))
        return LR_NOMEM;
    const lr_status status = lr_parquet_plan_columns(writer->cx, writer->columns, &layout->root);
    if (status == LR_REJECT)
        writer->row_cx->fault = writer->cx->fault;
    LR_TRY(status);
    LR_TRY(choose_units(writer));
    return lr_parquet_write_schema(&layout->root, &writer->cx->arena, &layout->file_schema);
}

const lr_writer_ops lr_parquet_ops = { .begin = begin, .encode = encode };
