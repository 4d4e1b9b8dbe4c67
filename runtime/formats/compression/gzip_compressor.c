/* gzip is several times slower than anything else that a run does, so it is done in parallel.
 *
 * The input is cut into blocks. Each is deflated by itself, in a thread of its own, with the end of
 * the block before it as its dictionary, and is padded to a whole byte. Joined in order, the blocks
 * are one deflate stream, whose bytes do not depend on the number of threads. The blocks form a
 * ring: one is being filled, and the one after it is the oldest that has not been given out. */
#include "runtime/formats/compression/compress.h"

#include "runtime/base/thread.h"

#include <stdlib.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK_BYTES = 512 << 10,
    WINDOW_BYTES = 1 << MAX_WBITS,
    FLUSH_BYTES = 16, /* deflateBound leaves out what pads a block */
    MEMORY_LEVEL = 8,
    MAX_THREADS = 16,
};

typedef struct block {
    lr_buffer input; /* the dictionary, and then the block's own bytes */
    size_t dictionary_length;
    bool is_last;

    z_stream stream;
    lr_buffer output;
    uLong checksum;
    lr_status status;

    pthread_t thread;
    bool has_thread;
    bool is_started;
} block;

typedef struct gzip_compressor {
    lr_transcoder transcoder;
    bool has_header;
    uLong checksum; /* these two are of the blocks that have been given out */
    uint64_t length;
    uint32_t current;
    uint32_t block_count;
    block blocks[];
} gzip_compressor;

static lr_text own_bytes(const block *each)
{
    return lr_text_slice(lr_buffer_view(&each->input), each->dictionary_length, each->input.length);
}

static lr_status deflate_block(block *each)
{
    z_stream *stream = &each->stream;
    const lr_text bytes = own_bytes(each);
    if (stream->state ? deflateReset(stream) != Z_OK
                      : deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
                                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return LR_NOMEM;
    if (each->dictionary_length > 0)
        (void)deflateSetDictionary(stream, (const Bytef *)each->input.data,
                                   (uInt)each->dictionary_length);
    const size_t room = deflateBound(stream, bytes.length) + FLUSH_BYTES;
    lr_buffer_clear(&each->output);
    stream->next_out = (Bytef *)lr_buffer_reserve(&each->output, room);
    if (!stream->next_out)
        return LR_NOMEM;
    stream->avail_out = (uInt)room;
    stream->next_in = (const Bytef *)bytes.data;
    stream->avail_in = (uInt)bytes.length;
    (void)deflate(stream, each->is_last ? Z_FINISH : Z_SYNC_FLUSH);
    each->output.length = room - stream->avail_out;
    each->checksum = crc32_z(0, (const Bytef *)bytes.data, bytes.length);
    return stream->avail_out > 0 ? LR_OK : LR_NOMEM;
}

static void *run_block(void *argument)
{
    block *each = argument;
    each->status = deflate_block(each);
    return NULL;
}

static void join_block(block *each)
{
    if (each->has_thread)
        pthread_join(each->thread, NULL);
    each->has_thread = false;
}

static lr_status give_block(gzip_compressor *self, block *each, lr_buffer *out)
{
    /* The header has no name and no time, so that the same rows give the same file. */
    static const uint8_t header[] = { 0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3 };
    if (!each->is_started)
        return LR_OK;
    join_block(each);
    each->is_started = false;
    LR_TRY(each->status);
    if (!self->has_header)
        lr_buffer_append(out, header, sizeof header);
    self->has_header = true;
    lr_buffer_text(out, lr_buffer_view(&each->output));
    const size_t length = own_bytes(each).length;
    self->checksum = crc32_combine(self->checksum, each->checksum, (z_off_t)length);
    self->length += length;
    return lr_buffer_status(out);
}

static void start_block(gzip_compressor *self, bool is_last)
{
    block *full = &self->blocks[self->current];
    full->is_last = is_last;
    full->is_started = true;
    full->has_thread = !is_last && self->block_count > 1 &&
                       lr_start_thread(&full->thread, run_block, full) == LR_OK;
    if (!full->has_thread)
        (void)run_block(full);
}

static block *advance(gzip_compressor *self)
{
    self->current = (self->current + 1) % self->block_count;
    return &self->blocks[self->current];
}

static lr_status pass_on_block(gzip_compressor *self, lr_buffer *out)
{
    const lr_text full = lr_buffer_view(&self->blocks[self->current].input);
    start_block(self, false);
    block *next = advance(self);
    LR_TRY(give_block(self, next, out));
    /* In a ring of one this copies within a buffer, whose two ends are far apart. */
    lr_buffer_clear(&next->input);
    lr_buffer_text(&next->input, lr_text_slice(full, full.length - WINDOW_BYTES, full.length));
    next->dictionary_length = next->input.length;
    return lr_buffer_status(&next->input);
}

static lr_status add(lr_transcoder *transcoder, lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    (void)fault;
    gzip_compressor *self = (gzip_compressor *)transcoder;
    while (bytes.length > 0) {
        lr_buffer *input = &self->blocks[self->current].input;
        const size_t taken = MIN(bytes.length, BLOCK_BYTES - input->length);
        lr_buffer_append(input, bytes.data, taken);
        LR_TRY(lr_buffer_status(input));
        bytes = lr_text_slice(bytes, taken, bytes.length);
        if (input->length == BLOCK_BYTES)
            LR_TRY(pass_on_block(self, out));
    }
    return LR_OK;
}

static lr_status finish(lr_transcoder *transcoder, lr_buffer *out, lr_fault *fault)
{
    (void)fault;
    gzip_compressor *self = (gzip_compressor *)transcoder;
    start_block(self, true);
    for (uint32_t i = 0; i < self->block_count; i++)
        LR_TRY(give_block(self, advance(self), out));
    const uint32_t trailer[] = { htole32((uint32_t)self->checksum),
                                 htole32((uint32_t)self->length) };
    lr_buffer_append(out, trailer, sizeof trailer);
    lr_buffer_clear(&self->blocks[self->current].input);
    self->blocks[self->current].dictionary_length = 0;
    self->has_header = false;
    self->checksum = self->length = 0;
    return lr_buffer_status(out);
}

static void free_compressor(lr_transcoder *transcoder)
{
    gzip_compressor *self = (gzip_compressor *)transcoder;
    for (block *each = self->blocks; each < self->blocks + self->block_count; each++) {
        join_block(each);
        (void)deflateEnd(&each->stream);
        lr_buffer_release(&each->input);
        lr_buffer_release(&each->output);
    }
    free(self);
}

lr_status lr_gzip_compressor_open(uint32_t max_threads, lr_transcoder **out, lr_fault *fault)
{
    (void)fault;
    const uint32_t block_count = max_threads > 1 ? MIN(max_threads, MAX_THREADS) + 1 : 1;
    gzip_compressor *self = calloc(1, sizeof *self + block_count * sizeof(block));
    if (!self)
        return LR_NOMEM;
    self->transcoder = (lr_transcoder){ .add = add, .finish = finish, .free = free_compressor };
    self->block_count = block_count;
    *out = &self->transcoder;
    return LR_OK;
}
