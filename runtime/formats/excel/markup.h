/* The XML inside a workbook. Programs write it, to a fixed schema and in great quantity, so it is
 * read in place rather than through libxml2. Prefixes are ignored, since each writer chooses its
 * own. No entity but XML's five is expanded: a reference to another is text, as it was written. */
#pragma once

#include "runtime/data/context.h"

typedef enum lr_tag_kind {
    LR_TAG_OPEN,
    LR_TAG_EMPTY,
    LR_TAG_CLOSE,
    LR_TAG_CDATA,
    LR_TAG_OTHER, /* a comment, a declaration or a processing instruction */
} lr_tag_kind;

typedef struct lr_tag {
    lr_tag_kind kind;
    lr_text before;    /* the text since the last tag, not decoded */
    lr_text name;      /* without its prefix */
    lr_text full_name; /* with it */
    lr_text inside;    /* the attributes, or the text of a CDATA section */
} lr_tag;

/* Takes the next tag from the front. Gives false, taking nothing, if no whole one is there. */
bool lr_next_tag(lr_text *rest, lr_tag *out);

static inline bool lr_tag_starts(const lr_tag *tag, const char *name)
{
    return tag->kind <= LR_TAG_EMPTY && lr_text_is(tag->name, name);
}

static inline bool lr_tag_closes(const lr_tag *tag, const char *name)
{
    return tag->kind == LR_TAG_CLOSE && lr_text_is(tag->name, name);
}

/* An attribute's value as it is written, which is empty if it is absent. */
lr_text lr_tag_attribute(const lr_tag *tag, const char *name);

/* The same decoded, in the context's arena and with a NUL after it. */
lr_status lr_tag_text(lr_context *cx, const lr_tag *tag, const char *name, lr_text *out);

/* Each starts just inside an element, and appends its text. The first is for <v> and <t>, and takes
 * the closing tag too. The second joins the runs of a string, up to the closing tag or the end. */
lr_status lr_take_plain_text(lr_context *cx, lr_text *rest, lr_buffer *out);
lr_status lr_take_rich_text(lr_context *cx, lr_text *rest, lr_buffer *out);

/* Decodes `_x000D_` and the like, which stand for characters that XML cannot hold. */
void lr_decode_cell_escapes(lr_buffer *text);

#define lr_reject_markup(cx, problem) lr_reject((cx), "the XML is malformed: " problem)
