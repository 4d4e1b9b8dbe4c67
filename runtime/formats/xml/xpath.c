#include "runtime/formats/xml/xpath.h"

#include "runtime/text/utf8.h"

typedef struct searcher {
    const lr_libxml2 *xml;
    xmlXPathContext *context;
} searcher;

static void free_searcher(void *state)
{
    const searcher *self = state;
    if (self->context)
        self->xml->xmlXPathFreeContext(self->context);
}

static lr_status find_searcher(lr_context *cx, searcher **out)
{
    static const lr_local_kind kind = { sizeof(searcher), free_searcher };
    searcher *self = *out = lr_context_local(cx, &kind);
    if (!self || self->context)
        return self ? LR_OK : LR_NOMEM;
    if (!(self->xml = lr_libxml2_start(cx)))
        return LR_REJECT;
    self->context = self->xml->xmlXPathNewContext(NULL);
    return self->context ? LR_OK : LR_NOMEM;
}

/* Without a handler, libxml2 prints its messages. */
static void ignore_message(void *state, const char *format, ...)
{
    (void)state, (void)format;
}

/* On LR_OK the caller frees the result. */
static lr_status evaluate(lr_context *cx, const searcher *self, const char *path, xmlDoc *document,
                          xmlXPathObject **out)
{
    xmlXPathContext *context = self->context;
    context->doc = document;
    context->node = (xmlNode *)document;
    context->opCount = 0;
    context->opLimit = cx->steps_left > 0 ? cx->steps_left : 1;
    self->xml->xmlSetGenericErrorFunc(NULL, ignore_message);
    *out = self->xml->xmlXPathEval((const xmlChar *)path, context);
    self->xml->xmlSetGenericErrorFunc(NULL, NULL);
    if (*out) {
        cx->steps_left -= context->opCount < cx->steps_left ? context->opCount : cx->steps_left;
        return LR_OK;
    }
    if (context->opCount >= context->opLimit)
        return lr_reject_limit(cx, steps);
    return lr_reject(cx, "`%.*s` is not valid XPath 1.0", LR_SHOW(lr_text_of(path)));
}

static bool is_in_name(char c)
{
    return lr_is_letter(c) || lr_is_digit(c) || c == '_' || c == '-' || c == '.' ||
           (uint8_t)c >= LR_ASCII_END;
}

/* A prefix is a name before a single colon, outside quotes. */
static char *without_prefixes(lr_arena *arena, lr_text text)
{
    char *path = lr_arena_copy(arena, text);
    size_t length = 0;
    char quote = '\0';
    for (size_t at = 0; path && at < text.length; at++) {
        const char c = text.data[at];
        if (quote ? c == quote : c == '"' || c == '\'')
            quote = (char)(quote ? '\0' : c);
        const bool ends_prefix = !quote && c == ':' && at > 0 && is_in_name(text.data[at - 1]) &&
                                 at + 1 < text.length && text.data[at + 1] != ':';
        while (ends_prefix && length > 0 && is_in_name(path[length - 1]))
            length--;
        if (!ends_prefix)
            path[length++] = c;
    }
    if (path)
        path[length] = '\0';
    return path;
}

/* The type of a path's result does not depend on the document, so an empty one shows it. */
lr_status lr_xpath_compile(lr_context *cx, lr_text text, lr_xpath *out)
{
    searcher *self = NULL;
    xmlDoc empty = { .type = XML_DOCUMENT_NODE, .doc = &empty };
    xmlXPathObject *result = NULL;
    if (!(out->text = without_prefixes(&cx->arena, text)))
        return LR_NOMEM;
    LR_TRY(find_searcher(cx, &self));
    LR_TRY(evaluate(cx, self, out->text, &empty, &result));
    out->selects_nodes = result->type == XPATH_NODESET;
    self->xml->xmlXPathFreeObject(result);
    return LR_OK;
}

lr_status lr_xpath_select(lr_context *cx, const lr_xpath *path, xmlDoc *document,
                          const xmlNode **first, uint32_t *count)
{
    if (!path->selects_nodes)
        return lr_reject(cx, "`%.*s` does not select nodes", LR_SHOW(lr_text_of(path->text)));
    searcher *self = NULL;
    xmlXPathObject *result = NULL;
    LR_TRY(find_searcher(cx, &self));
    LR_TRY(evaluate(cx, self, path->text, document, &result));
    const xmlNodeSet *found = result->nodesetval;
    /* A namespace node belongs to the result, and is not a node of the tree. */
    const bool has_node =
        found && found->nodeNr > 0 && found->nodeTab[0]->type != XML_NAMESPACE_DECL;
    *count = has_node ? (uint32_t)found->nodeNr : 0;
    *first = has_node ? found->nodeTab[0] : NULL;
    self->xml->xmlXPathFreeObject(result);
    return LR_OK;
}
