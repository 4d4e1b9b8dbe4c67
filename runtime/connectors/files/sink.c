#include "runtime/base/clock.h"
#include "runtime/connectors/files/compressed_append.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/output_file.h"
#include "runtime/connectors/files/write_all.h"
#include "runtime/formats/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* A file system takes twice as long over small writes as over large ones. So when files are read,
 * which need no acknowledging, chunks that come in quick succession are written together. */
enum { MAX_UNWRITTEN_BYTES = 384 << 10, QUICK_SUCCESSION_MS = 10 };

typedef struct file_sink {
    lr_sink sink;
    bool has_begun;   /* the writer's header has been passed on */
    bool is_finished; /* or has failed: nothing more is to be written */
    lr_output_file file;
    lr_compressed_append *compressed; /* for a compressed file that a queue feeds */
    bool has_member;                  /* that has been written to */
    bool joins_chunks;
    int64_t last_chunk_ms;
    lr_buffer unwritten;
    uint64_t unwritten_rows;
} file_sink;

static lr_status write_compressed(file_sink *self, const lr_text *pieces, size_t count,
                                  lr_fault *fault)
{
    lr_output_file *file = &self->file;
    /* A file that never gets its header stays empty, so that the next run can use it. */
    const bool awaits_header = self->sink.output.writer && !self->has_begun;
    if (lr_total_length(pieces, count) == 0 && (self->has_member || awaits_header))
        return LR_OK;
    self->has_member = true;
    lr_text member;
    LR_TRY(lr_compress_pieces(self->compressed, pieces, count, &member, fault));
    return lr_output_file_write(file, &member, 1, fault);
}

/* A file that is appended to may have to be begun again, so it is given the writer's header to
 * keep, and the pieces without that. */
static lr_status write_pieces(file_sink *self, lr_text *pieces, size_t count, lr_fault *fault)
{
    lr_output_file *file = &self->file;
    const lr_writer *writer = self->sink.output.writer;
    if (file->mode == LR_OUTPUT_APPEND && writer && !self->has_begun && pieces[0].length > 0) {
        self->has_begun = true;
        file->header = lr_buffer_view(&writer->head);
        pieces[0] = lr_text_slice(pieces[0], file->header.length, pieces[0].length);
        if (self->compressed)
            LR_TRY(lr_compress_header(self->compressed, &file->header, fault));
        else
            file->block_end = writer->block_end;
    }
    file->is_given_up = self->sink.is_given_up;
    return self->compressed ? write_compressed(self, pieces, count, fault)
                            : lr_output_file_write(file, pieces, count, fault);
}

/* Writes the parts after any bytes that were kept back, whose rows have already been counted. */
static lr_status write_after_unwritten(file_sink *self, lr_text *parts, size_t count,
                                       lr_fault *fault)
{
    if (self->unwritten.length == 0)
        return write_pieces(self, parts, count, fault);
    lr_text pieces[1 + LR_FRAME_PARTS] = { lr_buffer_view(&self->unwritten) };
    memcpy(pieces + 1, parts, count * sizeof *parts);
    const uint64_t rows = self->unwritten_rows;
    lr_buffer_clear(&self->unwritten);
    self->unwritten_rows = 0;
    const lr_status status = write_pieces(self, pieces, 1 + count, fault);
    if (status != LR_IO || self->file.mode != LR_OUTPUT_STREAM)
        return status;
    return lr_fail(fault, status, "%s; it lacks the last %" PRIu64 " rows that were emitted",
                   fault->message, rows);
}

static bool keep_back(file_sink *self, const lr_text *parts, size_t count)
{
    const int64_t now = lr_monotonic_ms();
    const bool is_quick = now - self->last_chunk_ms < QUICK_SUCCESSION_MS;
    self->last_chunk_ms = now;
    const size_t size = lr_total_length(parts, count);
    if (!is_quick || size > MAX_UNWRITTEN_BYTES / 2 ||
        self->unwritten.length + size > MAX_UNWRITTEN_BYTES ||
        !lr_buffer_reserve(&self->unwritten, size))
        return false;
    for (size_t i = 0; i < count; i++)
        lr_buffer_text(&self->unwritten, parts[i]);
    return true;
}

static lr_status store(file_sink *self, const lr_chunk *chunk, lr_fault *fault)
{
    lr_text parts[LR_FRAME_PARTS];
    LR_TRY(lr_output_frame(&self->sink.output, chunk, parts, fault));
    if (!self->joins_chunks || !keep_back(self, parts, LR_COUNT(parts)))
        return write_after_unwritten(self, parts, LR_COUNT(parts), fault);
    self->unwritten_rows += chunk->row_count;
    return LR_OK;
}

static void write_chunk(lr_sink *sink, lr_chunk *chunk)
{
    file_sink *self = (file_sink *)sink;
    lr_fault fault;
    const lr_status status = store(self, chunk, &fault);
    self->is_finished |= status != LR_OK;
    chunk->done(chunk, status, &fault);
}

static lr_status finish(file_sink *self, lr_fault *fault)
{
    if (self->is_finished)
        return LR_OK;
    self->is_finished = true;
    lr_text last;
    LR_TRY(lr_output_finish(&self->sink.output, &last, fault));
    return write_after_unwritten(self, &last, 1, fault);
}

static lr_status seal(lr_sink *sink, lr_fault *fault)
{
    file_sink *self = (file_sink *)sink;
    LR_TRY(finish(self, fault));
    return lr_output_file_seal(&self->file, fault);
}

static lr_status put_in_place(lr_sink *sink, lr_fault *fault)
{
    return lr_output_file_put_in_place(&((file_sink *)sink)->file, fault);
}

static void free_sink(file_sink *self)
{
    lr_output_release(&self->sink.output);
    lr_compressed_append_free(self->compressed);
    lr_buffer_release(&self->unwritten);
    free(self);
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    file_sink *self = (file_sink *)sink;
    /* A stream cannot be taken back, so it gets the rows that are still held however a run ends. */
    const lr_status finished = self->file.mode == LR_OUTPUT_STREAM ? finish(self, fault) : LR_OK;
    const lr_status closed = lr_output_file_close(&self->file, keep, fault);
    free_sink(self);
    return closed != LR_OK ? closed : finished;
}

static const lr_sink_ops file_ops = {
    .write = write_chunk, .seal = seal, .close = close_sink, .put_in_place = put_in_place
};

/* A first write without rows makes a new file readable, and checks an old one before anything is
 * read. */
static lr_status begin_compressed(file_sink *self, const lr_sink_options *options, lr_fault *fault)
{
    self->file.compressed = self->compressed;
    self->file.block_end = lr_compressed_mark(self->compressed);
    self->file.is_given_up = options->environment.is_stopping;
    const lr_status status = write_compressed(self, NULL, 0, fault);
    if (status != LR_OK)
        (void)lr_output_file_close(&self->file, false, fault);
    return status;
}

static lr_status open_file(file_sink *self, const char *address, const lr_sink_options *options,
                           lr_output_choice choice, lr_fault *fault)
{
    /* A compressor that keeps rows back cannot be used, since their messages are acknowledged. */
    if (options->is_fed_by_queue && choice.name.compression) {
        LR_TRY(lr_compressed_append_new(choice.name.compression, &self->compressed, fault));
        choice.name.compression = NULL;
    }
    LR_TRY(lr_open_chosen_output(address, options, &choice, &self->sink.output, fault));
    struct stat old;
    if (options->is_fed_by_queue && self->sink.output.writer && !lr_is_standard_stream(address) &&
        lr_stat_output(address, &old) && old.st_size > 0)
        return lr_fail(fault, LR_USAGE,
                       "%s has a header already, so a queue's rows cannot be added to it; use "
                       "another file or --to jsonl",
                       address);
    LR_TRY(lr_output_file_open(&self->file, address, options->is_fed_by_queue,
                               options->environment.is_stopping, fault));
    self->joins_chunks =
        options->is_fed_by_files && self->file.is_regular && !self->sink.output.transcoding;
    return self->compressed ? begin_compressed(self, options, fault) : LR_OK;
}

lr_status lr_file_sink_open(const char *address, const lr_sink_options *options, lr_sink **out,
                            lr_fault *fault)
{
    lr_output_choice choice;
    LR_TRY(lr_choose_output(address, options, &choice, fault));
    if (options->is_fed_by_queue && lr_must_roll(choice.format))
        return lr_rolling_file_sink_open(address, options, out, fault);
    file_sink *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->sink.ops = &file_ops;
    const lr_status status = open_file(self, address, options, choice, fault);
    if (status == LR_OK)
        *out = &self->sink;
    else
        free_sink(self);
    return status;
}

lr_status lr_standard_error_sink(lr_sink **out)
{
    file_sink *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->sink.ops = &file_ops;
    self->sink.output.encoder = &lr_jsonl_encoder;
    lr_output_file_borrow(&self->file, STDERR_FILENO, "standard error");
    *out = &self->sink;
    return LR_OK;
}
