#include "runtime/formats/parquet/footer.h"

#include "runtime/base/files.h"

#include <errno.h>
#include <sys/stat.h>

/* The ids of the fields of FileMetaData, RowGroup, ColumnChunk, ColumnMetaData and Statistics. */
enum {
    FILE_VERSION = 1,
    FILE_SCHEMA,
    FILE_ROW_COUNT,
    FILE_ROW_GROUPS,
    FILE_CREATED_BY = 6,
    FILE_COLUMN_ORDERS,
};
enum {
    GROUP_CHUNKS = 1,
    GROUP_UNCOMPRESSED_SIZE,
    GROUP_ROW_COUNT,
    GROUP_START = 5,
    GROUP_SIZE,
};
enum { CHUNK_FILE = 1, CHUNK_OFFSET, CHUNK_METADATA, CHUNK_ENCRYPTION = 8 };
enum {
    COLUMN_TYPE = 1,
    COLUMN_ENCODINGS,
    COLUMN_PATH,
    COLUMN_CODEC,
    COLUMN_VALUE_COUNT,
    COLUMN_UNCOMPRESSED_SIZE,
    COLUMN_SIZE,
    COLUMN_DATA_OFFSET = 9,
    COLUMN_DICTIONARY_OFFSET = 11,
    COLUMN_STATISTICS,
};

enum { STATISTICS_NULL_COUNT = 3 };

enum { CODEC_LZO = 3, CODEC_HADOOP_LZ4 = 5 };
enum { TRAILER_SIZE = sizeof(uint32_t) + LR_PARQUET_MAGIC_SIZE };

#define ENCRYPTED_MAGIC "PARE"

/* ---- Reading ---- */

static lr_status refuse_encryption(lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "the Parquet file is encrypted, and lariat cannot decrypt it");
}

static lr_status read_at(int descriptor, int64_t offset, void *out, size_t size, lr_fault *fault)
{
    return lr_read_at(descriptor, (uint64_t)offset, out, size)
               ? LR_OK
               : lr_fail(fault, LR_IO, "%s", strerror(errno));
}

lr_status lr_parquet_read_bytes(int descriptor, int64_t offset, size_t size, lr_buffer *out,
                                lr_fault *fault)
{
    lr_buffer_clear(out);
    if (!lr_buffer_reserve(out, size))
        return LR_NOMEM;
    out->length = size;
    return read_at(descriptor, offset, out->data, size, fault);
}

static lr_status find_footer(int descriptor, int64_t *start, uint32_t *size, lr_fault *fault)
{
    struct stat file;
    char head[LR_PARQUET_MAGIC_SIZE] = { 0 };
    char trailer[TRAILER_SIZE] = { 0 };
    if (fstat(descriptor, &file) != 0)
        return lr_fail(fault, LR_IO, "%s", strerror(errno));
    if (file.st_size == 0)
        return lr_fail(fault, LR_IO, "it is empty, whereas Parquet has a footer even with no rows");
    if (file.st_size >= (off_t)sizeof head)
        LR_TRY(read_at(descriptor, 0, head, sizeof head, fault));
    if (memcmp(head, ENCRYPTED_MAGIC, sizeof head) == 0)
        return refuse_encryption(fault);
    if (memcmp(head, LR_PARQUET_MAGIC, sizeof head) != 0)
        return lr_fail(fault, LR_IO, "it is not a Parquet file; name its format with --from");
    const int64_t end = file.st_size - TRAILER_SIZE;
    if (end >= LR_PARQUET_MAGIC_SIZE)
        LR_TRY(read_at(descriptor, end, trailer, sizeof trailer, fault));
    if (memcmp(trailer + sizeof *size, LR_PARQUET_MAGIC, LR_PARQUET_MAGIC_SIZE) != 0)
        return lr_fail(fault, LR_IO,
                       "the Parquet file has no footer, so it was cut short or is still being "
                       "written");
    *size = lr_load32(trailer);
    *start = end - *size;
    return *start >= LR_PARQUET_MAGIC_SIZE
               ? LR_OK
               : lr_parquet_damaged(fault, "its footer is longer than the file");
}

static bool is_list_of_structs(lr_thrift_value value)
{
    return value.type == LR_THRIFT_LIST &&
           (value.count == 0 || value.item_type == LR_THRIFT_STRUCT);
}

lr_status lr_parquet_read_footer(int descriptor, uint64_t max_bytes, lr_buffer *bytes,
                                 lr_parquet_footer *out, lr_fault *fault)
{
    uint32_t size = 0;
    LR_TRY(find_footer(descriptor, &out->pages_end, &size, fault));
    if (size > max_bytes)
        return LR_TOO_LARGE;
    LR_TRY(lr_parquet_read_bytes(descriptor, out->pages_end, size, bytes, fault));
    lr_text text = lr_buffer_view(bytes);
    lr_thrift_struct file;
    if (!lr_thrift_take(&text, &file) || !is_list_of_structs(file.fields[FILE_SCHEMA]) ||
        !is_list_of_structs(file.fields[FILE_ROW_GROUPS]))
        return lr_parquet_damaged(fault, "its footer cannot be read");
    out->elements = file.fields[FILE_SCHEMA];
    out->row_groups = file.fields[FILE_ROW_GROUPS];

    /* Some early writers left the total at 0. Otherwise it shows whether a row group is lost. */
    lr_parquet_footer rest = *out;
    int64_t row_count = 0;
    for (lr_parquet_row_group group; lr_parquet_next_row_group(&rest, &group);)
        if (group.row_count < 0 || __builtin_add_overflow(row_count, group.row_count, &row_count))
            return lr_parquet_damaged(fault, "a row group has an impossible number of rows");
    out->row_count = row_count;
    return row_count >= file.fields[FILE_ROW_COUNT].integer
               ? LR_OK
               : lr_parquet_damaged(fault, "its row groups have fewer rows than its footer counts");
}

bool lr_parquet_next_row_group(lr_parquet_footer *footer, lr_parquet_row_group *out)
{
    lr_thrift_struct group;
    if (!lr_thrift_next(&footer->row_groups, &group))
        return false;
    const lr_thrift_value count = group.fields[GROUP_ROW_COUNT];
    *out = (lr_parquet_row_group){ count.type == LR_THRIFT_I64 ? count.integer : -1,
                                   group.fields[GROUP_CHUNKS] };
    return true;
}

lr_status lr_parquet_next_chunk(const lr_parquet_footer *footer, lr_parquet_row_group *row_group,
                                lr_parquet_chunk *out, lr_fault *fault)
{
    lr_thrift_struct chunk;
    if (!lr_thrift_next(&row_group->chunks, &chunk))
        return lr_parquet_damaged(fault, "a row group lacks a column");
    if (chunk.fields[CHUNK_ENCRYPTION].type != LR_THRIFT_ABSENT)
        return refuse_encryption(fault);
    if (chunk.fields[CHUNK_FILE].bytes.length > 0)
        return lr_fail(fault, LR_IO,
                       "it only describes other Parquet files, so read those instead");
    lr_thrift_split(chunk.fields[CHUNK_METADATA], &out->metadata);
    const lr_thrift_value *fields = out->metadata.fields;
    const int64_t codec = fields[COLUMN_CODEC].integer;
    if (codec == CODEC_LZO || codec == CODEC_HADOOP_LZ4)
        return lr_fail(fault, LR_IO,
                       "lariat cannot read Parquet's codec %s; write the file with snappy, gzip, "
                       "zstd, brotli or LZ4_RAW",
                       codec == CODEC_LZO ? "LZO" : "LZ4");
    /* Some writers give a dictionary that is not there the offset 0. */
    out->has_dictionary = fields[COLUMN_DICTIONARY_OFFSET].integer >= LR_PARQUET_MAGIC_SIZE;
    out->start =
        fields[out->has_dictionary ? COLUMN_DICTIONARY_OFFSET : COLUMN_DATA_OFFSET].integer;
    out->size = fields[COLUMN_SIZE].integer;
    lr_thrift_struct statistics;
    lr_thrift_split(fields[COLUMN_STATISTICS], &statistics);
    out->null_count = statistics.fields[STATISTICS_NULL_COUNT].integer;
    if (out->start < LR_PARQUET_MAGIC_SIZE || out->size < 0 ||
        out->size > footer->pages_end - out->start ||
        (uint64_t)fields[COLUMN_DATA_OFFSET].integer > (uint64_t)footer->pages_end)
        return lr_parquet_damaged(fault, "its footer places a column outside the file");
    return LR_OK;
}

/* ---- Writing ---- */

void lr_parquet_add_chunk(lr_parquet_row_groups *row_groups, const lr_parquet_chunk *chunk,
                          const lr_parquet_placement *placement)
{
    const lr_thrift_value *fields = chunk->metadata.fields;
    const int64_t start = chunk->start + placement->shift;
    lr_thrift_writer outer = { &row_groups->open.chunks };
    lr_thrift_put(&outer, CHUNK_OFFSET, lr_thrift_i64(0));
    lr_thrift_writer column = lr_thrift_open(&outer, CHUNK_METADATA);
    for (int32_t id = COLUMN_TYPE; id <= COLUMN_SIZE; id++)
        lr_thrift_put(&column, id, id == COLUMN_PATH ? placement->path : fields[id]);
    lr_thrift_put(&column, COLUMN_DATA_OFFSET,
                  lr_thrift_i64(fields[COLUMN_DATA_OFFSET].integer + placement->shift));
    if (chunk->has_dictionary)
        lr_thrift_put(&column, COLUMN_DICTIONARY_OFFSET, lr_thrift_i64(start));
    if (placement->keeps_statistics)
        lr_thrift_put(&column, COLUMN_STATISTICS, fields[COLUMN_STATISTICS]);
    lr_thrift_close(&column);
    lr_thrift_close(&outer);

    if (row_groups->open.chunk_count++ == 0)
        row_groups->open.start = start;
    row_groups->open.size += chunk->size;
    (void)__builtin_add_overflow(row_groups->open.uncompressed_size,
                                 fields[COLUMN_UNCOMPRESSED_SIZE].integer,
                                 &row_groups->open.uncompressed_size);
}

void lr_parquet_close_row_group(lr_parquet_row_groups *row_groups, int64_t row_count)
{
    lr_thrift_writer group = { &row_groups->bytes };
    lr_thrift_put(&group, GROUP_CHUNKS,
                  lr_thrift_list(LR_THRIFT_STRUCT, row_groups->open.chunk_count,
                                 lr_buffer_view(&row_groups->open.chunks)));
    lr_thrift_put(&group, GROUP_UNCOMPRESSED_SIZE,
                  lr_thrift_i64(row_groups->open.uncompressed_size));
    lr_thrift_put(&group, GROUP_ROW_COUNT, lr_thrift_i64(row_count));
    lr_thrift_put(&group, GROUP_START, lr_thrift_i64(row_groups->open.start));
    lr_thrift_put(&group, GROUP_SIZE, lr_thrift_i64(row_groups->open.size));
    lr_thrift_close(&group);
    row_groups->bytes.failed |= row_groups->open.chunks.failed;
    row_groups->count++;
    row_groups->row_count += row_count;
    lr_buffer_release(&row_groups->open.chunks);
    memset(&row_groups->open, 0, sizeof row_groups->open);
}

/* Readers trust statistics only if each column says that it has its type's own order. */
static void put_column_orders(lr_thrift_writer *file, uint32_t count)
{
    enum { TYPE_ORDER = 1 };
    lr_thrift_put(file, FILE_COLUMN_ORDERS, lr_thrift_list(LR_THRIFT_STRUCT, count, LR_TEXT("")));
    for (uint32_t i = 0; i < count; i++) {
        lr_thrift_writer order = { file->out };
        const lr_thrift_writer empty = lr_thrift_open(&order, TYPE_ORDER);
        lr_thrift_close(&empty);
        lr_thrift_close(&order);
    }
}

lr_status lr_parquet_write_footer(const lr_parquet_elements *elements,
                                  lr_parquet_row_groups *row_groups, lr_buffer *out,
                                  lr_fault *fault)
{
    const size_t start = out->length;
    lr_thrift_writer file = { out };
    lr_thrift_put(&file, FILE_VERSION, lr_thrift_i32(1));
    lr_thrift_put(
        &file, FILE_SCHEMA,
        lr_thrift_list(LR_THRIFT_STRUCT, elements->count, lr_buffer_view(&elements->bytes)));
    lr_thrift_put(&file, FILE_ROW_COUNT, lr_thrift_i64(row_groups->row_count));
    lr_thrift_put(
        &file, FILE_ROW_GROUPS,
        lr_thrift_list(LR_THRIFT_STRUCT, row_groups->count, lr_buffer_view(&row_groups->bytes)));
    lr_thrift_put(&file, FILE_CREATED_BY,
                  lr_thrift_binary(LR_TEXT("lariat version " PACKAGE_VERSION)));
    put_column_orders(&file, elements->leaf_count);
    lr_thrift_close(&file);
    out->failed |= elements->bytes.failed || row_groups->bytes.failed;
    lr_parquet_row_groups_release(row_groups);

    const size_t size = out->length - start;
    if (size > INT32_MAX)
        return lr_fail(fault, LR_IO, "the rows and columns are too many for one Parquet file");
    lr_buffer_append(out, &(uint32_t){ (uint32_t)size }, sizeof(uint32_t));
    lr_buffer_string(out, LR_PARQUET_MAGIC);
    return lr_buffer_status(out);
}

void lr_parquet_row_groups_release(lr_parquet_row_groups *row_groups)
{
    lr_buffer_release(&row_groups->bytes);
    lr_buffer_release(&row_groups->open.chunks);
    *row_groups = (lr_parquet_row_groups){ 0 };
}
