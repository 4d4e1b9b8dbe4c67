#include "runtime/formats/xml/sax.h"

#include "runtime/formats/xml/library.h"

#include <sys/param.h>

/* libxml2 takes quadratic time over many distinct names, and over many attributes in one tag. Each
 * piece of input that it reads is charged for them, once there are more than documents have. */
enum {
    FREE_NAMES = 4096,
    NAMES_PER_STEP = 8,
    FREE_ATTRIBUTE_SLOTS = 1024,
    STEPS_PER_ATTRIBUTE_SLOT = 8,
};

/* Making a parser costs more than reading a small document, so each context keeps its last. A
 * parser never forgets a name, and is let go well before it has enough of them to be charged. */
enum { MAX_KEPT_NAME_BYTES = 2 * FREE_NAMES };

/* Within 250 bytes of its input's end, libxml2 looks for more at every token, which is a third of
 * the work on a small record. So a text that it would read in one piece gets spaces after it. */
enum { PIECE_BYTES = 4000, PADDING_BYTES = 256 };

typedef struct kept_parser {
    const lr_libxml2 *xml;
    xmlParserCtxt *parser; /* NULL while it is in use */
} kept_parser;

typedef struct sax_reader {
    lr_context *cx;
    const lr_libxml2 *xml;
    xmlParserCtxt *parser;
    lr_text unread;
    size_t consumed;
    const lr_sax_handlers *handlers;
    void *state;
    lr_status status; /* LR_END once the root has closed */
    uint64_t depth;
    uint64_t bytes_since_tag;
    uint64_t longest_entity; /* bounds what any declared entity would expand to */
    xmlEntity stand_in;
    lr_buffer reference;
} sax_reader;

static lr_status charge_for_piece(sax_reader *reader, size_t size)
{
    lr_context *cx = reader->cx;
    reader->bytes_since_tag += size;
    if (reader->bytes_since_tag > cx->limits.record_bytes)
        return lr_reject_limit(cx, record_bytes);
    const int32_t names = reader->xml->xmlDictSize(reader->parser->dict);
    const int32_t slots = reader->parser->maxatts;
    if (names > FREE_NAMES)
        LR_TRY(lr_spend(cx, (uint64_t)names / NAMES_PER_STEP));
    if (slots > FREE_ATTRIBUTE_SLOTS)
        LR_TRY(lr_spend(cx, (uint64_t)slots * STEPS_PER_ATTRIBUTE_SLOT));
    return LR_OK;
}

/* Ending the input is how a fault stops the parser: xmlStopParser is not safe in every callback. */
static int on_read(void *data, char *bytes, int room)
{
    sax_reader *reader = data;
    lr_text *unread = &reader->unread;
    const size_t size = MIN((size_t)room, unread->length);
    memcpy(bytes, unread->data, size);
    *unread = lr_text_slice(*unread, size, unread->length);
    if (reader->status == LR_OK)
        reader->status = charge_for_piece(reader, size);
    return reader->status == LR_OK ? (int)size : 0;
}

static void finish(sax_reader *reader)
{
    reader->status = LR_END;
    const long consumed = reader->xml->xmlByteConsumed(reader->parser);
    reader->consumed = consumed > 0 ? (size_t)consumed : 0;
}

static void on_open(void *data, const xmlChar *name, const xmlChar **attributes)
{
    static const char *const none[] = { NULL };
    sax_reader *reader = data;
    if (reader->status != LR_OK)
        return;
    reader->bytes_since_tag = 0;
    if (++reader->depth > reader->cx->limits.depth)
        reader->status = lr_reject_limit(reader->cx, depth);
    else
        reader->status = reader->handlers->open(reader->state, (const char *)name,
                                                attributes ? (lr_sax_attributes)attributes : none);
}

static void on_close(void *data, const xmlChar *name)
{
    sax_reader *reader = data;
    if (reader->status == LR_OK && reader->handlers->close)
        reader->status = reader->handlers->close(reader->state, (const char *)name);
    if (reader->status == LR_OK && --reader->depth == 0) {
        finish(reader);
        reader->xml->xmlStopParser(reader->parser);
    }
}

static void on_text(void *data, const xmlChar *chars, int length)
{
    sax_reader *reader = data;
    const lr_text piece = { (const char *)chars, (size_t)length };
    if (reader->status == LR_OK && reader->handlers->text)
        reader->status = reader->handlers->text(reader->state, piece);
}

static void on_cdata(void *data, const xmlChar *chars, int length)
{
    sax_reader *reader = data;
    const lr_text section = { (const char *)chars, (size_t)length };
    if (reader->status == LR_OK && reader->handlers->cdata)
        reader->status = reader->handlers->cdata(reader->state, section);
}

/* libxml2 hands a predefined entity's content over as text, and in an attribute copies the
 * reference to a general one. Either way the reference comes out as it was written. */
static xmlEntity *on_reference(void *data, const xmlChar *name)
{
    static xmlChar nothing[] = "";
    sax_reader *reader = data;
    reader->stand_in = (xmlEntity){ .type = XML_ENTITY_DECL,
                                    .etype = XML_INTERNAL_GENERAL_ENTITY,
                                    .name = name,
                                    .content = nothing,
                                    .orig = nothing };
    if (reader->parser->instate == XML_PARSER_ATTRIBUTE_VALUE)
        return &reader->stand_in;
    lr_buffer_clear(&reader->reference);
    lr_buffer_printf(&reader->reference, "&%s;", (const char *)name);
    if (reader->reference.failed)
        reader->status = LR_NOMEM;
    reader->stand_in.etype = XML_INTERNAL_PREDEFINED_ENTITY;
    reader->stand_in.content =
        reader->reference.failed ? nothing : (xmlChar *)reader->reference.data;
    return &reader->stand_in;
}

/* Entities that multiply one another are an attack, and are not passed on as if they were data.
 * Each reference is counted as the longest entity so far. */
static void check_entity_size(sax_reader *reader, const xmlChar *content)
{
    uint64_t size = 0;
    for (const xmlChar *at = content; at && *at && reader->status == LR_OK; at++) {
        size += *at == '&' && at[1] != '#' ? reader->longest_entity : 1;
        if (size > reader->cx->limits.record_bytes) {
            lr_fault *fault = &reader->cx->fault;
            reader->status = lr_reject_limit(reader->cx, record_bytes);
            lr_fault_set(fault, fault->code, "the XML entities would expand to %s", fault->message);
        }
    }
    if (size > reader->longest_entity)
        reader->longest_entity = size;
}

static void on_entity(void *data, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id, xmlChar *content)
{
    (void)public_id, (void)system_id;
    sax_reader *reader = data;
    if (!reader->handlers->entity) {
        check_entity_size(reader, content);
    } else if (type == XML_INTERNAL_PARAMETER_ENTITY || type == XML_EXTERNAL_PARAMETER_ENTITY) {
        /* This makes a reference to it, which is never expanded, no more than a warning. */
        reader->parser->hasPErefs = 1;
    } else if (reader->status == LR_OK) {
        const lr_text replacement = content ? lr_text_of((const char *)content) : (lr_text){ 0 };
        reader->status = reader->handlers->entity(reader->state, (const char *)name, replacement);
    }
}

static void on_error(void *data, const xmlError *error)
{
    sax_reader *reader = data;
    if (reader->status != LR_OK)
        return;
    if (error->code == XML_ERR_NO_MEMORY) {
        reader->status = LR_NOMEM;
    } else if (error->code == XML_ERR_DOCUMENT_EMPTY) {
        finish(reader);
    } else if (error->level == XML_ERR_FATAL) {
        const char *message = error->message ? error->message : "";
        reader->status = lr_reject(reader->cx, "the XML is malformed on line %d: %.*s", error->line,
                                   (int)strcspn(message, "\n"), message);
    }
}

static xmlParserCtxt *new_parser(const lr_libxml2 *xml)
{
    xmlParserCtxt *parser = xml->xmlNewParserCtxt();
    /* The first SAX interface knows no namespaces, so prefixes and `xmlns` are ordinary. */
    if (parser)
        *parser->sax = (xmlSAXHandler){ .startElement = on_open,
                                        .endElement = on_close,
                                        .characters = on_text,
                                        .ignorableWhitespace = on_text,
                                        .cdataBlock = on_cdata,
                                        .getEntity = on_reference,
                                        .entityDecl = on_entity,
                                        .initialized = 1 };
    return parser;
}

static void release_parser(void *state)
{
    const kept_parser *kept = state;
    if (kept->parser)
        kept->xml->xmlFreeParserCtxt(kept->parser);
}

static xmlDoc *read_document(sax_reader *reader)
{
    const int options = XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC;
    const lr_text *text = &reader->unread;
    if (text->length > PIECE_BYTES)
        return reader->xml->xmlCtxtReadIO(reader->parser, on_read, NULL, reader, NULL, NULL,
                                          options);
    char padded[PIECE_BYTES + PADDING_BYTES];
    memcpy(padded, text->data, text->length);
    memset(padded + text->length, ' ', PADDING_BYTES);
    return reader->xml->xmlCtxtReadMemory(reader->parser, padded, (int)text->length + PADDING_BYTES,
                                          NULL, NULL, options);
}

static void run_parser(sax_reader *reader)
{
    static const lr_local_kind kept_kind = { sizeof(kept_parser), release_parser };
    const lr_libxml2 *xml = reader->xml;
    kept_parser *kept = lr_context_local(reader->cx, &kept_kind);
    xmlParserCtxt *parser = !kept ? NULL : kept->parser ? kept->parser : new_parser(xml);
    if (!parser) {
        reader->status = LR_NOMEM;
        return;
    }
    kept->parser = NULL;
    reader->parser = parser;
    parser->userData = reader;
    xml->xmlFreeDoc(read_document(reader));
    if (reader->status == LR_END && !kept->parser && parser->maxatts <= FREE_ATTRIBUTE_SLOTS &&
        xml->xmlDictGetUsage(parser->dict) <= MAX_KEPT_NAME_BYTES)
        *kept = (kept_parser){ xml, parser };
    else
        xml->xmlFreeParserCtxt(parser);
}

lr_status lr_sax_parse_text(lr_context *cx, lr_text text, const lr_sax_handlers *handlers,
                            void *state, size_t *consumed)
{
    sax_reader reader = { .cx = cx,
                          .xml = lr_libxml2_start(cx),
                          .unread = text,
                          .handlers = handlers,
                          .state = state,
                          .reference = lr_scratch(cx) };
    if (!reader.xml)
        return LR_REJECT;
    /* The handler belongs to this thread. Without one, libxml2 prints. */
    reader.xml->xmlSetStructuredErrorFunc(&reader, (xmlStructuredErrorFunc)on_error);
    run_parser(&reader);
    reader.xml->xmlSetStructuredErrorFunc(NULL, NULL);
    if (reader.status == LR_OK)
        return lr_reject(cx, "the XML ends before its root element does");
    if (reader.status != LR_END)
        return reader.status;
    *consumed = MIN(reader.consumed, text.length);
    return LR_OK;
}

lr_status lr_sax_value(lr_context *cx, const char *raw, lr_text *out)
{
    /* This is all that libxml2 leaves encoded, to tell an ampersand from a reference. */
    static const char ampersand[] = "&#38;";
    const size_t encoded_length = sizeof ampersand - 1;
    char *value = lr_arena_alloc(&cx->arena, strlen(raw));
    if (!value)
        return LR_NOMEM;
    size_t length = 0;
    while (*raw) {
        value[length++] = *raw;
        raw += *raw == '&' && strncmp(raw, ampersand, encoded_length) == 0 ? encoded_length : 1;
    }
    *out = (lr_text){ value, length };
    return LR_OK;
}
