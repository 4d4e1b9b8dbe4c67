/* Most scripts spend most of their time in `JSON.parse`. This gives them one that builds its values
 * from lariat's index of the text. Whatever the index does not take, and so every error, goes to
 * QuickJS's own function, as does a call with a reviver. */
#pragma once

#include "runtime/base/buffer.h"

#include <quickjs.h>

/* A zeroed one is ready. It must not move while its context is in use. */
typedef struct lr_js_json_parser {
    const struct lr_kernels *kernels;
    lr_buffer index;
    lr_buffer decoded; /* one string without its escapes */
} lr_js_json_parser;

/* False, with an exception, if memory runs out. The parser becomes the runtime's opaque pointer. */
bool lr_js_replace_json_parse(JSContext *context, lr_js_json_parser *parser);

void lr_js_json_parser_release(lr_js_json_parser *parser);
