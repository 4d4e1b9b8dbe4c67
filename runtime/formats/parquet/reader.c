/* Reading a Parquet file, a piece at a time.
 *
 * Given the file itself, DuckDB would round wide decimals and nanoseconds, change names, and fail
 * the whole file for one bad string. So lariat reads the footer, and copies the pages of the next
 * few row groups to the scratch file, under a footer whose schema has only physical types. DuckDB
 * streams that piece as chunks of vectors. Each row becomes a record here, in the stored form, and
 * the workers give its values their meaning (decode.c). */
#include "runtime/formats/parquet/parquet.h"

#include "runtime/base/files.h"
#include "runtime/formats/parquet/decode.h"
#include "runtime/formats/parquet/footer.h"
#include "runtime/formats/parquet/pages.h"
#include "runtime/formats/parquet/read_schema.h"
#include "runtime/formats/parquet/scratch.h"
#include "runtime/formats/parquet/vectors.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* Small row groups share a piece, up to these sizes of its pages and of its footer. */
enum { PIECE_BYTES = 8 << 20, PIECE_CHUNKS = 4096 };

/* A larger piece, which is one row group, goes to a file in TMPDIR. */
enum { MAX_PIECE_IN_MEMORY = 32 << 20 };

/* A smaller --max-memory is meant for joins and groups, and would refuse ordinary files. */
enum { MIN_MEMORY = 256 << 20 };

/* Early releases of parquet-mr left the dictionary's header out of a chunk's size. */
enum { UNCOUNTED_BYTES = 100 };

typedef struct piece {
    int64_t start; /* of its pages in the user's file */
    int64_t end;
    uint64_t group_count; /* the empty ones included */
    int64_t row_count;
} piece;

typedef struct parquet_reader {
    lr_file_reader base;
    int descriptor;
    const lr_limits *limits;
    const lr_parquet_column *root; /* in the origin's arena */
    uint64_t max_memory;
    lr_buffer footer_bytes;
    lr_buffer page_bytes;
    lr_parquet_footer footer;
    lr_parquet_elements plain_schema;
    lr_parquet_scratch scratch;
    lr_origin *unannounced; /* until the first batch */
    bool has_ended;
    uint64_t rows_read;

    piece piece;
    int64_t rows_left; /* in the piece, past the present chunk */
    duckdb_statement *statement;
    duckdb_result result;

    duckdb_chunk *chunk;
    lr_arena chunk_arena;
    lr_parquet_vector root_vector;
    uint64_t row;
    uint64_t row_count;
} parquet_reader;

/* ---- Pieces ---- */

static lr_status refuse_memory(const parquet_reader *self, lr_fault *fault)
{
    return lr_fail(fault, LR_IO,
                   "the rows from row %" PRIu64 " on are too large to unpack in this much "
                   "memory; raise --max-memory, or write the file with smaller row groups",
                   self->rows_read + 1);
}

/* Widens the piece to hold a row group. */
static lr_status add_to_piece(const parquet_reader *self, lr_parquet_row_group group, piece *out,
                              lr_fault *fault)
{
    out->group_count++;
    if (group.row_count == 0)
        return LR_OK;
    if (group.chunks.count != self->plain_schema.leaf_count || group.chunks.count == 0)
        return lr_parquet_damaged(fault, "a row group does not have the schema's columns");
    out->row_count += group.row_count;
    while (group.chunks.count > 0) {
        lr_parquet_chunk chunk;
        LR_TRY(lr_parquet_next_chunk(&self->footer, &group, &chunk, fault));
        const int64_t end = chunk.start + chunk.size + UNCOUNTED_BYTES;
        out->start = chunk.start < out->start ? chunk.start : out->start;
        out->end = end > out->end ? end : out->end;
    }
    out->end = out->end < self->footer.pages_end ? out->end : self->footer.pages_end;
    return LR_OK;
}

static lr_status choose_piece(parquet_reader *self, lr_fault *fault)
{
    lr_parquet_footer rest = self->footer;
    self->piece = (piece){ .start = rest.pages_end };
    for (lr_parquet_row_group group; lr_parquet_next_row_group(&rest, &group);) {
        piece wider = self->piece;
        LR_TRY(add_to_piece(self, group, &wider, fault));
        if (self->piece.row_count > 0 &&
            (wider.end - wider.start > PIECE_BYTES ||
             wider.group_count * self->plain_schema.leaf_count > PIECE_CHUNKS))
            break;
        self->piece = wider;
    }
    return self->piece.row_count > 0 ? LR_OK : LR_END;
}

/* DuckDB's limit covers its pages but not its vectors, in which a few bytes of a page can become
 * billions of nulls or many copies of a dictionary's entry. So their size is estimated first. */
static lr_status add_row_group(parquet_reader *self, lr_parquet_row_group group,
                               lr_parquet_row_groups *out, lr_fault *fault)
{
    const lr_parquet_placement placement = {
        .shift = LR_PARQUET_MAGIC_SIZE - self->piece.start,
        .path = lr_thrift_list(LR_THRIFT_BINARY, 0, LR_TEXT("")),
    };
    double bytes = 0;
    while (group.chunks.count > 0) {
        lr_parquet_chunk chunk;
        lr_parquet_page_totals totals;
        LR_TRY(lr_parquet_next_chunk(&self->footer, &group, &chunk, fault));
        LR_TRY(lr_parquet_check_pages(self->descriptor, &chunk, &self->page_bytes, &totals, fault));
        const double values = (double)totals.value_count;
        bytes += values * sizeof(duckdb_string) +
                 fmax(values - (double)chunk.null_count, 0) * (double)totals.mean_entry_size;
        lr_parquet_add_chunk(out, &chunk, &placement);
    }
    lr_parquet_close_row_group(out, group.row_count);
    const double share = (double)self->scratch.api->duckdb_vector_size() / (double)group.row_count;
    return bytes * fmin(share, 1) <= (double)self->max_memory ? LR_OK : refuse_memory(self, fault);
}

/* Takes the piece's row groups from the user's footer, and appends the piece's own. */
static lr_status describe_piece(parquet_reader *self, lr_buffer *out, lr_fault *fault)
{
    lr_parquet_row_groups groups = { 0 };
    lr_status status = LR_OK;
    for (uint64_t i = 0; status == LR_OK && i < self->piece.group_count; i++) {
        lr_parquet_row_group group;
        if (lr_parquet_next_row_group(&self->footer, &group) && group.row_count > 0)
            status = add_row_group(self, group, &groups, fault);
    }
    if (status == LR_OK)
        status = lr_parquet_write_footer(&self->plain_schema, &groups, out, fault);
    lr_parquet_row_groups_release(&groups);
    return status;
}

static bool copy_pages(const parquet_reader *self)
{
    const int out = self->scratch.descriptor;
    if (write(out, LR_PARQUET_MAGIC, LR_PARQUET_MAGIC_SIZE) != LR_PARQUET_MAGIC_SIZE)
        return false;
    for (off_t at = self->piece.start; at < self->piece.end;) {
        errno = EIO; /* for a file that has shrunk */
        const size_t size = (size_t)(self->piece.end - at);
        if (sendfile(out, self->descriptor, &at, size) <= 0 && errno != EINTR)
            return false;
    }
    return true;
}

static lr_status write_piece(parquet_reader *self, lr_fault *fault)
{
    const uint64_t size = (uint64_t)(self->piece.end - self->piece.start);
    const bool is_on_disk = size > MAX_PIECE_IN_MEMORY;
    LR_TRY(lr_parquet_scratch_renew(&self->scratch, is_on_disk, fault));
    lr_buffer footer = { 0 };
    lr_status status = describe_piece(self, &footer, fault);
    if (status == LR_OK &&
        !(copy_pages(self) && lr_write_at(self->scratch.descriptor, LR_PARQUET_MAGIC_SIZE + size,
                                          footer.data, footer.length)))
        status = lr_parquet_scratch_fail(is_on_disk, fault);
    lr_buffer_release(&footer);
    return status;
}

/* ---- Chunks ---- */

static lr_status explain(const parquet_reader *self, const char *message, lr_fault *fault)
{
    if (!message || lr_duckdb_is_out_of_memory(message))
        return refuse_memory(self, fault);
    /* The scratch file's name would only mislead, and a byte of the page may follow the reason. */
    const char *path = strstr(message, self->scratch.path);
    if (path) {
        message = path + strlen(self->scratch.path);
        message += strspn(message, "\"': ");
    }
    int length = 0;
    while (message[length] >= ' ' && message[length] <= '~')
        length++;
    return lr_fail(fault, LR_IO,
                   "the Parquet file is damaged at or after row %" PRIu64
                   ", or has pages that DuckDB cannot read: %.*s",
                   self->rows_read + 1, length, message);
}

static void end_query(parquet_reader *self)
{
    const lr_duckdb *api = self->scratch.api;
    api->duckdb_destroy_data_chunk(&self->chunk);
    api->duckdb_destroy_result(&self->result);
    api->duckdb_destroy_prepare(&self->statement);
}

static lr_status start_piece(parquet_reader *self, lr_fault *fault)
{
    const lr_duckdb *api = self->scratch.api;
    end_query(self);
    LR_TRY(choose_piece(self, fault));
    LR_TRY(write_piece(self, fault));
    self->rows_left = self->piece.row_count;
    char sql[128];
    (void)snprintf(sql, sizeof sql, "SELECT * FROM read_parquet('%s', hive_partitioning = false)",
                   self->scratch.path);
    if (api->duckdb_prepare(self->scratch.connection, sql, &self->statement) != DUCKDB_SUCCESS)
        return explain(self, api->duckdb_prepare_error(self->statement), fault);
    if (api->duckdb_execute_prepared_streaming(self->statement, &self->result) != DUCKDB_SUCCESS)
        return explain(self, api->duckdb_result_error(&self->result), fault);
    return LR_OK;
}

static lr_status refuse_counts(const parquet_reader *self, lr_fault *fault)
{
    return lr_parquet_damaged(fault, "from row %" PRIu64 " on, its pages disagree with its footer",
                              self->rows_read + 1);
}

static lr_status fetch_chunk(parquet_reader *self, lr_fault *fault)
{
    if (!self->scratch.api)
        LR_TRY(lr_parquet_scratch_open(&self->scratch, self->max_memory, fault));
    const lr_duckdb *api = self->scratch.api;
    if (self->rows_left == 0)
        LR_TRY(start_piece(self, fault));
    api->duckdb_destroy_data_chunk(&self->chunk);
    if (!(self->chunk = api->duckdb_fetch_chunk(self->result))) {
        const char *error = api->duckdb_result_error(&self->result);
        return error ? explain(self, error, fault) : refuse_counts(self, fault);
    }
    const uint64_t count = api->duckdb_data_chunk_get_size(self->chunk);
    lr_arena_reset(&self->chunk_arena);
    const lr_status status =
        lr_parquet_view_vector(api, api->duckdb_data_chunk_get_vector(self->chunk, 0), self->root,
                               &self->chunk_arena, &self->root_vector);
    if (status == LR_MISMATCH)
        return lr_fail(fault, LR_IO, "DuckDB gave other types than the Parquet file has");
    LR_TRY(status);
    if (count > (uint64_t)self->rows_left)
        return refuse_counts(self, fault);
    self->rows_left -= (int64_t)count;
    self->row = 0;
    self->row_count = count;
    return LR_OK;
}

/* ---- Records ---- */

/* The records have only their lengths until the batch's bytes have stopped moving. */
static lr_status add_records(parquet_reader *self, lr_batch *batch, lr_fault *fault)
{
    for (; self->row < self->row_count && batch->bytes.length < LR_BATCH_BYTES; self->row++) {
        const size_t start = batch->bytes.length;
        if (!lr_parquet_read_row(self->root_vector.children, self->root->child_count, self->row,
                                 &batch->bytes))
            return refuse_counts(self, fault);
        LR_TRY(lr_buffer_status(&batch->bytes));
        LR_TRY(lr_batch_add(batch, (lr_record){ { NULL, batch->bytes.length - start } }));
        self->rows_read++;
    }
    return LR_OK;
}

static lr_status next_batch(lr_file_reader *base, lr_batch *batch, lr_fault *fault)
{
    parquet_reader *self = (parquet_reader *)base;
    /* The first batch is empty, so a caller that only wants the columns never starts DuckDB. */
    if (self->unannounced) {
        lr_batch_place(batch, self->unannounced, 1);
        self->unannounced = NULL;
        return LR_OK;
    }
    lr_status status = self->row == self->row_count ? fetch_chunk(self, fault) : LR_OK;
    self->has_ended = status == LR_END;
    LR_TRY(status);
    status = add_records(self, batch, fault);
    lr_batch_point_records(batch);
    base->progress = (double)self->rows_read / (double)self->footer.row_count;
    return status;
}

static void close_reader(lr_file_reader *base)
{
    parquet_reader *self = (parquet_reader *)base;
    if (self->scratch.api)
        end_query(self);
    if (self->has_ended)
        lr_parquet_scratch_pass_on(&self->scratch);
    lr_parquet_scratch_close(&self->scratch);
    lr_arena_release(&self->chunk_arena);
    lr_buffer_release(&self->plain_schema.bytes);
    lr_buffer_release(&self->footer_bytes);
    lr_buffer_release(&self->page_bytes);
    free(self);
}

static lr_status start_reading(parquet_reader *self, lr_origin *origin, lr_fault *fault)
{
    const lr_status status = lr_parquet_read_footer(self->descriptor, self->limits->blob_bytes,
                                                    &self->footer_bytes, &self->footer, fault);
    if (status == LR_TOO_LARGE) {
        lr_limit_describe(self->limits, LR_LIMIT_blob_bytes, fault);
        return lr_fail(fault, LR_IO, "its footer is too large: %s", fault->message);
    }
    LR_TRY(status);
    lr_parquet_decoder *decoder = LR_NEW(&origin->arena, lr_parquet_decoder);
    if (!decoder)
        return LR_NOMEM;
    decoder->reader.read = lr_parquet_decode_row;
    self->root = &decoder->root;
    LR_TRY(lr_parquet_read_schema(self->footer.elements, self->limits, &origin->arena,
                                  &decoder->root, &self->plain_schema, fault));
    self->unannounced = origin;
    origin->format = LR_FROM_JSONL;
    LR_TRY(lr_origin_take_rows(origin, decoder->root.type, &decoder->reader));
    const uint64_t memory = lr_operator_memory(self->limits);
    self->max_memory = memory > MIN_MEMORY ? memory : MIN_MEMORY;
    return LR_OK;
}

lr_status lr_open_parquet(int descriptor, const lr_read_options *read_options, lr_origin *origin,
                          lr_file_reader **out, lr_fault *fault)
{
    parquet_reader *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (parquet_reader){ { next_batch, close_reader }, descriptor, read_options->limits };
    const lr_status status = start_reading(self, origin, fault);
    if (status == LR_OK)
        *out = &self->base;
    else
        close_reader(&self->base);
    return status;
}
