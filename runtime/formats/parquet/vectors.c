#include "runtime/formats/parquet/vectors.h"

#include <inttypes.h>

/* ---- Viewing ---- */

static bool has_storage(const lr_duckdb *api, duckdb_vector *handle, duckdb_type storage)
{
    duckdb_logical_type *type = api->duckdb_vector_get_column_type(handle);
    const bool is_same = api->duckdb_get_type_id(type) == storage;
    api->duckdb_destroy_logical_type(&type);
    return is_same;
}

static void find_arrays(const lr_duckdb *api, lr_parquet_vector *vector)
{
    vector->data = api->duckdb_vector_get_data(vector->handle);
    vector->validity = api->duckdb_vector_get_validity(vector->handle);
}

lr_status lr_parquet_view_vector(const lr_duckdb *api, duckdb_vector *handle,
                                 const lr_parquet_column *column, lr_arena *arena,
                                 lr_parquet_vector *out)
{
    *out = (lr_parquet_vector){ column, handle };
    if (!(out->children = LR_NEW_ARRAY(arena, lr_parquet_vector, column->child_count)))
        return LR_NOMEM;
    if (column->is_implied)
        return lr_parquet_view_vector(api, handle, column->children, arena, out->children);
    if (!handle || !has_storage(api, handle, column->storage))
        return LR_MISMATCH;
    find_arrays(api, out);
    if (lr_parquet_has_items(column)) {
        out->item_count = api->duckdb_list_vector_get_size(handle);
        return lr_parquet_view_vector(api, api->duckdb_list_vector_get_child(handle),
                                      column->children, arena, out->children);
    }
    for (uint32_t i = 0; i < column->child_count; i++)
        LR_TRY(lr_parquet_view_vector(api, api->duckdb_struct_vector_get_child(handle, i),
                                      &column->children[i], arena, &out->children[i]));
    return LR_OK;
}

/* ---- Reading ---- */

static bool read_list(const lr_parquet_vector *vector, uint64_t row, lr_buffer *out)
{
    const duckdb_list_entry list = ((const duckdb_list_entry *)vector->data)[row];
    if (list.length > 0 && (list.length > UINT32_MAX || list.offset > vector->item_count ||
                            list.length > vector->item_count - list.offset))
        return false;
    lr_parquet_put_count(out, (uint32_t)list.length);
    for (uint64_t i = 0; i < list.length; i++)
        if (!lr_parquet_read_row(vector->children, 1, list.offset + i, out))
            return false;
    return true;
}

bool lr_parquet_read_row(const lr_parquet_vector *vectors, uint32_t count, uint64_t row,
                         lr_buffer *out)
{
    for (const lr_parquet_vector *vector = vectors; vector < vectors + count; vector++) {
        const lr_parquet_column *column = vector->column;
        if (lr_duckdb_is_null(vector->validity, row)) {
            lr_buffer_put(out, 0);
        } else if (column->storage == DUCKDB_BLOB) {
            lr_parquet_put_bytes(out, lr_duckdb_text((const duckdb_string *)vector->data + row));
        } else if (column->width == sizeof(int64_t)) {
            lr_parquet_put_number(out, vector->data + row * sizeof(int64_t), sizeof(int64_t));
        } else if (column->width == sizeof(int32_t)) {
            lr_parquet_put_number(out, vector->data + row * sizeof(int32_t), sizeof(int32_t));
        } else if (column->width == sizeof(bool)) {
            lr_parquet_put_number(out, vector->data + row, sizeof(bool));
        } else if (column->storage == DUCKDB_STRUCT) {
            lr_buffer_put(out, 1);
            if (!lr_parquet_read_row(vector->children, column->child_count, row, out))
                return false;
        } else if (!read_list(vector, row, out)) {
            return false;
        }
    }
    return true;
}

/* ---- Filling ---- */

/* A vector without nulls has no bitmap, which spares DuckDB from looking at one. */
static void fill_null(const lr_duckdb *api, lr_parquet_vector *vector, uint64_t row)
{
    if (!vector->validity) {
        api->duckdb_vector_ensure_validity_writable(vector->handle);
        find_arrays(api, vector);
    }
    lr_duckdb_set_null(vector->validity, row);
    if (lr_parquet_has_items(vector->column))
        ((duckdb_list_entry *)vector->data)[row] = (duckdb_list_entry){ vector->item_count };
    else
        for (uint32_t i = 0; i < vector->column->child_count; i++)
            fill_null(api, &vector->children[i], row);
}

static const char *fill_parts(const lr_duckdb *api, lr_parquet_vector *vector, uint64_t row,
                              const char *at);

/* Gives the end of the value, or NULL when memory runs out. */
static LR_ALWAYS_INLINE const char *fill_value(const lr_duckdb *api, lr_parquet_vector *vector,
                                               uint64_t row, const char *at)
{
    const uint32_t width = vector->column->width;
    if (!*at++) {
        fill_null(api, vector, row);
        return at;
    }
    if (width == 0)
        return vector->column->child_count > 0
                   ? fill_parts(api, vector, row, at)
                   : lr_parquet_take_string(at, (duckdb_string *)vector->data + row);
    if (width == sizeof(int64_t))
        memcpy(vector->data + row * width, at, sizeof(int64_t));
    else if (width == sizeof(int32_t))
        memcpy(vector->data + row * width, at, sizeof(int32_t));
    else
        memcpy(vector->data + row * width, at, width);
    return at + width;
}

/* Making room for a list's items moves their arrays, and those of their fields. */
static void find_moved_arrays(const lr_duckdb *api, lr_parquet_vector *vector)
{
    find_arrays(api, vector);
    for (uint32_t i = 0; i < vector->column->child_count; i++)
        find_moved_arrays(api, &vector->children[i]);
}

static const char *fill_parts(const lr_duckdb *api, lr_parquet_vector *vector, uint64_t row,
                              const char *at)
{
    if (!lr_parquet_has_items(vector->column)) {
        for (uint32_t i = 0; at && i < vector->column->child_count; i++)
            at = fill_value(api, &vector->children[i], row, at);
        return at;
    }
    const duckdb_list_entry list = { vector->item_count, lr_parquet_take_count(&at) };
    ((duckdb_list_entry *)vector->data)[row] = list;
    vector->item_count += list.length;
    if (vector->item_count > vector->item_capacity) {
        /* DuckDB rounds up to a power of two itself. */
        vector->item_capacity = vector->item_capacity > 0 ? vector->item_capacity : 1;
        while (vector->item_capacity < vector->item_count)
            vector->item_capacity *= 2;
        if (api->duckdb_list_vector_reserve(vector->handle, vector->item_capacity) !=
            DUCKDB_SUCCESS)
            return NULL;
        find_moved_arrays(api, vector->children);
    }
    for (uint64_t i = 0; at && i < list.length; i++)
        at = fill_value(api, vector->children, list.offset + i, at);
    return at;
}

static void set_list_sizes(const lr_duckdb *api, const lr_parquet_vector *vector)
{
    if (lr_parquet_has_items(vector->column))
        (void)api->duckdb_list_vector_set_size(vector->handle, vector->item_count);
    for (uint32_t i = 0; i < vector->column->child_count; i++)
        set_list_sizes(api, &vector->children[i]);
}

lr_status lr_parquet_fill_vector(const lr_duckdb *api, lr_parquet_vector *vector, const char **rows,
                                 uint64_t row_count)
{
    for (uint64_t row = 0; row < row_count; row++)
        if (LR_UNLIKELY(!(rows[row] = fill_value(api, vector, row, rows[row]))))
            return LR_NOMEM;
    set_list_sizes(api, vector);
    return LR_OK;
}

/* ---- Types ---- */

/* `parts` has the type of each field of a struct, or of the key and the value of a map. */
static duckdb_logical_type *join_types(const lr_duckdb *api, duckdb_type storage,
                                       duckdb_logical_type **parts, uint32_t count, lr_arena *arena)
{
    if (storage == DUCKDB_LIST)
        return api->duckdb_create_list_type(parts[0]);
    if (storage == DUCKDB_MAP)
        return api->duckdb_create_map_type(parts[0], parts[1]);
    const char **names = LR_NEW_ARRAY(arena, const char *, count);
    for (uint32_t i = 0; names && i < count; i++)
        if (!(names[i] = lr_arena_printf(arena, "c%" PRIu32, i)))
            return NULL;
    return names ? api->duckdb_create_struct_type(parts, names, count) : NULL;
}

duckdb_logical_type *lr_parquet_vector_type(const lr_duckdb *api, const lr_parquet_column *column)
{
    if (column->storage == DUCKDB_DECIMAL)
        return api->duckdb_create_decimal_type(LR_NUMERIC_PRECISION, 0);
    if (column->child_count == 0)
        return api->duckdb_create_logical_type(column->storage);
    const lr_parquet_column *parent = column->storage == DUCKDB_MAP ? column->children : column;
    lr_arena arena = { 0 };
    duckdb_logical_type **parts = LR_NEW_ARRAY(&arena, duckdb_logical_type *, parent->child_count);
    uint32_t count = 0;
    while (parts && count < parent->child_count &&
           (parts[count] = lr_parquet_vector_type(api, &parent->children[count])))
        count++;
    duckdb_logical_type *type = count == parent->child_count
                                    ? join_types(api, column->storage, parts, count, &arena)
                                    : NULL;
    while (count > 0)
        api->duckdb_destroy_logical_type(&parts[--count]);
    lr_arena_release(&arena);
    return type;
}
