#include "runtime/formats/parquet/pages.h"

#include <inttypes.h>
#include <zlib.h>

/* The ids of the fields of PageHeader. Each of the last three starts with a count of values. */
enum {
    PAGE_UNCOMPRESSED_SIZE = 2,
    PAGE_STORED_SIZE,
    PAGE_CHECKSUM,
    PAGE_DATA,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_V2,
};

/* A header has no length of its own, and is only long if its statistics are. */
enum { FIRST_HEADER_BYTES = 256, MAX_HEADER_BYTES = 16 << 20 };
enum { CHECKSUM_STEP_BYTES = 128 << 10 };

typedef struct page_walk {
    int descriptor;
    int64_t at;
    int64_t end;
    lr_buffer *buffer;
    lr_fault *fault;
} page_walk;

static lr_status look_ahead(const page_walk *self, int64_t offset, int64_t max_size, lr_text *out)
{
    const int64_t left = self->end - offset;
    const size_t size = (size_t)(left < max_size ? left : max_size);
    LR_TRY(lr_parquet_read_bytes(self->descriptor, offset, size, self->buffer, self->fault));
    *out = lr_buffer_view(self->buffer);
    return LR_OK;
}

static lr_status take_header(page_walk *self, lr_thrift_struct *out)
{
    for (int64_t size = FIRST_HEADER_BYTES; size <= MAX_HEADER_BYTES; size *= 4) {
        lr_text rest;
        LR_TRY(look_ahead(self, self->at, size, &rest));
        if (lr_thrift_take(&rest, out)) {
            self->at += (int64_t)(self->buffer->length - rest.length);
            return LR_OK;
        }
        if (size >= self->end - self->at)
            break;
    }
    return LR_MISMATCH;
}

static lr_status verify_checksum(const page_walk *self, int64_t size, uint32_t wanted)
{
    uLong found = 0;
    lr_text bytes;
    for (int64_t done = 0; done < size; done += (int64_t)bytes.length) {
        const int64_t step = size - done < CHECKSUM_STEP_BYTES ? size - done : CHECKSUM_STEP_BYTES;
        LR_TRY(look_ahead(self, self->at + done, step, &bytes));
        found = crc32_z(found, (const Bytef *)bytes.data, bytes.length);
    }
    return found == wanted
               ? LR_OK
               : lr_parquet_damaged(self->fault, "the page at byte %" PRId64 " fails its checksum",
                                    self->at);
}

static uint64_t count_in(lr_thrift_value header)
{
    lr_thrift_struct parts;
    lr_thrift_split(header, &parts);
    return (uint32_t)parts.fields[1].integer;
}

lr_status lr_parquet_check_pages(int descriptor, const lr_parquet_chunk *chunk, lr_buffer *buffer,
                                 lr_parquet_page_totals *out, lr_fault *fault)
{
    page_walk self = { descriptor, chunk->start, chunk->start + chunk->size, buffer, fault };
    *out = (lr_parquet_page_totals){ 0 };
    while (self.at < self.end) {
        lr_thrift_struct header;
        const lr_status status = take_header(&self, &header);
        /* A chunk's size may be a little wrong, so what cannot be read is for DuckDB to judge. */
        if (status == LR_MISMATCH)
            break;
        LR_TRY(status);
        const lr_thrift_value *fields = header.fields;
        out->value_count += count_in(fields[PAGE_DATA]) + count_in(fields[PAGE_DATA_V2]);
        const uint64_t entry_count = count_in(fields[PAGE_DICTIONARY]);
        if (entry_count > 0)
            out->mean_entry_size = (uint32_t)fields[PAGE_UNCOMPRESSED_SIZE].integer / entry_count;
        /* This reuses the buffer, and so must follow the reading of the structs in the header. */
        const int64_t size = (uint32_t)fields[PAGE_STORED_SIZE].integer;
        if (fields[PAGE_CHECKSUM].type != LR_THRIFT_ABSENT && size <= self.end - self.at)
            LR_TRY(verify_checksum(&self, size, (uint32_t)fields[PAGE_CHECKSUM].integer));
        self.at += size;
    }
    return LR_OK;
}
