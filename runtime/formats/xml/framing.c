/* How XML is cut into records.
 *
 * The splitter only finds where each record's element starts and ends. The workers then parse the
 * records with libxml2, so a malformed one harms no other. Outside the records it keeps the names
 * of the open elements, which shows a file that is cut short and a record whose start tag is
 * damaged. Inside one it counts only the tags that have the record's name, or its parent's.
 *
 * A record that lacks its end tag seems to contain its neighbours, and so does one with an unclosed
 * comment or CDATA section. The framer's fallback is therefore set at the first nested start tag of
 * a record, or at an open section. If the parent ends first, or the file or the look-ahead does,
 * scanning goes back there, and the record is suspect: it ends at the next tag of a record. */
#include "runtime/formats/xml/framing.h"

#include "runtime/formats/xml/declaration.h"
#include "runtime/formats/xml/entities.h"
#include "runtime/formats/xml/markup.h"
#include "runtime/formats/xml/outline.h"

#include <inttypes.h>
#include <stdlib.h>

/* Past this much scanning again, a record is suspect as soon as it would need a fallback. */
enum { FREE_RESCANNED_BYTES = 16 << 20, MAX_RESCANS = 4 };

typedef enum scan_place { OUTSIDE, IN_DOCTYPE, IN_RECORD } scan_place;

/* What the end of the markup that is being scanned means. */
typedef enum markup_role {
    NO_ROLE,
    STARTS_OUTER,
    STARTS_DOCTYPE,
    STARTS_RECORD,
    ENDS_RECORD,
    STARTS_PARENT,
    HOLDS_FALLBACK,
} markup_role;

typedef struct record_scan {
    uint64_t offset;       /* in the file */
    uint64_t depth;        /* in elements that have the record's name */
    uint64_t parent_depth; /* in elements inside it that have its parent's name */
    bool is_suspect;
} record_scan;

typedef struct xml_scan {
    lr_text wanted;
    scan_place place;
    lr_markup markup;
    markup_role role;
    uint64_t markup_offset;
    record_scan record;
    lr_text parent; /* empty if the record has none */
    lr_xml_outline outline;
    lr_xml_entities entities;
    lr_buffer expanded;
    const char *encoding; /* that the first document declares; NULL until that has begun */
    bool has_records;
    bool has_content;  /* besides one root's tags */
    uint64_t furthest; /* the furthest place in the file that scanning has gone back from */
    uint64_t rescanned_bytes;
} xml_scan;

static uint64_t offset_of(const lr_framer *framer)
{
    return framer->text_offset + framer->scanned;
}

static lr_status reject_last(lr_batch *batch, const lr_fault *reason)
{
    lr_record *record = &batch->records[batch->count - 1];
    record->early_result = lr_batch_early_result(batch, reason);
    return record->early_result ? LR_OK : LR_NOMEM;
}

static void begin_markup(lr_framer *framer, lr_markup_opening opening, markup_role role)
{
    xml_scan *scan = framer->state;
    scan->markup = (lr_markup){ opening.kind };
    scan->role = role;
    scan->markup_offset = offset_of(framer);
    framer->scanned += opening.length;
}

/* ---- Inside a record ---- */

static lr_status expand_last(lr_framer *framer, lr_batch *batch)
{
    xml_scan *scan = framer->state;
    lr_text *bytes = &batch->records[batch->count - 1].bytes;
    if (scan->entities.by_name.count == 0 || !memchr(bytes->data, '&', bytes->length))
        return LR_OK;
    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    const lr_status status =
        lr_xml_entities_expand(&scan->entities, cx, *bytes, offset_of(framer), &scan->expanded);
    if (status == LR_OK)
        *bytes = (lr_text){ lr_arena_copy(&batch->arena, lr_buffer_view(&scan->expanded)),
                            scan->expanded.length };
    lr_buffer_recycle(&scan->expanded);
    framer->is_backed_up = lr_arena_used(&batch->arena) > (size_t)4 * LR_BATCH_BYTES;
    if (status != LR_REJECT)
        return bytes->data ? status : LR_NOMEM;
    /* Without its entities the record is not whole, so a replay must not read it. */
    lr_early_result *early_result = lr_batch_early_result(batch, &cx->fault);
    if (!(batch->records[batch->count - 1].early_result = early_result))
        return LR_NOMEM;
    early_result->is_truncated = true;
    early_result->offset = scan->record.offset;
    early_result->length = bytes->length;
    return LR_OK;
}

static lr_status cut_record(lr_framer *framer, lr_batch *batch)
{
    xml_scan *scan = framer->state;
    scan->place = OUTSIDE;
    framer->fallback = 0;
    LR_TRY(lr_framer_cut(framer, batch, framer->scanned, framer->scanned));
    if (batch->records[batch->count - 1].early_result)
        return LR_OK;
    if (scan->record.depth == 0)
        return expand_last(framer, batch);
    lr_fault reason;
    lr_fault_set(&reason, LR_FAULT_UNREADABLE,
                 "the XML is malformed: `<%.*s>` at byte %" PRIu64 " is not closed",
                 LR_SHOW(scan->wanted), scan->record.offset + 1);
    return reject_last(batch, &reason);
}

static void go_back(lr_framer *framer)
{
    xml_scan *scan = framer->state;
    scan->furthest = MAX(scan->furthest, offset_of(framer));
    scan->rescanned_bytes += offset_of(framer) - framer->fallback;
    scan->markup = (lr_markup){ LR_MARKUP_NONE };
    scan->record = (record_scan){ scan->record.offset, .depth = 1, .is_suspect = true };
    framer->scanned = lr_framer_fallback(framer);
    framer->fallback = 0;
}

/* Gives false if there is one already, or if the record is suspect. */
static bool set_fallback(lr_framer *framer)
{
    xml_scan *scan = framer->state;
    if (framer->fallback > 0)
        return false;
    scan->record.is_suspect |=
        offset_of(framer) < scan->furthest &&
        scan->rescanned_bytes > FREE_RESCANNED_BYTES + MAX_RESCANS * scan->furthest;
    framer->fallback = scan->record.is_suspect ? 0 : offset_of(framer);
    return !scan->record.is_suspect;
}

static lr_status open_record_tag(lr_framer *framer, lr_batch *batch, lr_markup_opening opening)
{
    xml_scan *scan = framer->state;
    if (opening.kind == LR_MARKUP_END_TAG) {
        begin_markup(framer, opening, ENDS_RECORD);
        return LR_OK;
    }
    if (!set_fallback(framer) && scan->record.is_suspect)
        return cut_record(framer, batch);
    scan->record.depth++;
    begin_markup(framer, opening, STARTS_RECORD);
    return LR_OK;
}

static lr_status open_parent_tag(lr_framer *framer, lr_batch *batch, lr_markup_opening opening)
{
    record_scan *record = &((xml_scan *)framer->state)->record;
    if (opening.kind == LR_MARKUP_START_TAG) {
        record->parent_depth++;
        begin_markup(framer, opening, STARTS_PARENT);
    } else if (record->parent_depth > 0) {
        record->parent_depth--;
        framer->scanned += opening.length;
    } else if (framer->fallback > 0) {
        go_back(framer);
    } else {
        return cut_record(framer, batch);
    }
    return LR_OK;
}

/* No tag holds a `<`, so the end of one that does not matter need not be found. */
static lr_status open_in_record(lr_framer *framer, lr_batch *batch, lr_markup_opening opening)
{
    const xml_scan *scan = framer->state;
    if (opening.kind == LR_MARKUP_START_TAG || opening.kind == LR_MARKUP_END_TAG) {
        if (lr_is_element_named(opening.name, scan->wanted))
            return open_record_tag(framer, batch, opening);
        if (lr_text_equal(opening.name, scan->parent))
            return open_parent_tag(framer, batch, opening);
    } else if (lr_is_section(opening.kind)) {
        const markup_role role = set_fallback(framer) ? HOLDS_FALLBACK : NO_ROLE;
        if (!scan->record.is_suspect) {
            begin_markup(framer, opening, role);
            return LR_OK;
        }
    }
    framer->scanned += opening.length;
    return LR_OK;
}

/* ---- Outside the records ---- */

/* Adds a rejected record for markup that may have cost one. */
static lr_status reject_markup(lr_batch *batch, const char *opener, lr_text name, char closer,
                               uint64_t offset, const char *problem)
{
    const char *markup = lr_arena_printf(&batch->arena, "%s%.*s%c", opener, LR_SHOW(name), closer);
    LR_TRY(markup ? lr_batch_add(batch, (lr_record){ lr_text_of(markup) }) : LR_NOMEM);
    lr_fault reason;
    lr_fault_set(&reason, LR_FAULT_UNREADABLE, "`%s` at byte %" PRIu64 " %s", markup, offset + 1,
                 problem);
    return reject_last(batch, &reason);
}

/* Closes the elements from that level in, whose end tags have not come. */
static lr_status abandon(lr_xml_outline *outline, lr_batch *batch, uint32_t depth)
{
    for (uint32_t level = depth; level < outline->open.count; level++) {
        const lr_outer_element *element = &outline->open.items[level];
        if (element->is_excused)
            continue;
        LR_TRY(reject_markup(batch, "<", lr_outline_name(outline, level), '>', element->offset,
                             "is not closed"));
        break;
    }
    if (depth < outline->open.count)
        lr_outline_close_to(outline, depth);
    return LR_OK;
}

static lr_status end_outer(lr_framer *framer, lr_batch *batch, lr_text name)
{
    lr_xml_outline *outline = &((xml_scan *)framer->state)->outline;
    uint32_t level = 0;
    if (lr_outline_find(outline, name, &level)) {
        LR_TRY(abandon(outline, batch, level + 1));
        lr_outline_close_to(outline, level);
        return LR_OK;
    }
    if (outline->open.count > 1)
        outline->open.items[outline->open.count - 1].is_excused = true;
    return reject_markup(batch, "</", name, '>', offset_of(framer), "has no start tag");
}

static lr_status start_outer(lr_framer *framer, lr_text name, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    if (scan->outline.open.count >= framer->read_options.limits->depth) {
        lr_limit_describe(framer->read_options.limits, LR_LIMIT_depth, fault);
        return LR_IO;
    }
    scan->has_content |= scan->outline.open.count > 0;
    if (!scan->has_records)
        LR_TRY(lr_outline_count(&scan->outline, name));
    return lr_outline_open(&scan->outline, name, offset_of(framer));
}

static void start_record(lr_framer *framer, lr_markup_opening opening)
{
    xml_scan *scan = framer->state;
    const uint32_t depth = scan->outline.open.count;
    scan->place = IN_RECORD;
    scan->has_records = true;
    scan->record = (record_scan){ offset_of(framer), .depth = 1 };
    scan->parent = depth > 0 ? lr_outline_name(&scan->outline, depth - 1) : LR_TEXT("");
    framer->start = framer->scanned;
    begin_markup(framer, opening, STARTS_RECORD);
}

/* The whole file is converted from one encoding, so a document in another would be garbled. */
static lr_status check_encoding(lr_framer *framer, lr_text declaration, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    const lr_text declared = lr_xml_declared_encoding(declaration);
    if (!scan->encoding && !(scan->encoding = lr_arena_copy(&scan->outline.arena, declared)))
        return LR_NOMEM;
    if (framer->read_options.encoding || lr_text_is_word(declared, scan->encoding))
        return LR_OK;
    return lr_fail(fault, LR_IO,
                   "the document at byte %" PRIu64 " declares another encoding than the first; "
                   "read them as separate files, or name one for all with --encoding",
                   offset_of(framer) + 1);
}

static lr_status start_document(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    const lr_text start =
        lr_text_slice(lr_buffer_view(&framer->text), framer->scanned, framer->text.length);
    if (lr_xml_awaits_declaration(start))
        return LR_AGAIN;
    LR_TRY(check_encoding(framer, start, fault));
    lr_xml_entities_release(&scan->entities);
    return abandon(&scan->outline, batch, 0);
}

static lr_status end_doctype(lr_framer *framer, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    scan->place = OUTSIDE;
    lr_context *cx = lr_framer_context(framer);
    if (!cx)
        return LR_NOMEM;
    lr_xml_entities_release(&scan->entities);
    const lr_text doctype =
        lr_text_slice(lr_buffer_view(&framer->text), framer->start, framer->scanned);
    const lr_status status = lr_framer_is_oversized(framer, framer->scanned)
                                 ? lr_reject_limit(cx, record_bytes)
                                 : lr_xml_entities_declare(&scan->entities, cx, doctype);
    return status == LR_REJECT ? lr_fail(fault, LR_IO, "in its DOCTYPE, %s", cx->fault.message)
                               : status;
}

static lr_status open_outside(lr_framer *framer, lr_batch *batch, lr_markup_opening opening,
                              lr_fault *fault)
{
    xml_scan *scan = framer->state;
    markup_role role = NO_ROLE;
    if (opening.kind == LR_MARKUP_START_TAG) {
        scan->encoding = scan->encoding ? scan->encoding : "";
        if (lr_is_element_named(opening.name, scan->wanted)) {
            start_record(framer, opening);
            return LR_OK;
        }
        LR_TRY(start_outer(framer, opening.name, fault));
        role = STARTS_OUTER;
    } else if (opening.kind == LR_MARKUP_END_TAG) {
        LR_TRY(end_outer(framer, batch, opening.name));
    } else if (opening.kind == LR_MARKUP_INSTRUCTION && lr_text_is(opening.name, "xml")) {
        LR_TRY(start_document(framer, batch, fault));
    } else if (opening.kind == LR_MARKUP_DECLARATION && lr_text_is(opening.name, "DOCTYPE")) {
        scan->place = IN_DOCTYPE;
        framer->start = framer->scanned;
        role = STARTS_DOCTYPE;
    }
    scan->has_content |= opening.kind == LR_MARKUP_CDATA;
    begin_markup(framer, opening, role);
    return LR_OK;
}

static lr_status pass_reference(lr_framer *framer, lr_batch *batch, lr_text rest)
{
    const xml_scan *scan = framer->state;
    lr_text name;
    if (!lr_xml_name_at(lr_text_slice(rest, 1, rest.length), &name))
        return LR_AGAIN;
    if (lr_xml_entity_may_hold_elements(&scan->entities, name))
        LR_TRY(reject_markup(batch, "&", name, ';', offset_of(framer),
                             "may hold records, but entities are only expanded inside a record"));
    framer->scanned += 1 + name.length;
    return LR_OK;
}

/* ---- Scanning. Each step gives LR_AGAIN if it needs more text. ---- */

/* The place of the next byte that starts markup or ends the DOCTYPE, or else the text's length. */
static size_t find_stop(const xml_scan *scan, lr_text text, size_t at)
{
    if (scan->place == IN_RECORD || (scan->place == OUTSIDE && !scan->entities.may_hold_elements)) {
        const char *found = memchr(text.data + at, '<', text.length - at);
        return found ? (size_t)(found - text.data) : text.length;
    }
    const char other = scan->place == IN_DOCTYPE ? '>' : '&';
    while (at < text.length && text.data[at] != '<' && text.data[at] != other)
        at++;
    return at;
}

static lr_status find_markup(lr_framer *framer, lr_batch *batch, lr_text text, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    const size_t stop = find_stop(scan, text, framer->scanned);
    if (scan->place == OUTSIDE && scan->outline.open.count > 0 && !scan->has_content)
        scan->has_content = lr_text_trim(lr_text_slice(text, framer->scanned, stop)).length > 0;
    framer->scanned = stop;
    const lr_text rest = lr_text_slice(text, stop, text.length);
    if (rest.length == 0)
        return LR_AGAIN;
    if (rest.data[0] == '&')
        return pass_reference(framer, batch, rest);
    if (rest.data[0] == '>') {
        framer->scanned++;
        return end_doctype(framer, fault);
    }
    lr_markup_opening opening;
    if (!lr_markup_open(rest, &opening))
        return LR_AGAIN;
    if (scan->place == IN_RECORD)
        return open_in_record(framer, batch, opening);
    if (scan->place == OUTSIDE)
        return open_outside(framer, batch, opening, fault);
    begin_markup(framer, opening, NO_ROLE);
    return LR_OK;
}

static lr_status finish_markup(lr_framer *framer, lr_batch *batch, lr_text text, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    const lr_markup_end end = lr_markup_close(&scan->markup, text, &framer->scanned);
    if (end == LR_MARKUP_GOES_ON)
        return LR_AGAIN;
    const bool is_empty = end == LR_MARKUP_CLOSED_EMPTY;
    switch (scan->role) {
    case STARTS_OUTER:
        if (is_empty)
            lr_outline_close_to(&scan->outline, scan->outline.open.count - 1);
        return LR_OK;
    case STARTS_DOCTYPE:
        return end == LR_MARKUP_OPENED_SUBSET ? LR_OK : end_doctype(framer, fault);
    case STARTS_RECORD:
    case ENDS_RECORD:
        scan->record.is_suspect |= framer->fallback == 0 && text.data[framer->scanned - 1] != '>';
        scan->record.depth -= is_empty || scan->role == ENDS_RECORD;
        return scan->record.depth == 0 ? cut_record(framer, batch) : LR_OK;
    case STARTS_PARENT:
        scan->record.parent_depth -= is_empty;
        return LR_OK;
    case HOLDS_FALLBACK:
        framer->fallback = 0;
        return LR_OK;
    default:
        return LR_OK;
    }
}

/* A file whose root is empty has no records, whatever they are called. */
static lr_status end_file(lr_framer *framer, lr_fault *fault)
{
    xml_scan *scan = framer->state;
    lr_xml_outline *outline = &scan->outline;
    const bool is_in_markup = scan->place == IN_DOCTYPE || scan->markup.kind != LR_MARKUP_NONE ||
                              framer->scanned < framer->text.length;
    if (scan->place == IN_RECORD)
        return lr_fail(fault, LR_IO, "it is cut short: `<%.*s>` at byte %" PRIu64 " is not closed",
                       LR_SHOW(scan->wanted), scan->record.offset + 1);
    if (lr_is_section(scan->markup.kind))
        return lr_fail(fault, LR_IO,
                       "it is cut short: the comment or other section at byte %" PRIu64
                       " is not closed",
                       scan->markup_offset + 1);
    if (outline->open.count > 0) {
        const lr_text root = lr_outline_name(outline, 0);
        return lr_fail(fault, LR_IO, "it is cut short: it ends before `</%.*s>`", LR_SHOW(root));
    }
    if (is_in_markup)
        return lr_fail(fault, LR_IO, "it is cut short: it ends inside a tag");
    const bool is_empty_root = outline->counts.count == 1 && !scan->has_content;
    return scan->has_records || is_empty_root
               ? LR_OK
               : lr_outline_fail_to_find(outline, scan->wanted, fault);
}

/* If the file ends inside the record's parent, it is the file that is broken. */
static bool must_go_back(const lr_framer *framer)
{
    const xml_scan *scan = framer->state;
    return framer->fallback > 0 && (lr_framer_look_ahead_end(framer) <= framer->text.length ||
                                    (framer->is_complete && (scan->parent.length == 0 ||
                                                             lr_is_section(scan->markup.kind))));
}

static lr_status split_xml(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    const xml_scan *scan = framer->state;
    while (!framer->is_backed_up && !lr_framer_has_filled(framer, batch)) {
        const lr_text text =
            lr_text_slice(lr_buffer_view(&framer->text), 0,
                          MIN(framer->text.length, lr_framer_look_ahead_end(framer)));
        const lr_status status = scan->markup.kind == LR_MARKUP_NONE
                                     ? find_markup(framer, batch, text, fault)
                                     : finish_markup(framer, batch, text, fault);
        if (scan->place == OUTSIDE)
            framer->start = framer->scanned;
        if (status != LR_AGAIN) {
            LR_TRY(status);
        } else if (must_go_back(framer)) {
            go_back(framer);
        } else {
            /* The last records go out before the end is judged, since a failure would drop them. */
            framer->is_backed_up = framer->is_complete && batch->count > 0;
            return framer->is_complete && batch->count == 0 ? end_file(framer, fault) : LR_OK;
        }
    }
    return LR_OK;
}

static void release(void *state)
{
    xml_scan *scan = state;
    lr_outline_release(&scan->outline);
    lr_xml_entities_release(&scan->entities);
    lr_buffer_release(&scan->expanded);
    free(scan);
}

lr_status lr_start_xml(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch, (void)fault;
    xml_scan *scan = calloc(1, sizeof *scan);
    if (!scan)
        return LR_NOMEM;
    scan->wanted = lr_text_of(framer->read_options.record_element);
    framer->state = scan;
    framer->release_state = release;
    framer->split = split_xml;
    return framer->read_options.hint.body_is_xml
               ? lr_framer_renew_origin(framer, LR_FROM_LINES, LR_TEXT(""))
               : LR_OK;
}
