/* The nodes are libxml2's structs, but lariat allocates them, and libxml2 never frees them. Each
 * element and attribute has its name as it was written in `_private`. */
#include "runtime/formats/xml/document.h"

#include "runtime/formats/xml/sax.h"
#include "runtime/text/utf8.h"

typedef struct builder {
    lr_context *cx;
    xmlNode *open; /* the innermost element that is not closed, or else the document */
    lr_buffer run; /* the text since the last tag */
} builder;

/* An attribute and a document start with the same members as any other node, which libxml2 itself
 * relies on. */
static xmlNode *new_node(builder *b, xmlElementType type, xmlNode *parent, const char *name)
{
    xmlNode *node = LR_NEW(&b->cx->arena, xmlNode);
    char *written = lr_arena_copy(&b->cx->arena, lr_text_of(name));
    if (!node || !written)
        return NULL;
    const char *colon = strchr(written, ':');
    *node = (xmlNode){ ._private = written,
                       .type = type,
                       .name = (const xmlChar *)(colon ? colon + 1 : written),
                       .parent = parent,
                       .doc = parent->doc };
    if (type != XML_ATTRIBUTE_NODE) {
        node->prev = parent->last;
        *(parent->last ? &parent->last->next : &parent->children) = node;
        parent->last = node;
    }
    return node;
}

static lr_status add_text_node(builder *b, xmlNode *parent, lr_text text)
{
    xmlNode *node = new_node(b, XML_TEXT_NODE, parent, "text");
    if (node)
        node->content = (xmlChar *)lr_arena_copy(&b->cx->arena, text);
    return node && node->content ? LR_OK : LR_NOMEM;
}

static lr_status end_run(builder *b)
{
    const lr_text text = lr_buffer_view(&b->run);
    lr_buffer_clear(&b->run);
    return text.length > 0 ? add_text_node(b, b->open, text) : LR_OK;
}

static lr_status add_text(void *state, lr_text piece)
{
    builder *b = state;
    lr_buffer_text(&b->run, piece);
    return lr_buffer_status(&b->run);
}

static lr_status open_element(void *state, const char *name, lr_sax_attributes attributes)
{
    builder *b = state;
    LR_TRY(end_run(b));
    xmlNode *element = new_node(b, XML_ELEMENT_NODE, b->open, name);
    if (!element)
        return LR_NOMEM;
    b->open = element;
    for (xmlNode *last = NULL; *attributes; attributes += 2) {
        xmlNode *attribute = new_node(b, XML_ATTRIBUTE_NODE, element, attributes[0]);
        lr_text value;
        LR_TRY(attribute ? lr_sax_value(b->cx, attributes[1], &value) : LR_NOMEM);
        LR_TRY(add_text_node(b, attribute, value));
        attribute->prev = last;
        if (last)
            last->next = attribute;
        else
            element->properties = (xmlAttr *)attribute;
        last = attribute;
    }
    return LR_OK;
}

static lr_status close_element(void *state, const char *name)
{
    (void)name;
    builder *b = state;
    LR_TRY(end_run(b));
    b->open = b->open->parent;
    return LR_OK;
}

/* Passes over the white space, comments and processing instructions that may be around the root. */
static lr_text skip_remarks(lr_text text)
{
    for (;;) {
        text = lr_text_trim(text);
        const lr_text end = lr_text_starts_with(text, LR_TEXT("<!--")) ? LR_TEXT("-->")
                            : lr_text_starts_with(text, LR_TEXT("<?")) ? LR_TEXT("?>")
                                                                       : LR_TEXT("");
        const size_t at = end.length > 0 ? lr_text_find(text, end, 0) : LR_NO_POSITION;
        if (at == LR_NO_POSITION)
            return text;
        text = lr_text_slice(text, at + end.length, text.length);
    }
}

bool lr_xml_has_doctype(lr_text text)
{
    return lr_text_starts_with(skip_remarks(lr_text_without_mark(text)), LR_TEXT("<!DOCTYPE"));
}

lr_status lr_xml_parse(lr_context *cx, lr_text text, xmlDoc **out)
{
    static const lr_sax_handlers handlers = { open_element, close_element, add_text, add_text };
    xmlNode *top = lr_arena_array(&cx->arena, 1, sizeof(xmlDoc));
    if (!top)
        return LR_NOMEM;
    top->type = XML_DOCUMENT_NODE;
    top->doc = *out = (xmlDoc *)top;
    builder b = { cx, top, lr_scratch(cx) };
    size_t consumed = 0;
    text = lr_text_without_mark(text);
    LR_TRY(lr_sax_parse_text(cx, text, &handlers, &b, &consumed));
    if (!top->children)
        return lr_reject(cx, "`%.*s` does not start with an XML element", LR_SHOW(text));
    if (consumed < text.length &&
        skip_remarks(lr_text_slice(text, consumed, text.length)).length > 0)
        return lr_reject(cx, "the XML goes on after its root element");
    /* Numbering the elements lets XPath sort them without walking the tree. */
    const lr_libxml2 *xml = lr_libxml2_start(cx);
    if (!xml)
        return LR_REJECT;
    (void)xml->xmlXPathOrderDocElems(*out);
    return LR_OK;
}

void lr_xml_write_text(const xmlNode *node, lr_buffer *out)
{
    if (node->type == XML_TEXT_NODE)
        lr_buffer_string(out, (const char *)node->content);
    for (const xmlNode *child = node->children; child; child = child->next)
        lr_xml_write_text(child, out);
}

static void write_escaped(const xmlNode *text, lr_buffer *out)
{
    const bool is_value = text->parent->type == XML_ATTRIBUTE_NODE;
    for (const char *at = (const char *)text->content; *at; at++) {
        if (*at == '&' || *at == '<' || *at == '>')
            lr_buffer_string(out, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "&gt;");
        else if (is_value && *at == '"')
            lr_buffer_string(out, "&quot;");
        else if (*at == '\r' || (is_value && (*at == '\n' || *at == '\t')))
            lr_buffer_printf(out, "&#%d;", *at);
        else
            lr_buffer_put(out, *at);
    }
}

void lr_xml_write(const xmlNode *node, lr_buffer *out)
{
    const char *name = node->_private;
    const bool is_element = node->type == XML_ELEMENT_NODE;
    if (node->type == XML_TEXT_NODE)
        write_escaped(node, out);
    if (is_element) {
        lr_buffer_printf(out, "<%s", name);
        for (const xmlNode *each = (const xmlNode *)node->properties; each; each = each->next) {
            lr_buffer_printf(out, " %s=\"", (const char *)each->_private);
            write_escaped(each->children, out);
            lr_buffer_put(out, '"');
        }
        lr_buffer_string(out, node->children ? ">" : "/>");
    }
    for (const xmlNode *child = node->children; child; child = child->next)
        lr_xml_write(child, out);
    if (is_element && node->children)
        lr_buffer_printf(out, "</%s>", name);
}
