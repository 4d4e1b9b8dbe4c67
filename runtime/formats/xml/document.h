/* An XML document as a tree in the record's arena, which XPath 1.0 can search.
 *
 * The tree is built from the events of sax.h, so nothing outside the text is ever read. Namespaces
 * are not resolved: an element or an attribute goes by its name without the prefix. Comments and
 * processing instructions are left out. */
#pragma once

#include "runtime/formats/xml/library.h"

/* Rejects text that is not one well-formed document. */
lr_status lr_xml_parse(lr_context *cx, lr_text text, xmlDoc **out);

/* Whether the text declares a document type. */
bool lr_xml_has_doctype(lr_text text);

/* Appends all the text in a node, or the node as XML. */
void lr_xml_write_text(const xmlNode *node, lr_buffer *out);
void lr_xml_write(const xmlNode *node, lr_buffer *out);
