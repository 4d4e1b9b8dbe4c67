/* A log is a series of blocks. Each is a header and then entries, and an entry is a varint and two
 * texts, each after its length. The varint is twice the input, plus one for `is_only_use`.
 *
 * A block is synced before the next is written, so only the last can be torn by a crash, and its
 * messages were never acknowledged. A bad block with a sound one after it is therefore damage. */
#include "runtime/engine/windows/log.h"

#include "runtime/base/files.h"
#include "runtime/formats/protobuf/wire.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef struct block_header {
    uint32_t checksum; /* of the rest of the header */
    uint32_t entries_checksum;
    uint64_t length; /* of the entries */
    uint64_t entry_count;
    int64_t added_at; /* of the last entry */
} block_header;

static_assert(sizeof(block_header) == 32 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "the header is stored as it lies in memory");

enum { NAME_SIZE = 32, SEARCH_BYTES = 16 << 10 };

typedef struct file_name {
    char text[NAME_SIZE];
} file_name;

static file_name name_of(int64_t start, bool is_closed)
{
    file_name name;
    (void)snprintf(name.text, sizeof name.text, "%" PRId64 ".%s", start,
                   is_closed ? "closed" : "open");
    return name;
}

static file_name log_name(const lr_log *log)
{
    return name_of(log->start, log->is_closed);
}

bool lr_log_parse_name(const char *name, lr_log *out)
{
    out->start = strtoll(name, NULL, 10);
    out->is_closed = strcmp(name, name_of(out->start, true).text) == 0;
    return strcmp(name, log_name(out).text) == 0;
}

static uint32_t checksum_of(const void *bytes, size_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

static uint32_t header_checksum(const block_header *header)
{
    const size_t skipped = sizeof header->checksum;
    return checksum_of((const char *)header + skipped, sizeof *header - skipped);
}

/* ---- Writing ---- */

lr_status lr_log_add(lr_log *log, lr_log_entry entry, int64_t now)
{
    if (log->block_entry_count++ == 0)
        lr_buffer_append(&log->block, &(block_header){ 0 }, sizeof(block_header));
    if (log->first_added_at == 0)
        log->first_added_at = now;
    log->last_added_at = now;
    lr_put_varint(&log->block, (uint64_t)entry.input << 1 | entry.is_only_use);
    lr_put_counted_text(&log->block, entry.identity);
    lr_put_counted_text(&log->block, entry.row);
    return lr_buffer_status(&log->block);
}

lr_status lr_log_write(lr_log *log, const lr_folder *folder, bool syncs, lr_fault *fault)
{
    lr_buffer *block = &log->block;
    LR_TRY(lr_buffer_status(block));
    block_header header = { .length = block->length - sizeof header,
                            .entry_count = log->block_entry_count,
                            .added_at = log->last_added_at };
    header.entries_checksum = checksum_of(block->data + sizeof header, header.length);
    header.checksum = header_checksum(&header);
    memcpy(block->data, &header, sizeof header);

    const int file =
        lr_folder_file(folder, log_name(log).text, O_WRONLY | (log->size == 0 ? O_CREAT : 0));
    const bool is_written = file >= 0 && lr_write_at(file, log->size, block->data, block->length) &&
                            (!syncs || fdatasync(file) == 0);
    const lr_status status =
        is_written ? LR_OK : lr_folder_fail(folder, "write", log_name(log).text, fault);
    if (file >= 0)
        close(file);
    LR_TRY(status);
    log->size += block->length;
    log->entry_count += log->block_entry_count;
    log->block_entry_count = 0;
    lr_buffer_release(block);
    return LR_OK;
}

lr_status lr_log_close(lr_log *log, const lr_folder *folder, lr_fault *fault)
{
    assert(log->block_entry_count == 0);
    if (!log->is_closed && renameat(folder->descriptor, log_name(log).text, folder->descriptor,
                                    name_of(log->start, true).text) != 0)
        return lr_folder_fail(folder, "rename", log_name(log).text, fault);
    log->is_closed = true;
    return LR_OK;
}

lr_status lr_log_remove(const lr_log *log, const lr_folder *folder, lr_fault *fault)
{
    return unlinkat(folder->descriptor, log_name(log).text, 0) == 0
               ? LR_OK
               : lr_folder_fail(folder, "remove", log_name(log).text, fault);
}

/* ---- Reading ---- */

static lr_status cannot_read(const lr_log_reader *reader, lr_fault *fault)
{
    return lr_folder_fail(reader->folder, "read", log_name(reader->log).text, fault);
}

lr_status lr_log_damaged(const lr_log_reader *reader, lr_fault *fault)
{
    return lr_folder_damaged(reader->folder, log_name(reader->log).text, fault);
}

lr_status lr_log_reader_open(lr_log_reader *reader, const lr_log *log, const lr_folder *folder,
                             lr_fault *fault)
{
    *reader = (lr_log_reader){ log, folder, lr_folder_file(folder, log_name(log).text, O_RDWR),
                               .end = log->size };
    return reader->descriptor >= 0 ? LR_OK : cannot_read(reader, fault);
}

void lr_log_rewind(lr_log_reader *reader)
{
    reader->offset = 0;
    reader->rest.length = 0;
}

void lr_log_reader_close(lr_log_reader *reader)
{
    if (reader->log && reader->descriptor >= 0)
        close(reader->descriptor);
    lr_buffer_release(&reader->block);
    reader->log = NULL;
}

/* Gives LR_MISMATCH, and does not move on, if the block is not sound. */
static lr_status read_block(lr_log_reader *reader, block_header *header, lr_fault *fault)
{
    const uint64_t left = reader->end - reader->offset;
    if (left < sizeof *header)
        return left == 0 ? LR_END : LR_MISMATCH;
    if (!lr_read_at(reader->descriptor, reader->offset, header, sizeof *header))
        return cannot_read(reader, fault);
    if (header->checksum != header_checksum(header) || header->length > left - sizeof *header)
        return LR_MISMATCH;
    char *entries = lr_buffer_reserve(&reader->block, header->length);
    if (!entries)
        return LR_NOMEM;
    if (!lr_read_at(reader->descriptor, reader->offset + sizeof *header, entries, header->length))
        return cannot_read(reader, fault);
    if (header->entries_checksum != checksum_of(entries, header->length))
        return LR_MISMATCH;
    reader->offset += sizeof *header + header->length;
    reader->rest = (lr_text){ entries, header->length };
    return LR_OK;
}

static bool take_text(lr_text *rest, lr_text *out)
{
    uint64_t length = 0;
    return lr_take_varint(rest, &length) && lr_take_bytes(rest, length, out);
}

lr_status lr_log_read(lr_log_reader *reader, lr_log_entry *out, lr_fault *fault)
{
    block_header header;
    const lr_status status = reader->rest.length == 0 ? read_block(reader, &header, fault) : LR_OK;
    if (status != LR_OK && status != LR_MISMATCH)
        return status;
    uint64_t use = 0;
    const bool is_sound = status == LR_OK && lr_take_varint(&reader->rest, &use) &&
                          take_text(&reader->rest, &out->identity) &&
                          take_text(&reader->rest, &out->row);
    out->input = (uint32_t)(use >> 1);
    out->is_only_use = (use & 1) && reader->offset > reader->log->recovered_size;
    return is_sound ? LR_OK : lr_log_damaged(reader, fault);
}

/* ---- Recovering ---- */

/* Fails if another block starts after the bad one that the reader is at. */
static lr_status check_is_last(const lr_log_reader *reader, lr_fault *fault)
{
    char bytes[SEARCH_BYTES + sizeof(block_header)];
    for (uint64_t from = reader->offset + 1; from < reader->end; from += SEARCH_BYTES) {
        const size_t size = reader->end - from < sizeof bytes ? reader->end - from : sizeof bytes;
        if (!lr_read_at(reader->descriptor, from, bytes, size))
            return cannot_read(reader, fault);
        for (size_t at = 0; at + sizeof(block_header) <= size; at++) {
            block_header header;
            memcpy(&header, bytes + at, sizeof header);
            if (header.length <= reader->end && header.checksum == header_checksum(&header))
                return lr_log_damaged(reader, fault);
        }
    }
    return LR_OK;
}

static lr_status recover(lr_log *log, lr_log_reader *reader, lr_fault *fault)
{
    struct stat file;
    if (fstat(reader->descriptor, &file) != 0)
        return cannot_read(reader, fault);
    reader->end = (uint64_t)file.st_size;
    block_header header;
    lr_status status = LR_OK;
    while ((status = read_block(reader, &header, fault)) == LR_OK) {
        if (log->size == 0)
            log->first_added_at = header.added_at;
        log->last_added_at = header.added_at;
        log->entry_count += header.entry_count;
        log->size = log->recovered_size = reader->offset;
    }
    if (status != LR_MISMATCH)
        return status == LR_END ? LR_OK : status;
    LR_TRY(log->is_closed ? lr_log_damaged(reader, fault) : check_is_last(reader, fault));
    return ftruncate(reader->descriptor, (off_t)log->size) == 0
               ? LR_OK
               : lr_folder_fail(reader->folder, "write", log_name(log).text, fault);
}

lr_status lr_log_recover(lr_log *log, const lr_folder *folder, lr_fault *fault)
{
    lr_log_reader reader;
    lr_status status = lr_log_reader_open(&reader, log, folder, fault);
    if (status == LR_OK)
        status = recover(log, &reader, fault);
    lr_log_reader_close(&reader);
    return status;
}
