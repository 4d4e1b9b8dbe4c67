/* XML as a stream of events, from libxml2. Nothing outside the stream is ever read, and no entity
 * but XML's own five is expanded: a reference to another is text, as it was written. */
#pragma once

#include "runtime/data/context.h"

/* Names and values by turns, then NULL. Read the values through lr_sax_value. */
typedef const char *const *lr_sax_attributes;

/* What a handler is given lasts only for the call. Any but `open` may be NULL. */
typedef struct lr_sax_handlers {
    lr_status (*open)(void *state, const char *name, lr_sax_attributes attributes);
    lr_status (*close)(void *state, const char *name);
    lr_status (*text)(void *state, lr_text piece);
    lr_status (*cdata)(void *state, lr_text section);
    /* A general entity is declared. The replacement's `data` is NULL for an external one. */
    lr_status (*entity)(void *state, const char *name, lr_text replacement);
} lr_sax_handlers;

/* Reads to the end of the first root element, or to the first text that comes before one. */
lr_status lr_sax_parse_text(lr_context *cx, lr_text text, const lr_sax_handlers *handlers,
                            void *state, size_t *consumed);

/* An attribute's value, decoded into the record's arena. */
lr_status lr_sax_value(lr_context *cx, const char *raw, lr_text *out);
