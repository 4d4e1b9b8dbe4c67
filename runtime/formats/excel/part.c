#include "runtime/formats/excel/part.h"

#include "runtime/text/charset.h"

#include <sys/param.h>

enum {
    /* A low limit on records does not apply to the tags around them. */
    ALLOWED_TAG_BYTES = 1 << 20,
    LONGEST_END_TAG = 128,
};

static lr_status explain(const lr_part *part, lr_status status)
{
    lr_fault *fault = &part->cx->fault;
    if (status == LR_REJECT)
        lr_fault_set(fault, fault->code, "in the workbook's part %s: %s", part->path,
                     fault->message);
    return status;
}

static lr_text unread(const lr_part *part)
{
    return lr_text_slice(lr_buffer_view(&part->text), part->taken, part->text.length);
}

/* Drops what has been taken, and appends up to `size` bytes. */
static lr_status refill(lr_part *part, size_t size)
{
    if (part->taken > 0) {
        const lr_text rest = unread(part);
        memmove(part->text.data, rest.data, rest.length);
        part->text.length = rest.length;
        part->offset += part->taken;
        part->taken = 0;
    }
    char *room = lr_buffer_reserve(&part->text, size);
    LR_TRY(room ? lr_package_entry_read(&part->entry, room, &size) : LR_NOMEM);
    part->text.length += size;
    part->is_at_end = size == 0;
    return LR_OK;
}

/* For text that will be scanned again from its start, which therefore doubles each time. */
static lr_status read_more(lr_part *part)
{
    const uint64_t most = MAX(part->cx->limits.record_bytes, ALLOWED_TAG_BYTES);
    const size_t length = unread(part).length;
    if (length > most)
        return lr_reject_limit(part->cx, record_bytes);
    return refill(part, MAX(MIN(length, most - length), LR_PART_PIECE_BYTES));
}

/* The standard allows UTF-16, but no spreadsheet writes it, so such a part is converted whole. */
static lr_status start_reading(lr_part *part)
{
    LR_TRY(refill(part, LR_PART_PIECE_BYTES));
    if (!lr_text_starts_with(unread(part), LR_TEXT("\xFF\xFE")) &&
        !lr_text_starts_with(unread(part), LR_TEXT("\xFE\xFF")))
        return LR_OK;
    while (!part->is_at_end)
        LR_TRY(read_more(part));
    lr_text converted;
    LR_TRY(lr_charset_decode(part->cx, "UTF-16", unread(part), &converted));
    lr_buffer_clear(&part->text);
    lr_buffer_text(&part->text, converted);
    return lr_buffer_status(&part->text);
}

lr_status lr_part_open(lr_package *package, const char *path, bool may_stream, lr_part *out)
{
    *out = (lr_part){ package->cx, path };
    const lr_status status = lr_package_entry_open(package, path, may_stream, &out->entry);
    return explain(out, status == LR_OK ? start_reading(out) : status);
}

void lr_part_release(lr_part *part)
{
    lr_package_entry_release(&part->entry);
    lr_buffer_release(&part->text);
}

/* ---- Tags ---- */

static lr_status read_to_end(lr_part *part)
{
    while (!part->is_at_end) {
        part->taken = part->text.length;
        LR_TRY(refill(part, LR_PART_PIECE_BYTES));
    }
    return LR_END;
}

static lr_status count_depth(lr_part *part, const lr_tag *tag)
{
    if (tag->kind == LR_TAG_CLOSE && part->depth-- == 0)
        return lr_reject_markup(part->cx, "it starts with a closing tag");
    if (tag->kind == LR_TAG_OPEN && ++part->depth > part->cx->limits.depth)
        return lr_reject_limit(part->cx, depth);
    part->has_root = true;
    return LR_OK;
}

static lr_status next_tag(lr_part *part, lr_tag *out)
{
    if (part->has_root && part->depth == 0)
        return read_to_end(part);
    for (;;) {
        lr_text rest = unread(part);
        if (lr_next_tag(&rest, out)) {
            part->taken = part->text.length - rest.length;
            if (out->kind <= LR_TAG_CLOSE)
                return count_depth(part, out);
        } else if (part->is_at_end) {
            return lr_reject_markup(part->cx, "it ends before its root element does");
        } else {
            LR_TRY(read_more(part));
        }
    }
}

lr_status lr_part_next(lr_part *part, lr_tag *out)
{
    return explain(part, next_tag(part, out));
}

lr_status lr_part_read(lr_package *package, const char *path, bool may_stream,
                       lr_tag_handler *handle, void *state)
{
    lr_part part;
    lr_tag tag;
    lr_status status = lr_part_open(package, path, may_stream, &part);
    while (status == LR_OK && (status = lr_part_next(&part, &tag)) == LR_OK)
        status = handle(state, &part, &tag);
    lr_part_release(&part);
    return status == LR_END ? LR_OK : status;
}

/* ---- Whole elements ---- */

/* The first place from `from` on, or the text's length. It looks for the last byte, which in all
 * that is wanted here is far rarer than the first. */
static size_t find(lr_text text, size_t from, lr_text wanted)
{
    const size_t last = wanted.length - 1;
    for (size_t at = from; at + last < text.length; at++) {
        const char *found =
            memchr(text.data + at + last, wanted.data[last], text.length - at - last);
        if (!found)
            break;
        at = (size_t)(found - text.data) - last;
        if (text.data[at] == wanted.data[0] && memcmp(text.data + at, wanted.data, last) == 0)
            return at;
    }
    return text.length;
}

/* The search for an end tag, which does not count inside a comment or a CDATA section. */
typedef struct end_search {
    lr_text end_tag; /* without its `>` */
    lr_text closer;  /* of the comment or section that the search is in; else empty */
    size_t at;
} end_search;

/* Stops at the tag and gives true, or else where the search should go on once there is more. */
static bool find_end_tag(end_search *search, lr_text text)
{
    const size_t tag_length = search->end_tag.length;
    for (size_t tag = find(text, search->at, search->end_tag);;) {
        if (search->closer.length > 0) {
            const size_t end = find(text, search->at, search->closer);
            if (end == text.length)
                break;
            search->at = end + search->closer.length;
            search->closer.length = 0;
        }
        if (tag < search->at)
            tag = find(text, search->at, search->end_tag);
        const size_t opener = find(lr_text_slice(text, 0, tag), search->at, LR_TEXT("<!"));
        if (opener < tag && opener + strlen("<!-") <= text.length) {
            search->at = opener + strlen("<!-");
            search->closer = text.data[search->at - 1] == '-' ? LR_TEXT("-->") : LR_TEXT("]]>");
        } else if (tag + tag_length >= text.length) {
            break;
        } else if (text.data[tag + tag_length] == '>' ||
                   (uint8_t)text.data[tag + tag_length] <= ' ') {
            search->at = tag;
            return true;
        } else {
            search->at = tag + 1;
        }
    }
    if (text.length > search->at + tag_length)
        search->at = text.length - tag_length;
    return false;
}

static lr_status take_content(lr_part *part, lr_text end_tag, lr_element *out)
{
    const uint64_t most = MIN(part->cx->limits.record_bytes, INT32_MAX);
    end_search search = { end_tag };
    while (!find_end_tag(&search, unread(part))) {
        if (part->is_at_end)
            return lr_reject(part->cx, "the XML is malformed: it lacks a `%.*s>`",
                             LR_SHOW(end_tag));
        if (part->offset + part->taken + search.at - out->offset > most) {
            part->taken += search.at;
            search.at = 0;
        }
        LR_TRY(refill(part, LR_PART_PIECE_BYTES));
    }
    out->length = part->offset + part->taken + search.at - out->offset;
    out->is_oversized = out->length > most;
    out->content = lr_text_slice(unread(part), 0, out->is_oversized ? 0 : search.at);
    /* The rest of the end tag is passed over as text before the next tag. */
    part->taken += search.at + end_tag.length;
    part->taken += part->text.data[part->taken] == '>';
    part->depth--;
    return LR_OK;
}

lr_status lr_part_take_element(lr_part *part, const lr_tag *tag, lr_element *out)
{
    *out = (lr_element){ LR_TEXT(""), .offset = part->offset + part->taken };
    if (tag->kind == LR_TAG_EMPTY)
        return LR_OK;
    char end_tag[LONGEST_END_TAG] = "</";
    const size_t length = strlen("</") + tag->full_name.length;
    if (length > sizeof end_tag)
        return explain(part, lr_reject_markup(part->cx, "a tag's prefix is too long"));
    memcpy(end_tag + strlen("</"), tag->full_name.data, tag->full_name.length);
    return explain(part, take_content(part, (lr_text){ end_tag, length }, out));
}
