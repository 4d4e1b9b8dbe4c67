/* Making a Parquet file from stored rows.
 *
 * Rows gather until they fill a row group. DuckDB's COPY then writes them to the scratch file, a
 * few dozen columns at a time, from a table function that fills its vectors straight from the rows.
 * The pages of each such file are passed on, and its column chunks are noted for the real footer,
 * which comes at the finish.
 *
 * One COPY for the whole output would need a thread to wait for rows in, could not bound a row
 * group by its bytes or its width, and would change names that differ only in case. */
#include "runtime/formats/parquet/parquet.h"

#include "runtime/base/files.h"
#include "runtime/formats/parquet/dictionary.h"
#include "runtime/formats/parquet/scratch.h"
#include "runtime/formats/parquet/vectors.h"
#include "runtime/formats/parquet/writer.h"

#include <inttypes.h>
#include <stdlib.h>

/* A row group ends at whichever comes first: DuckDB's own number of rows, or the weight, which is
 * the bytes of the rows and of the vectors that one COPY makes of them. */
enum { GROUP_ROWS = 122880, GROUP_WEIGHT = 32 << 20 };

/* DuckDB takes some hundreds of kilobytes for each leaf, however few the rows. */
enum { COPY_LEAVES = 64 };

#define TABLE_FUNCTION "lariat_rows"
#define OUT_OF_MEMORY "Out of Memory" /* as DuckDB says it */

typedef struct parquet_transcoder {
    lr_transcoder base;
    const lr_writer *writer;
    const char *codec; /* as DuckDB names it */
    lr_parquet_scratch scratch;

    /* The file so far. */
    int64_t file_size;
    lr_parquet_row_groups row_groups;

    /* The row group that is gathering. */
    lr_buffer rows;
    uint64_t row_count;
    uint64_t weight;

    /* The COPY that is running. */
    const char **cursors; /* for each row, its first value that has not been written */
    const lr_parquet_column *columns;
    uint32_t column_count;
    lr_arena dictionary_arena;
    lr_parquet_dictionary *dictionaries; /* for each of those columns */
    uint64_t rows_given;
    lr_arena chunk_arena;
    lr_buffer footer_bytes;
} parquet_transcoder;

static const lr_parquet_layout *layout_of(const parquet_transcoder *self)
{
    return self->writer->layout;
}

/* ---- The table function ---- */

/* DuckDB gives a callback no other way to reach the library's functions. */
static const lr_duckdb *loaded_api(void)
{
    lr_fault unused;
    return lr_duckdb_load(&unused);
}

static void describe_columns(duckdb_bind_info *info)
{
    const lr_duckdb *api = loaded_api();
    const parquet_transcoder *self = api->duckdb_bind_get_extra_info(info);
    for (uint32_t i = 0; i < self->column_count; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "c%" PRIu32, i);
        duckdb_logical_type *type = self->dictionaries[i].is_used
                                        ? lr_parquet_enum_type(api, &self->dictionaries[i])
                                        : lr_parquet_vector_type(api, &self->columns[i]);
        if (type)
            api->duckdb_bind_add_result_column(info, name, type);
        else
            api->duckdb_bind_set_error(info, OUT_OF_MEMORY);
        api->duckdb_destroy_logical_type(&type);
    }
}

/* DuckDB requires this callback. */
static void start_scan(duckdb_init_info *info)
{
    (void)info;
}

static lr_status fill_column(parquet_transcoder *self, uint32_t index, duckdb_vector *handle,
                             uint64_t row_count)
{
    const lr_duckdb *api = self->scratch.api;
    const char **rows = self->cursors + self->rows_given;
    if (self->dictionaries[index].is_used) {
        lr_parquet_fill_enum(api, &self->dictionaries[index], self->rows_given, handle, rows,
                             row_count);
        return LR_OK;
    }
    lr_parquet_vector vector;
    LR_TRY(lr_parquet_view_vector(api, handle, &self->columns[index], &self->chunk_arena, &vector));
    return lr_parquet_fill_vector(api, &vector, rows, row_count);
}

static void fill_chunk(duckdb_function_info *info, duckdb_chunk *chunk)
{
    const lr_duckdb *api = loaded_api();
    parquet_transcoder *self = api->duckdb_function_get_extra_info(info);
    const uint64_t left = self->row_count - self->rows_given;
    const uint64_t count = left < api->duckdb_vector_size() ? left : api->duckdb_vector_size();
    lr_arena_reset(&self->chunk_arena);
    lr_status status = LR_OK;
    for (uint32_t i = 0; status == LR_OK && i < self->column_count; i++)
        status = fill_column(self, i, api->duckdb_data_chunk_get_vector(chunk, i), count);
    self->rows_given += count;
    if (status == LR_OK)
        api->duckdb_data_chunk_set_size(chunk, count);
    else
        api->duckdb_function_set_error(info, OUT_OF_MEMORY);
}

static lr_status register_table_function(parquet_transcoder *self, lr_fault *fault)
{
    const lr_duckdb *api = self->scratch.api;
    duckdb_table_function *function = api->duckdb_create_table_function();
    api->duckdb_table_function_set_name(function, TABLE_FUNCTION);
    api->duckdb_table_function_set_extra_info(function, self, NULL);
    api->duckdb_table_function_set_bind(function, describe_columns);
    api->duckdb_table_function_set_init(function, start_scan);
    api->duckdb_table_function_set_function(function, fill_chunk);
    const duckdb_state state =
        api->duckdb_register_table_function(self->scratch.connection, function);
    api->duckdb_destroy_table_function(&function);
    return state == DUCKDB_SUCCESS ? LR_OK
                                   : lr_fail(fault, LR_IO, "DuckDB refused a table function");
}

/* ---- Row groups ---- */

/* Whether DuckDB should look for repeated values. For a column of strings that has been done. */
static bool has_undecided_column(const parquet_transcoder *self)
{
    for (uint32_t i = 0; i < self->column_count; i++)
        if (self->columns[i].storage != DUCKDB_VARCHAR)
            return true;
    return false;
}

static lr_status copy_columns(parquet_transcoder *self, lr_fault *fault)
{
    lr_arena_reset(&self->dictionary_arena);
    LR_TRY(lr_parquet_find_dictionaries(self->columns, self->column_count, self->cursors,
                                        self->row_count, &self->dictionary_arena,
                                        &self->dictionaries));
    char sql[256];
    (void)snprintf(sql, sizeof sql,
                   "COPY (FROM " TABLE_FUNCTION "()) TO '%s' (FORMAT parquet, COMPRESSION %s, "
                   "ROW_GROUP_SIZE %" PRIu64 ", DICTIONARY_SIZE_LIMIT %" PRIu32
                   ", WRITE_BLOOM_FILTER false, USE_TMP_FILE false)",
                   self->scratch.path, self->codec, self->row_count,
                   has_undecided_column(self) ? lr_parquet_max_entries(self->row_count) : 0);
    self->rows_given = 0;
    const lr_status status = lr_duckdb_run(self->scratch.api, self->scratch.connection, sql, fault);
    if (status != LR_IO)
        return status;
    return lr_duckdb_is_out_of_memory(fault->message)
               ? LR_NOMEM
               : lr_fail(fault, LR_IO, "DuckDB could not write Parquet: %s", fault->message);
}

/* Passes on the pages in the scratch file, whose columns have that many leaves. */
static lr_status take_pages(parquet_transcoder *self, uint32_t leaf_count, lr_buffer *out,
                            lr_fault *fault)
{
    lr_parquet_footer footer;
    lr_parquet_row_group group;
    LR_TRY(lr_parquet_read_footer(self->scratch.descriptor, UINT64_MAX, &self->footer_bytes,
                                  &footer, fault));
    if (!lr_parquet_next_row_group(&footer, &group) || group.chunks.count != leaf_count ||
        (uint64_t)group.row_count != self->row_count)
        return lr_fail(fault, LR_IO, "DuckDB did not write the row group that it was given");
    while (group.chunks.count > 0) {
        lr_parquet_chunk chunk;
        LR_TRY(lr_parquet_next_chunk(&footer, &group, &chunk, fault));
        char *room = lr_buffer_reserve(out, (size_t)chunk.size);
        if (!room)
            return LR_NOMEM;
        if (!lr_read_at(self->scratch.descriptor, (uint64_t)chunk.start, room, (size_t)chunk.size))
            return lr_parquet_scratch_fail(false, fault);
        out->length += (size_t)chunk.size;
        lr_parquet_placement placement =
            layout_of(self)->file_schema.leaves[self->row_groups.open.chunk_count];
        placement.shift = self->file_size - chunk.start;
        lr_parquet_add_chunk(&self->row_groups, &chunk, &placement);
        self->file_size += chunk.size;
    }
    return lr_parquet_scratch_renew(&self->scratch, false, fault);
}

static void start_file(parquet_transcoder *self, lr_buffer *out)
{
    if (self->file_size > 0)
        return;
    lr_buffer_string(out, LR_PARQUET_MAGIC);
    self->file_size = LR_PARQUET_MAGIC_SIZE;
}

static lr_status find_rows(parquet_transcoder *self)
{
    char *padding = lr_buffer_reserve(&self->rows, LR_PARQUET_PADDING);
    if (!padding)
        return LR_NOMEM;
    memset(padding, 0, LR_PARQUET_PADDING);
    const char *at = self->rows.data;
    for (uint64_t i = 0; i < self->row_count; i++) {
        lr_parquet_row_header header;
        memcpy(&header, at, sizeof header);
        self->cursors[i] = at + sizeof header;
        at += sizeof header + header.length;
    }
    return LR_OK;
}

static lr_status write_row_group(parquet_transcoder *self, lr_buffer *out, lr_fault *fault)
{
    const lr_parquet_column *root = &layout_of(self)->root;
    const lr_parquet_column *end = root->children + root->child_count;
    LR_TRY(find_rows(self));
    start_file(self, out);
    for (self->columns = root->children; self->columns < end; self->columns += self->column_count) {
        uint32_t leaf_count = 0;
        for (self->column_count = 0;
             self->columns + self->column_count < end && leaf_count < COPY_LEAVES;)
            leaf_count += self->columns[self->column_count++].leaf_count;
        LR_TRY(copy_columns(self, fault));
        LR_TRY(take_pages(self, leaf_count, out, fault));
    }
    lr_parquet_close_row_group(&self->row_groups, (int64_t)self->row_count);
    lr_buffer_clear(&self->rows);
    self->row_count = 0;
    self->weight = 0;
    return LR_OK;
}

/* The most leaves that one COPY has. */
static uint64_t leaves_at_once(const lr_parquet_column *root)
{
    uint64_t widest = 0;
    for (uint32_t i = 0; i < root->child_count; i++)
        widest = root->children[i].leaf_count > widest ? root->children[i].leaf_count : widest;
    return root->leaf_count < COPY_LEAVES + widest ? root->leaf_count : COPY_LEAVES + widest;
}

/* ---- The transcoder ---- */

static lr_status add_rows(lr_transcoder *base, lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    parquet_transcoder *self = (parquet_transcoder *)base;
    const uint64_t leaf_count = leaves_at_once(&layout_of(self)->root);
    while (bytes.length > 0) {
        size_t size = 0;
        bool is_full = false;
        while (size < bytes.length && !is_full) {
            lr_parquet_row_header header;
            memcpy(&header, bytes.data + size, sizeof header);
            size += sizeof header + header.length;
            self->weight +=
                header.length + (leaf_count + header.item_leaves) * sizeof(duckdb_string);
            is_full = ++self->row_count == GROUP_ROWS || self->weight >= GROUP_WEIGHT;
        }
        lr_buffer_append(&self->rows, bytes.data, size);
        LR_TRY(lr_buffer_status(&self->rows));
        bytes = lr_text_slice(bytes, size, bytes.length);
        if (is_full)
            LR_TRY(write_row_group(self, out, fault));
    }
    return LR_OK;
}

static lr_status finish_file(lr_transcoder *base, lr_buffer *out, lr_fault *fault)
{
    parquet_transcoder *self = (parquet_transcoder *)base;
    if (self->row_count > 0)
        LR_TRY(write_row_group(self, out, fault));
    start_file(self, out);
    self->file_size = 0;
    return lr_parquet_write_footer(&layout_of(self)->file_schema.elements, &self->row_groups, out,
                                   fault);
}

static void free_transcoder(lr_transcoder *base)
{
    parquet_transcoder *self = (parquet_transcoder *)base;
    lr_parquet_scratch_close(&self->scratch);
    lr_parquet_row_groups_release(&self->row_groups);
    lr_buffer_release(&self->rows);
    lr_buffer_release(&self->footer_bytes);
    lr_arena_release(&self->chunk_arena);
    lr_arena_release(&self->dictionary_arena);
    free((void *)self->cursors);
    free(self);
}

static lr_status start_transcoder(parquet_transcoder *self, lr_fault *fault)
{
    static const char *const duckdb_codecs[] = { "snappy", "uncompressed", "gzip", "zstd" };
    const char *codec = self->writer->options.codec;
    uint32_t choice = 0;
    if (codec && !lr_find_choice(LR_PARQUET_CODEC_CHOICES, codec, &choice))
        return lr_fail(fault, LR_USAGE, "Parquet's codec is one of %s, not `%s`",
                       LR_PARQUET_CODEC_CHOICES, codec);
    self->codec = duckdb_codecs[choice];
    if (!(self->cursors = (const char **)calloc(GROUP_ROWS, sizeof *self->cursors)))
        return LR_NOMEM;
    LR_TRY(lr_parquet_scratch_open(&self->scratch, 0, fault));
    return register_table_function(self, fault);
}

lr_status lr_parquet_open_transcoder(const lr_writer *writer, lr_transcoder **out, lr_fault *fault)
{
    parquet_transcoder *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (parquet_transcoder){ { add_rows, finish_file, free_transcoder }, writer };
    const lr_status status = start_transcoder(self, fault);
    if (status == LR_OK)
        *out = &self->base;
    else
        free_transcoder(&self->base);
    return status;
}
