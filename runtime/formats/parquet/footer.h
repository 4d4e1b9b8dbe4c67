/* The footer of a Parquet file, which has its schema and says where its pages are.
 *
 * A file is a magic number, row groups, the footer, the footer's length and the magic number again.
 * A row group has a column chunk for each leaf of the schema. Nothing in a chunk's pages depends on
 * where the chunk is or on what its column is called, so chunks can be moved from file to file. */
#pragma once

#include "runtime/formats/parquet/element.h"

#define LR_PARQUET_MAGIC "PAR1"
enum { LR_PARQUET_MAGIC_SIZE = sizeof LR_PARQUET_MAGIC - 1 };

#define lr_parquet_damaged(fault, ...)                                                             \
    lr_fail((fault), LR_IO, "the Parquet file is damaged: " __VA_ARGS__)

/* ---- Reading. Everything borrows the footer's bytes. ---- */

typedef struct lr_parquet_footer {
    lr_thrift_value elements;   /* a list */
    lr_thrift_value row_groups; /* a list, of those that have not been taken */
    int64_t pages_end;          /* where the footer starts */
    int64_t row_count;          /* of all the row groups */
} lr_parquet_footer;

/* Replaces what the buffer holds with some bytes of a file. */
lr_status lr_parquet_read_bytes(int descriptor, int64_t offset, size_t size, lr_buffer *out,
                                lr_fault *fault);

/* Reads the footer of a file into `bytes`. Gives LR_IO with the cause, or LR_TOO_LARGE. */
lr_status lr_parquet_read_footer(int descriptor, uint64_t max_bytes, lr_buffer *bytes,
                                 lr_parquet_footer *out, lr_fault *fault);

typedef struct lr_parquet_row_group {
    int64_t row_count;
    lr_thrift_value chunks; /* a list, of those that have not been taken */
} lr_parquet_row_group;

/* Gives false after the last. */
bool lr_parquet_next_row_group(lr_parquet_footer *footer, lr_parquet_row_group *out);

typedef struct lr_parquet_chunk {
    int64_t start; /* these two are within the file's pages */
    int64_t size;
    int64_t null_count; /* 0 unless its statistics say */
    bool has_dictionary;
    lr_thrift_struct metadata;
} lr_parquet_chunk;

/* Gives LR_IO if there is no other chunk, or it is damaged or cannot be read by lariat. */
lr_status lr_parquet_next_chunk(const lr_parquet_footer *footer, lr_parquet_row_group *row_group,
                                lr_parquet_chunk *out, lr_fault *fault);

/* ---- Writing ---- */

/* The lists that a footer is made from. A zeroed one is empty. */
typedef struct lr_parquet_row_groups {
    lr_buffer bytes;
    uint64_t count;
    int64_t row_count;
    struct {
        lr_buffer chunks;
        uint64_t chunk_count;
        int64_t start;
        int64_t size;
        int64_t uncompressed_size;
    } open; /* the row group that chunks are being added to */
} lr_parquet_row_groups;

/* What a chunk is to be in its new file. */
typedef struct lr_parquet_placement {
    int64_t shift;        /* by which its pages have moved */
    lr_thrift_value path; /* a list of the names that lead to its column; may be empty */
    bool keeps_statistics;
} lr_parquet_placement;

void lr_parquet_add_chunk(lr_parquet_row_groups *row_groups, const lr_parquet_chunk *chunk,
                          const lr_parquet_placement *placement);
void lr_parquet_close_row_group(lr_parquet_row_groups *row_groups, int64_t row_count);

/* Appends all that follows the pages, and empties the row groups. */
lr_status lr_parquet_write_footer(const lr_parquet_elements *elements,
                                  lr_parquet_row_groups *row_groups, lr_buffer *out,
                                  lr_fault *fault);

void lr_parquet_row_groups_release(lr_parquet_row_groups *row_groups);
