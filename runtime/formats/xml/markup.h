/* Finding where XML's markup starts and ends, in text that may come in pieces. Nothing is checked
 * here: libxml2 does that. */
#pragma once

#include "runtime/base/slice.h"

/* Longer names are told apart by this much of them. */
enum { LR_MAX_XML_NAME_BYTES = 1024 };

typedef enum lr_markup_kind {
    LR_MARKUP_NONE, /* a `<` that starts no markup */
    LR_MARKUP_START_TAG,
    LR_MARKUP_END_TAG,
    LR_MARKUP_DECLARATION, /* such as `<!DOCTYPE` or `<!ENTITY` */
    LR_MARKUP_COMMENT,
    LR_MARKUP_CDATA,
    LR_MARKUP_INSTRUCTION,
} lr_markup_kind;

typedef struct lr_markup {
    lr_markup_kind kind;
    char quote; /* that is open; else 0 */
    bool follows_slash;
} lr_markup;

/* Whether the markup may hold what looks like tags, up to a closer of its own. */
static inline bool lr_is_section(lr_markup_kind kind)
{
    return kind >= LR_MARKUP_COMMENT;
}

typedef struct lr_markup_opening {
    lr_markup_kind kind;
    lr_text name;  /* empty for a comment and for CDATA */
    size_t length; /* with the name */
} lr_markup_opening;

/* The text starts with `<`. Gives false if it ends too soon to tell. */
bool lr_markup_open(lr_text text, lr_markup_opening *out);

typedef enum lr_markup_end {
    LR_MARKUP_GOES_ON,
    LR_MARKUP_CLOSED, /* a tag that lacks its `>` ends before the next `<` */
    LR_MARKUP_CLOSED_EMPTY,
    LR_MARKUP_OPENED_SUBSET, /* a declaration has come to `[` */
} lr_markup_end;

/* Scans on from `*at`, which is past the opening, and moves it. Once the markup has ended, its kind
 * is LR_MARKUP_NONE. */
lr_markup_end lr_markup_close(lr_markup *markup, lr_text text, size_t *at);

/* The name at the start of the text, which may be empty. Gives false if it may go on after it. */
bool lr_xml_name_at(lr_text text, lr_text *out);
