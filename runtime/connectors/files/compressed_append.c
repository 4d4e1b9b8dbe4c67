#include "runtime/connectors/files/compressed_append.h"

#include "runtime/base/files.h"
#include "runtime/connectors/files/write_all.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { READ_BYTES = 32 << 10, UNPACKED_BYTES = 256 << 10 };

struct lr_compressed_append {
    const lr_codec *codec;
    lr_transcoder *compressor;
    lr_buffer mark;
    lr_buffer line_end; /* with the mark */
    lr_buffer header;
    lr_buffer rows;
};

/* ---- Compressing ---- */

static lr_status make_member(const lr_compressed_append *self, const lr_text *pieces, size_t count,
                             lr_buffer *out, lr_fault *fault)
{
    for (size_t i = 0; i < count; i++)
        LR_TRY(self->compressor->add(self->compressor, pieces[i], out, fault));
    return self->compressor->finish(self->compressor, out, fault);
}

static lr_status set_up(lr_compressed_append *self, const lr_compression *compression,
                        lr_fault *fault)
{
    const lr_text line_end = LR_TEXT("\n");
    self->codec = compression->codec;
    LR_TRY(compression->open(1, &self->compressor, fault));
    LR_TRY(make_member(self, NULL, 0, &self->mark, fault));
    LR_TRY(make_member(self, &line_end, 1, &self->line_end, fault));
    return make_member(self, NULL, 0, &self->line_end, fault);
}

lr_status lr_compressed_append_new(const lr_compression *compression, lr_compressed_append **out,
                                   lr_fault *fault)
{
    lr_compressed_append *self = calloc(1, sizeof *self);
    const lr_status status = self ? set_up(self, compression, fault) : LR_NOMEM;
    if (status == LR_OK)
        *out = self;
    else
        lr_compressed_append_free(self);
    return status;
}

void lr_compressed_append_free(lr_compressed_append *append)
{
    if (!append)
        return;
    if (append->compressor)
        append->compressor->free(append->compressor);
    lr_buffer_release(&append->mark);
    lr_buffer_release(&append->line_end);
    lr_buffer_release(&append->header);
    lr_buffer_release(&append->rows);
    free(append);
}

lr_text lr_compressed_mark(const lr_compressed_append *append)
{
    return lr_buffer_view(&append->mark);
}

lr_status lr_compress_header(lr_compressed_append *append, lr_text *header, lr_fault *fault)
{
    if (header->length > 0)
        LR_TRY(make_member(append, header, 1, &append->header, fault));
    *header = lr_buffer_view(&append->header);
    return LR_OK;
}

lr_status lr_compress_pieces(lr_compressed_append *append, const lr_text *pieces, size_t count,
                             lr_text *out, lr_fault *fault)
{
    lr_buffer_clear(&append->rows);
    if (lr_total_length(pieces, count) > 0)
        LR_TRY(make_member(append, pieces, count, &append->rows, fault));
    lr_buffer_text(&append->rows, lr_compressed_mark(append));
    *out = lr_buffer_view(&append->rows);
    return lr_buffer_status(&append->rows);
}

/* ---- A file that does not end in the mark ---- */

static lr_status read_at(const lr_output_file *file, off_t offset, char *out, size_t size,
                         lr_fault *fault)
{
    errno = ECANCELED;
    return !(file->is_given_up && *file->is_given_up) &&
                   lr_read_at(file->descriptor, (uint64_t)offset, out, size)
               ? LR_OK
               : lr_output_file_fail(file, fault);
}

/* Gives the offset after the last mark, or 0 if there is none. */
static lr_status find_last_mark(const lr_output_file *file, off_t size, off_t *out, lr_fault *fault)
{
    const lr_text mark = lr_compressed_mark(file->compressed);
    char piece[READ_BYTES];
    *out = 0;
    for (off_t end = size; *out == 0 && end >= (off_t)mark.length;) {
        const off_t start = MAX(0, end - READ_BYTES);
        const char *stop = piece + (end - start);
        LR_TRY(read_at(file, start, piece, (size_t)(end - start), fault));
        for (const char *at = piece;
             (at = memmem(at, (size_t)(stop - at), mark.data, mark.length));) {
            at += mark.length;
            *out = start + (at - piece);
        }
        end = start + (off_t)mark.length - 1;
    }
    return LR_OK;
}

/* Gives LR_MISMATCH unless the bytes from `start` to `size` are whole members. */
static lr_status find_last_byte(const lr_output_file *file, lr_decompressor *decompressor,
                                off_t start, off_t size, lr_buffer *unpacked, char *last,
                                lr_fault *fault)
{
    char piece[READ_BYTES];
    for (off_t at = start; at < size; at += READ_BYTES) {
        lr_text input = { piece, (size_t)MIN(READ_BYTES, size - at) };
        LR_TRY(read_at(file, at, piece, input.length, fault));
        do {
            lr_buffer_clear(unpacked);
            LR_TRY(lr_decompressor_run(decompressor, &input, UNPACKED_BYTES, unpacked, fault));
            if (unpacked->length > 0)
                *last = unpacked->data[unpacked->length - 1];
        } while (unpacked->length == UNPACKED_BYTES);
    }
    return lr_decompressor_finish(decompressor, fault);
}

lr_status lr_mend_compressed_end(const lr_output_file *file, off_t size, lr_text *lead,
                                 lr_fault *fault)
{
    const lr_compressed_append *self = file->compressed;
    off_t start = 0;
    LR_TRY(find_last_mark(file, size, &start, fault));
    lr_decompressor *decompressor = NULL;
    LR_TRY(lr_decompressor_new(self->codec, &decompressor, fault));
    lr_buffer unpacked = { 0 };
    char last = '\n';
    const lr_status status =
        find_last_byte(file, decompressor, start, size, &unpacked, &last, fault);
    lr_buffer_release(&unpacked);
    lr_decompressor_free(decompressor);
    if (status == LR_OK)
        *lead = lr_buffer_view(last == '\n' ? &self->mark : &self->line_end);
    if (status != LR_MISMATCH)
        return status;
    if (start == 0)
        return lr_fail(fault, LR_IO,
                       "cannot add to %s, which is not a whole %s file; move it away, or write to "
                       "another",
                       file->name, lr_codec_name(self->codec));
    return ftruncate(file->descriptor, start) == 0 ? LR_OK : lr_output_file_fail(file, fault);
}
