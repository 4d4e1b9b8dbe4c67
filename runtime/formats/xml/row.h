/* One XML element as a row. */
#pragma once

#include "runtime/data/row.h"

/* The text is valid UTF-8, and holds one element. Each attribute and each name among its children
 * is a column, and its own text is `content`. Values are as parse-xml-to-json gives them when it
 * keeps strings, apart from what docs/xml.md lists. */
lr_status lr_xml_read_row(lr_context *cx, lr_text text, lr_row *out);
