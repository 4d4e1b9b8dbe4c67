/* XPath 1.0 over the trees of document.h, from libxml2. */
#pragma once

#include "runtime/formats/xml/document.h"

typedef struct lr_xpath {
    const char *text;   /* without the prefixes of its names, which the tree ignores too */
    bool selects_nodes; /* and not a number, a string or a boolean */
} lr_xpath;

/* The result is in cx->arena, and threads may share it. A bad path rejects. */
lr_status lr_xpath_compile(lr_context *cx, lr_text text, lr_xpath *out);

/* Gives the first node in document order, or NULL, and how many there are. The search is charged to
 * the step budget. Rejects a path that does not select nodes. */
lr_status lr_xpath_select(lr_context *cx, const lr_xpath *path, xmlDoc *document,
                          const xmlNode **first, uint32_t *count);
