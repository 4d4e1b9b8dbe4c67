#include "runtime/formats/whole_file.h"

#include "runtime/formats/readers.h"

/* A little compressed data could otherwise fill the disk. */
static lr_status check_size(const lr_framer *framer, lr_fault *fault)
{
    const lr_limits *limits = framer->read_options.limits;
    if (!framer->unpacker.decompressor || framer->file.copy.size <= limits->blob_bytes)
        return LR_OK;
    lr_limit_describe(limits, LR_LIMIT_blob_bytes, fault);
    return lr_fail(fault, LR_IO, "it unpacks to %s", fault->message);
}

lr_status lr_gather_file(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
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
    return lr_format_readers[framer->format].open(file->descriptor, &framer->read_options,
                                                  framer->origin, &file->reader, fault);
}

void lr_whole_file_release(lr_whole_file *file)
{
    if (file->reader)
        file->reader->close(file->reader);
    lr_spill_buffer_release(&file->copy);
}
