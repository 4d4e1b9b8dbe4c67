/* The size of a piece, and then an Avro container file. Its rows must be the same whether it comes
 * whole or in pieces. */
#include "runtime/formats/avro/write.h"
#include "tests/fuzz/framer.h"

static void run(lr_context *cx, lr_text input)
{
    if (input.length == 0)
        return;
    const lr_read_options read_options = { LR_FROM_AVRO, .limits = &fuzz_limits };
    require_pieces_agree(cx, &read_options, lr_text_slice(input, 1, input.length),
                         (uint8_t)input.data[0]);
}

#define FIELD(name, type) "{\"name\":\"" name "\",\"type\":" type "}"
#define RECORD(fields) "{\"type\":\"record\",\"name\":\"R\",\"fields\":[" fields "]}"
#define LOGICAL(base, name) "{\"type\":\"" base "\",\"logicalType\":\"" name "\""

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    const struct {
        const char *schema;
        lr_text datum;
    } files[] = {
        { RECORD(FIELD("a", "\"int\"") "," FIELD("b", "[\"null\",\"R\"]")), LR_TEXT("\2\2\4\0") },
        { "[\"null\"," RECORD("{\"name\":\"a\",\"column\":\"a b\",\"type\":\"string\"}") "]",
          LR_TEXT("\2\4hi") },
        { "{\"type\":\"map\",\"values\":{\"type\":\"array\",\"items\":\"null\"}}",
          LR_TEXT("\2\2k\5\0\0\0") },
        { "[{\"type\":\"enum\",\"name\":\"E\",\"symbols\":[\"A\"]},\"float\",\"boolean\"]",
          LR_TEXT("\0\0") },
        { LOGICAL("bytes", "decimal") ",\"precision\":9,\"scale\":2}", LR_TEXT("\4\4\xE2") },
        { LOGICAL("fixed", "duration") ",\"name\":\"F\",\"size\":12}", LR_TEXT("twelve bytes") },
        { LOGICAL("fixed", "uuid") ",\"name\":\"F\",\"size\":16}", LR_TEXT("sixteen bytes...") },
        { "[" LOGICAL("int", "time-millis") "}," LOGICAL("long", "timestamp-millis") "}]",
          LR_TEXT("\2\x80\x80\1") },
        { "[" LOGICAL("int", "date") "}," LOGICAL("string", "datetime") "}]",
          LR_TEXT("\2 2024-03-01T10:15") },
        { "{\"type\":\"string\",\"sqlType\":\"JSON\"}", LR_TEXT("\6[1]") },
    };
    static const char *const codecs[] = { "null", "deflate", "snappy" };
    const lr_text marker = LR_TEXT("0123456789abcdef");
    if (!lr_text_starts_with(example.recipe, LR_TEXT("parse-as-avro-file")))
        return;
    for (size_t i = 0; i < LR_COUNT(files) * LR_COUNT(codecs); i++) {
        const lr_avro_codec *codec = lr_avro_codec_named(lr_text_of(codecs[i % LR_COUNT(codecs)]));
        lr_text block = files[i / LR_COUNT(codecs)].datum;
        lr_buffer packed = lr_scratch(cx);
        if (codec->codec) {
            require_ok(cx, lr_avro_compress(codec, block, &packed, &cx->fault));
            block = lr_buffer_view(&packed);
        }
        lr_buffer input = lr_scratch(cx);
        lr_buffer_put(&input, (char)i);
        lr_avro_put_header(lr_text_of(files[i / LR_COUNT(codecs)].schema), codec->name, marker,
                           &input);
        for (size_t copy = 0; copy < 2; copy++) {
            lr_avro_open_block(1, block.length, &input);
            lr_buffer_text(&input, block);
            lr_buffer_text(&input, marker);
        }
        consume(lr_buffer_view(&input));
    }
}

const fuzz_target fuzz_avro = { "avro", run, seed };
