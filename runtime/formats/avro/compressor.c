/* The writer makes an uncompressed container file. This walks it, and writes each part again as
 * soon as the whole of it has come. */
#include "runtime/formats/avro/compressor.h"

#include "runtime/formats/avro/write.h"
#include "runtime/formats/unpack.h"
#include "runtime/formats/writer.h"

#include <stdlib.h>

typedef struct compressor {
    lr_transcoder transcoder;
    const lr_avro_codec *codec;
    lr_context *cx;
    bool has_header;
    lr_avro_header header;
    lr_buffer pending;
    lr_buffer packed;
} compressor;

static lr_status take_part(compressor *self, lr_text *rest, lr_buffer *out)
{
    const lr_text marker = { self->header.marker, LR_AVRO_MARKER_SIZE };
    if (!self->has_header) {
        LR_TRY(lr_avro_take_header(self->cx, rest, &self->header));
        self->has_header = true;
        lr_avro_put_header(self->header.schema, self->codec->name, marker, out);
        return LR_OK;
    }
    lr_avro_block block;
    LR_TRY(lr_avro_take_block(self->cx, &self->header, rest, UINT64_MAX, NULL, &block));
    LR_TRY(lr_avro_compress(self->codec, block.datums, &self->packed, &self->cx->fault));
    lr_avro_open_block(block.count, self->packed.length, out);
    lr_buffer_text(out, lr_buffer_view(&self->packed));
    lr_buffer_text(out, marker);
    return LR_OK;
}

static lr_status add(lr_transcoder *transcoder, lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    compressor *self = (compressor *)transcoder;
    lr_buffer_text(&self->pending, bytes);
    lr_text rest = lr_buffer_view(&self->pending);
    lr_status status = lr_buffer_status(&self->pending);
    while (status == LR_OK)
        status = take_part(self, &rest, out);
    lr_buffer_consume(&self->pending, self->pending.length - rest.length);
    if (status == LR_AGAIN || status == LR_NOMEM)
        return status == LR_AGAIN ? lr_buffer_status(out) : status;
    return lr_fail(fault, LR_IO, "cannot compress the Avro file: %s", self->cx->fault.message);
}

static lr_status finish(lr_transcoder *transcoder, lr_buffer *out, lr_fault *fault)
{
    (void)out, (void)fault;
    ((compressor *)transcoder)->has_header = false;
    return LR_OK;
}

static void free_compressor(lr_transcoder *transcoder)
{
    compressor *self = (compressor *)transcoder;
    lr_context_free(self->cx);
    lr_buffer_release(&self->pending);
    lr_buffer_release(&self->packed);
    free(self);
}

lr_status lr_avro_compressor_open(const lr_writer *writer, lr_transcoder **out, lr_fault *fault)
{
    const lr_avro_codec *codec = lr_avro_codec_named(lr_text_of(writer->options.codec));
    if (!codec || (codec->codec != &lr_deflate && codec->codec != &lr_snappy))
        return lr_fail(fault, LR_USAGE, "lariat writes Avro with `deflate` or `snappy`, not `%s`",
                       writer->options.codec);
    compressor *self = malloc(sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (compressor){ { add, finish, free_compressor }, codec, lr_context_new(NULL) };
    /* An empty block shows that the library is there before any input is read. */
    const lr_status status =
        self->cx ? lr_avro_compress(codec, LR_TEXT(""), &self->packed, fault) : LR_NOMEM;
    if (status == LR_OK)
        *out = &self->transcoder;
    else
        free_compressor(&self->transcoder);
    return status;
}
