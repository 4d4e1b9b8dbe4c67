/* The columns of a Parquet file as a tree, and the form in which rows travel to and from DuckDB.
 *
 * DuckDB only turns pages into stored values and back. What a value means, and what its column is
 * called, is for lariat's own code, so neither is limited to what DuckDB's types can say.
 *
 * A stored row is the value of each column in turn. A value is a byte that is 0 for null, or else a
 * byte that is 1 and then one of these, with numbers in the machine's own order:
 *
 *     a number or a boolean    its `width` bytes, as DuckDB holds them
 *     bytes or text            a 32-bit length, and the bytes
 *     a struct                 the value of each field
 *     a list or a map          a 32-bit count, and the items; those of a map are structs of two */
#pragma once

#include "runtime/data/schema/schema.h"
#include "runtime/formats/duckdb/library.h"
#include "runtime/formats/parquet/element.h"

/* The time that DuckDB takes to read a column doubles with each list or map that it is inside. */
enum { LR_PARQUET_MAX_LISTS = 16 };

typedef struct lr_parquet_column {
    lr_parquet_element element; /* as it is in the user's file */
    const lr_schema *type;      /* of the values that are not null */
    duckdb_type storage;
    uint32_t width;                     /* of a number or a boolean; else 0 */
    struct lr_parquet_column *children; /* a struct's fields, or the one item of a list or a map */
    uint32_t child_count;
    uint32_t leaf_count;
    /* These two are of a struct that is being read. */
    uint64_t serial; /* which no other has had in this process */
    bool is_implied; /* it is repeated and has one field, so DuckDB gives only that field */
} lr_parquet_column;

static inline bool lr_parquet_has_items(const lr_parquet_column *column)
{
    return column->storage == DUCKDB_LIST || column->storage == DUCKDB_MAP;
}

/* Makes the column a leaf that is stored as its element's physical type. */
static inline void lr_parquet_make_leaf(lr_parquet_column *column)
{
    static const struct {
        duckdb_type storage;
        uint32_t width;
    } forms[] = {
        [LR_PARQUET_BOOLEAN] = { DUCKDB_BOOLEAN, sizeof(bool) },
        [LR_PARQUET_INT32] = { DUCKDB_INTEGER, sizeof(int32_t) },
        [LR_PARQUET_INT64] = { DUCKDB_BIGINT, sizeof(int64_t) },
        [LR_PARQUET_INT96] = { DUCKDB_BLOB },
        [LR_PARQUET_FLOAT] = { DUCKDB_FLOAT, sizeof(float) },
        [LR_PARQUET_DOUBLE] = { DUCKDB_DOUBLE, sizeof(double) },
        [LR_PARQUET_BYTES] = { DUCKDB_BLOB },
        [LR_PARQUET_FIXED_BYTES] = { DUCKDB_BLOB },
    };
    column->storage = forms[column->element.physical].storage;
    column->width = forms[column->element.physical].width;
    column->leaf_count = 1;
}

/* Gives the column zeroed children. */
static inline lr_status lr_parquet_make_parent(lr_arena *arena, lr_parquet_column *column,
                                               duckdb_type storage, uint32_t child_count)
{
    column->storage = storage;
    column->child_count = child_count;
    column->children = LR_NEW_ARRAY(arena, lr_parquet_column, child_count);
    return column->children ? LR_OK : LR_NOMEM;
}

/* Each appends a stored value that is not null, or the start of one. */
static inline void lr_parquet_put_number(lr_buffer *out, const void *number, size_t width)
{
    char *room = lr_buffer_reserve(out, 1 + width);
    if (LR_UNLIKELY(!room))
        return;
    room[0] = 1;
    memcpy(room + 1, number, width);
    out->length += 1 + width;
}

static inline void lr_parquet_put_count(lr_buffer *out, uint32_t count)
{
    lr_parquet_put_number(out, &count, sizeof count);
}

static inline void lr_parquet_put_bytes(lr_buffer *out, lr_text bytes)
{
    lr_parquet_put_count(out, (uint32_t)bytes.length);
    lr_buffer_text(out, bytes);
}

/* Takes a length or a count. */
static inline uint32_t lr_parquet_take_count(const char **at)
{
    *at += sizeof(uint32_t);
    return lr_load32(*at - sizeof(uint32_t));
}
