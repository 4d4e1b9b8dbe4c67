/* The size of a piece, with a bit for short records, and then XML whose records are `i`. They must
 * be the same whether it comes whole or in pieces. */
#include "tests/fuzz/framer.h"

enum { SHORT_RECORDS = 0x80, SHORT_RECORD_BYTES = 40 };

static void run(lr_context *cx, lr_text input)
{
    if (input.length == 0)
        return;
    const uint8_t choice = (uint8_t)input.data[0];
    lr_limits limits = fuzz_limits;
    if (choice & SHORT_RECORDS)
        limits.record_bytes = SHORT_RECORD_BYTES;
    const lr_read_options read_options = { LR_FROM_XML, .limits = &limits, .record_element = "i" };
    require_pieces_agree(cx, &read_options, lr_text_slice(input, 1, input.length),
                         choice & ~SHORT_RECORDS);
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    static const char *const files[] = {
        "\1<?xml version='1.0' encoding='ISO-8859-1'?><r><i a='>'/><g><n:i>\xE9</n:i></g></r>",
        "\2<r><!-- <i/> --><i><i xml:space='preserve'> <![CDATA[</i>]]><?p </i>?></i><r/></i></r>",
        "\3<!DOCTYPE i [<!ENTITY a \"<b c='&d;'/>\"><!ENTITY d '\"&#38;#60;'>]><i e='&d;'>&a;</i>",
        "\3<!DOCTYPE r [<!ENTITY % p SYSTEM 'p'>%p;<!-- ] --><!ENTITY x SYSTEM 'x'>]>&x;<i>&x;</i>",
        "\x84<r><i>open<i><b xmlns:x='u' x:nil='true'/>and longer than a short one</i></b></r>",
        "\5<i><![CDATA[open</i><i a='<'/><?xml version='1.0'?><i>1</i>",
    };
    if (!lr_text_starts_with(example.recipe, LR_TEXT("parse-xml-to-json")))
        return;
    for (size_t i = 0; i < LR_COUNT(files); i++)
        consume(lr_text_of(files[i]));
    fuzz_seed_strings(cx, example, LR_TEXT("\6<i/>"), consume);
}

const fuzz_target fuzz_xml = { "xml", run, seed };
