#include "runtime/formats/whole_file.h"

#include "runtime/formats/archive.h"
#include "runtime/formats/file_start.h"
#include "runtime/formats/readers.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a zip that proves to be a workbook, which the recipe wants as its bytes. */
static lr_status give_blob(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    const int descriptor = framer->file.descriptor;
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return lr_fail(fault, LR_IO, "%s", strerror(errno));
    const size_t size = (size_t)status.st_size;
    if (size > framer->max_bytes) {
        lr_limit_describe(framer->read_options.limits, framer->limit, fault);
        return lr_fail(fault, LR_IO, "it has %s", fault->message);
    }
    char *bytes = lr_arena_alloc(&batch->arena, size);
    if (!bytes)
        return LR_NOMEM;
    if (pread(descriptor, bytes, size, 0) != status.st_size)
        return lr_fail(fault, LR_IO, "it could not be read whole");
    framer->is_complete = true;
    return lr_batch_add(batch, (lr_record){ .bytes = { bytes, size } });
}

static lr_status open_reader(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    lr_whole_file *file = &framer->file;
    if (file->may_be_archive) {
        const lr_status status = lr_open_archive(framer, &file->reader, fault);
        file->is_archive = status == LR_OK;
        if (status != LR_MISMATCH)
            return status;
        LR_TRY(lr_framer_take_proof(framer, LR_FROM_XLSX, fault));
        LR_TRY(lr_framer_check_options(framer, fault));
    }
    if (framer->format == LR_FROM_BLOB)
        return give_blob(framer, batch, fault);
    LR_TRY(lr_format_readers[framer->format].open(file->descriptor, &framer->read_options,
                                                  framer->origin, &file->reader, fault));
    framer->notice = file->reader->notice;
    return LR_OK;
}

/* A little compressed data could otherwise fill the disk. */
static lr_status check_size(const lr_framer *framer, lr_fault *fault)
{
    const lr_limits *limits = framer->read_options.limits;
    const bool is_unpacked = framer->unpacker.decompressor || framer->archive;
    if (!is_unpacked || framer->file.copy.size <= limits->blob_bytes)
        return LR_OK;
    lr_limit_describe(limits, LR_LIMIT_blob_bytes, fault);
    return lr_fail(fault, LR_IO, "it unpacks to %s", fault->message);
}

lr_status lr_gather_file(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    lr_whole_file *file = &framer->file;
    const lr_text bytes = lr_framer_rest(framer);
    framer->start = framer->scanned = framer->text.length;
    file->has_own_file &= !framer->unpacker.decompressor;
    if (!file->has_own_file) {
        LR_TRY(lr_spill_buffer_add(&file->copy, bytes, fault));
        LR_TRY(check_size(framer, fault));
        if (!framer->is_complete)
            return LR_OK;
        LR_TRY(lr_spill_buffer_seal_as_file(&file->copy, fault));
        file->descriptor = file->copy.descriptor;
    }
    return open_reader(framer, batch, fault);
}

void lr_whole_file_release(lr_whole_file *file)
{
    if (file->reader)
        file->reader->close(file->reader);
    lr_spill_buffer_release(&file->copy);
}
