/* Records that are whole XML documents, for a recipe that parses `body` as XML. This only counts
 * the tags that have the root's name: a document is checked when it is parsed.
 *
 * A root that closes on the line where it opened shows a file of one document a line, and the rest
 * is cut as lines. So it is if the file does not start as a document can.
 *
 * A document that was cut short seems to go on through those after it. So a start tag at the margin
 * becomes the framer's fallback if it has the root's name, or follows what looks like a cut line. A
 * declaration ends the document for certain. */
#include "runtime/formats/splitter.h"
#include "runtime/formats/xml/declaration.h"
#include "runtime/formats/xml/markup.h"

#include <stdlib.h>

/* Each going back may scan much text again. After this many, such a line starts a document at once.
 */
enum { MAX_RETURNS = 8 };

typedef struct document {
    lr_markup markup;
    bool is_root_tag;       /* that markup has the root's name */
    bool has_text;          /* outside markup, before the root */
    bool has_passed_margin; /* markup has started a line within the root */
    uint64_t depth;         /* of elements with that name */
    uint64_t root_offset;   /* in the file */
    size_t root_length;     /* 0 until it has come */
} document;

typedef struct scanner {
    document document;
    uint32_t returns;
    uint64_t first_record;
    char root[LR_MAX_XML_NAME_BYTES];
} scanner;

static bool has_line_end(lr_text text)
{
    return memchr(text.data, '\n', text.length) || memchr(text.data, '\r', text.length);
}

static lr_status end_document(lr_framer *framer, lr_batch *batch, size_t end)
{
    ((scanner *)framer->state)->document = (document){ 0 };
    framer->fallback = 0;
    return lr_framer_cut(framer, batch, end, end);
}

static lr_status go_back(lr_framer *framer, lr_batch *batch)
{
    ((scanner *)framer->state)->returns++;
    return end_document(framer, batch, lr_framer_fallback(framer));
}

static lr_status close_root(lr_framer *framer, lr_batch *batch)
{
    const document *current = &((scanner *)framer->state)->document;
    const size_t end = framer->scanned;
    if (lr_framer_is_oversized(framer, end) ||
        has_line_end(lr_text_slice(lr_buffer_view(&framer->text),
                                   current->root_offset - framer->text_offset, end)))
        return end_document(framer, batch, end);
    framer->fallback = 0;
    framer->split = lr_split_lines;
    return LR_OK;
}

static lr_status scan_markup(lr_framer *framer, lr_batch *batch, lr_text text)
{
    document *current = &((scanner *)framer->state)->document;
    const bool is_end_tag = current->markup.kind == LR_MARKUP_END_TAG;
    const lr_markup_end end = lr_markup_close(&current->markup, text, &framer->scanned);
    if (end == LR_MARKUP_GOES_ON)
        return LR_AGAIN;
    if (!current->is_root_tag)
        return LR_OK;
    if (current->depth == 0 && text.data[framer->scanned - 1] != '>')
        return end_document(framer, batch, framer->scanned);
    current->depth =
        is_end_tag ? current->depth - 1 : current->depth + (end != LR_MARKUP_CLOSED_EMPTY);
    return current->depth == 0 ? close_root(framer, batch) : LR_OK;
}

/* Whether the line before is the root's, and has more than its start tag, as a whole document
 * would. */
static bool follows_cut_line(const lr_framer *framer, size_t at)
{
    const document *current = &((const scanner *)framer->state)->document;
    if (current->has_passed_margin || lr_framer_is_oversized(framer, at))
        return false;
    const lr_text line = lr_text_trim(lr_text_slice(
        lr_buffer_view(&framer->text), current->root_offset - framer->text_offset + 1, at));
    return !has_line_end(line) &&
           (memchr(line.data, '<', line.length) || line.data[line.length - 1] != '>');
}

static lr_status open_markup(lr_framer *framer, lr_batch *batch, lr_text text)
{
    scanner *self = framer->state;
    document *current = &self->document;
    const size_t at = framer->scanned;
    lr_markup_opening opening;
    if (!lr_markup_open(lr_text_slice(text, at, text.length), &opening))
        return LR_AGAIN;
    const bool is_start_tag = opening.kind == LR_MARKUP_START_TAG;
    if (current->depth > 0 && opening.kind == LR_MARKUP_INSTRUCTION &&
        lr_text_is(opening.name, "xml"))
        return framer->fallback > 0 ? go_back(framer, batch) : end_document(framer, batch, at);
    if (current->root_length == 0 &&
        (opening.kind == LR_MARKUP_NONE || opening.kind == LR_MARKUP_END_TAG) &&
        framer->next_record + batch->count == self->first_record) {
        framer->split = lr_split_lines;
        return LR_OK;
    }
    if (is_start_tag && current->root_length == 0) {
        memcpy(self->root, opening.name.data, opening.name.length);
        current->root_length = opening.name.length;
        current->root_offset = framer->text_offset + at;
    }
    current->is_root_tag =
        (is_start_tag || opening.kind == LR_MARKUP_END_TAG) &&
        lr_text_equal(opening.name, (lr_text){ self->root, current->root_length });
    const bool is_at_margin = current->depth > 0 && lr_is_line_end(text.data[at - 1]);
    if (is_start_tag && is_at_margin && framer->fallback == 0 &&
        (current->is_root_tag || follows_cut_line(framer, at))) {
        if (self->returns == MAX_RETURNS)
            return end_document(framer, batch, at);
        framer->fallback = framer->text_offset + at;
    }
    current->has_passed_margin |= is_at_margin;
    current->has_text |= opening.kind != LR_MARKUP_COMMENT && opening.kind != LR_MARKUP_INSTRUCTION;
    current->markup.kind = opening.kind;
    framer->scanned += opening.length;
    return LR_OK;
}

/* Gives LR_AGAIN if it can get no further in the text. */
static lr_status scan(lr_framer *framer, lr_batch *batch, lr_text text)
{
    document *current = &((scanner *)framer->state)->document;
    const size_t at = framer->scanned;
    if (at >= text.length)
        return LR_AGAIN;
    if (current->markup.kind != LR_MARKUP_NONE)
        return scan_markup(framer, batch, text);
    if (text.data[at] == '<')
        return open_markup(framer, batch, text);
    const bool is_space = (uint8_t)text.data[at] <= ' ';
    if (is_space && !current->has_text) {
        framer->start += framer->start == at && framer->dropped_bytes == 0;
        framer->scanned++;
        return LR_OK;
    }
    current->has_text = true;
    const char *tag = memchr(text.data + at, '<', text.length - at);
    framer->scanned = tag ? (size_t)(tag - text.data) : text.length;
    return LR_OK;
}

/* Comments may follow the last root. */
static lr_status end_text(lr_framer *framer, lr_batch *batch)
{
    const document *current = &((scanner *)framer->state)->document;
    const bool is_empty = !current->has_text && current->markup.kind == LR_MARKUP_NONE &&
                          framer->scanned == framer->text.length;
    LR_TRY(end_document(framer, batch, framer->text.length));
    if (is_empty)
        batch->records[batch->count - 1].early_result = &lr_early_result_filtered;
    return LR_OK;
}

static lr_status split_documents(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    while (framer->split == split_documents && !lr_framer_has_filled(framer, batch)) {
        const size_t look_ahead_end = lr_framer_look_ahead_end(framer);
        const size_t end = MIN(look_ahead_end, framer->text.length);
        const lr_status status = scan(framer, batch, (lr_text){ framer->text.data, end });
        if (status != LR_AGAIN)
            LR_TRY(status);
        else if (framer->fallback > 0 && (framer->is_complete || end == look_ahead_end))
            LR_TRY(go_back(framer, batch));
        else
            return framer->is_complete && lr_framer_has_rest(framer) ? end_text(framer, batch)
                                                                     : LR_OK;
    }
    return LR_OK;
}

lr_status lr_start_xml_body(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    const lr_text rest = lr_framer_rest(framer);
    const lr_text text = lr_text_trim(rest);
    if (!lr_framer_choose_line_end(framer) ||
        (text.length == 0 && !framer->is_complete && rest.length < LR_BATCH_BYTES))
        return LR_OK;
    if (text.length == 0 || text.data[0] != '<') {
        framer->split = lr_split_lines;
        return LR_OK;
    }
    if (lr_xml_awaits_declaration(rest) && !framer->is_complete)
        return LR_OK;
    framer->state = calloc(1, sizeof(scanner));
    framer->release_state = free;
    framer->split = split_documents;
    if (!framer->state)
        return LR_NOMEM;
    ((scanner *)framer->state)->first_record = framer->next_record + batch->count;
    /* Documents that were gathered one to a line have mostly been converted, whatever they say. */
    const size_t length = MIN(rest.length, (size_t)LR_BATCH_BYTES);
    const char *line_end = memchr(rest.data, framer->line_end, length);
    const bool closes_on_first_line =
        memmem(rest.data, line_end ? (size_t)(line_end - rest.data) : length, "</", 2) != NULL;
    return closes_on_first_line ? LR_OK : lr_follow_xml_declaration(framer, fault);
}
