#include "runtime/text/regex/scan.h"

#include "runtime/base/vector.h"
#include "runtime/text/regex/scan_class.h"
#include "runtime/text/utf8.h"
#include "runtime/time/scan.h"

enum {
    MAX_ITEMS = 64,
    UNBOUNDED = INT32_MAX,
    /* Failed attempts may go over the same text again and again, and only PCRE2 counts that work.
     */
    MAX_WASTED_BYTES = 256,
};

typedef struct item {
    lr_scan_class members;
    uint32_t min;
    uint32_t max;
    bool is_run;        /* `*` or `+` */
    bool is_possessive; /* as written */
    bool may_give_back; /* a shorter repeat might let the rest match */
} item;

/* The numbers of the first item in a group, and of the first after it. */
typedef struct group_bounds {
    uint8_t start;
    uint8_t end;
} group_bounds;

struct lr_scan {
    lr_byte_set never_first; /* the ASCII characters with which no match starts */
    group_bounds groups[LR_MAX_SCAN_GROUPS + 1];
    uint32_t group_count;
    uint32_t item_count;
    bool is_at_start;
    bool is_at_end;
    const item *items;
};

/* ---- Building ---- */

struct lr_scan_builder {
    lr_scan scan;
    lr_arena *arena;
    item *items;
    uint32_t item_capacity;
    bool is_ruled_out;
    bool follows_atom;
};

lr_scan_builder *lr_scan_builder_new(lr_context *cx)
{
    lr_scan_builder *builder = LR_NEW(&cx->arena, lr_scan_builder);
    if (builder)
        builder->arena = &cx->arena;
    return builder;
}

void lr_scan_rule_out(lr_scan_builder *builder)
{
    if (builder)
        builder->is_ruled_out = true;
}

static bool is_building(const lr_scan_builder *builder)
{
    return builder && !builder->is_ruled_out;
}

void lr_scan_add_atom(lr_scan_builder *builder, lr_text translated)
{
    if (!is_building(builder))
        return;
    item added = { .min = 1, .max = 1 };
    builder->is_ruled_out = builder->scan.item_count == MAX_ITEMS || builder->scan.is_at_end ||
                            !lr_scan_class_read(translated, &added.members) ||
                            LR_APPEND(builder->arena, builder->items, builder->scan.item_count,
                                      builder->item_capacity, added) != LR_OK;
    builder->follows_atom = true;
}

/* Gives `absent` if there are no digits. PCRE2 refuses any count that is near overflow. */
static uint32_t read_count(lr_text *rest, uint32_t absent)
{
    int64_t count = 0;
    return lr_scan_digits(rest, 1, SIZE_MAX, &count) ? (uint32_t)count : absent;
}

void lr_scan_add_repeat(lr_scan_builder *builder, lr_text translated)
{
    if (!is_building(builder) || !builder->follows_atom) {
        lr_scan_rule_out(builder);
        return;
    }
    item *last = &builder->items[builder->scan.item_count - 1];
    const char sign = translated.data[0];
    lr_text rest = lr_text_slice(translated, 1, translated.length);
    last->min = sign == '+';
    last->max = sign == '?' ? 1 : UNBOUNDED;
    if (sign == '{') {
        last->min = read_count(&rest, 0);
        last->max = lr_scan_literal(&rest, LR_TEXT(",")) ? read_count(&rest, UNBOUNDED) : last->min;
        (void)lr_scan_literal(&rest, LR_TEXT("}"));
    }
    last->is_run = last->min <= 1 && last->max == UNBOUNDED;
    last->is_possessive = lr_text_is(rest, "+");
    builder->is_ruled_out = lr_text_is(rest, "?");
}

void lr_scan_add_anchor(lr_scan_builder *builder, lr_scan_anchor anchor)
{
    if (!is_building(builder))
        return;
    builder->scan.is_at_start |= anchor == LR_ANCHOR_TEXT_START;
    builder->scan.is_at_end |= anchor == LR_ANCHOR_LAST_LINE_END;
    builder->is_ruled_out = anchor == LR_ANCHOR_TEXT_START && builder->scan.item_count > 0;
    builder->follows_atom = false;
}

void lr_scan_open_group(lr_scan_builder *builder, uint32_t group)
{
    if (group > LR_MAX_SCAN_GROUPS)
        lr_scan_rule_out(builder);
    if (is_building(builder) && group > 0) {
        builder->scan.groups[group].start = (uint8_t)builder->scan.item_count;
        builder->scan.group_count = group;
    }
}

void lr_scan_close_group(lr_scan_builder *builder, uint32_t group)
{
    if (!is_building(builder))
        return;
    builder->scan.groups[group].end = (uint8_t)builder->scan.item_count;
    builder->follows_atom = false;
}

static bool may_overlap(const lr_scan_class *a, const lr_scan_class *b)
{
    for (size_t row = 0; row < sizeof a->ascii.rows; row++)
        if (a->ascii.rows[row] & b->ascii.rows[row])
            return true;
    return !lr_scan_class_is_ascii(a) && !lr_scan_class_is_ascii(b);
}

/* Giving back never helps to reach the end of the text, so only the items after it count. */
static bool may_give_back(const item *repeat, const item *end)
{
    if (repeat->min == repeat->max || repeat->is_possessive)
        return false;
    for (const item *next = repeat + 1; next < end; next++) {
        if (may_overlap(&repeat->members, &next->members))
            return true;
        if (next->min > 0)
            break;
    }
    return false;
}

/* As in `.*,`, where a scan would never find a match. */
static bool swallows_next(const item *repeat)
{
    const item *next = repeat + 1;
    for (size_t row = 0; row < sizeof next->members.ascii.rows; row++)
        if (next->members.ascii.rows[row] & ~repeat->members.ascii.rows[row])
            return false;
    return repeat->max == UNBOUNDED && next->min > 0;
}

lr_status lr_scan_finish(const lr_scan_builder *builder, lr_arena *arena, const lr_scan **out)
{
    *out = NULL;
    if (!is_building(builder) || builder->scan.item_count == 0)
        return LR_OK;
    const uint32_t count = builder->scan.item_count;
    lr_scan *scan = LR_NEW(arena, lr_scan);
    item *items = LR_NEW_ARRAY(arena, item, count);
    if (!scan || !items)
        return LR_NOMEM;
    *scan = builder->scan;
    scan->items = memcpy(items, builder->items, count * sizeof *items);
    scan->groups[0] = (group_bounds){ 0, (uint8_t)count };
    for (item *each = items; each < items + count; each++) {
        each->may_give_back = may_give_back(each, items + count);
        if (each->may_give_back && swallows_next(each))
            return LR_OK;
    }
    for (size_t c = 0; c < LR_ASCII_END; c++)
        lr_byte_set_place(&scan->never_first, (uint8_t)c,
                          items->min > 0 && !lr_scan_class_has(&items->members, (uint32_t)c));
    *out = scan;
    return LR_OK;
}

/* ---- Matching ---- */

/* Moves past the next character if it is in the class. */
static LR_ALWAYS_INLINE bool take_one(const lr_scan_class *members, lr_text text, size_t *at)
{
    if (*at == text.length)
        return false;
    const uint8_t byte = (uint8_t)text.data[*at];
    size_t next = *at;
    if (LR_LIKELY(lr_byte_set_has(&members->ascii, byte)))
        next++;
    else if (byte < LR_ASCII_END || !lr_scan_class_has(members, lr_utf8_next(text, &next)))
        return false;
    *at = next;
    return true;
}

/* Moves past as many characters as the item allows, and tells whether they are enough. */
static LR_ALWAYS_INLINE bool take_item(const lr_kernels *kernels, const item *each, lr_text text,
                                       size_t *at)
{
    const lr_scan_class *members = &each->members;
    if (each->max == 1)
        return take_one(members, text, at) || each->min == 0;
    if (each->is_run) {
        const size_t start = *at;
        do
            *at += kernels->span(lr_text_slice(text, *at, text.length), &members->ascii,
                                 lr_scan_class_has_all_non_ascii(members));
        while (LR_UNLIKELY(members->range_count > 0) && take_one(members, text, at));
        return *at - start >= each->min;
    }
    uint32_t count = 0;
    while (count < each->max && take_one(members, text, at))
        count++;
    return count >= each->min;
}

static bool ends_with_line_end(lr_text text)
{
    enum { NEXT_LINE = 0x85, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    const uint32_t last = text.length > 0 ? lr_utf8_previous(text, &(size_t){ text.length }) : 0;
    return last == '\n' || last == '\r' || last == NEXT_LINE || last == LINE_SEPARATOR ||
           last == PARAGRAPH_SEPARATOR;
}

/* One attempt from `*at`, which is left where it ended or failed. */
static LR_ALWAYS_INLINE lr_scan_result attempt(const lr_kernels *kernels, const lr_scan *scan,
                                               lr_text text, bool must_end, size_t *at,
                                               size_t *groups)
{
    size_t starts[MAX_ITEMS + 1];
    bool has_other_way = false;
    uint32_t taken = 0;
    for (; taken < scan->item_count; taken++) {
        starts[taken] = *at;
        if (!take_item(kernels, &scan->items[taken], text, at))
            break;
        has_other_way |= scan->items[taken].may_give_back;
    }
    if (taken < scan->item_count || (must_end && *at < text.length))
        return has_other_way ? LR_SCAN_UNSURE : LR_SCAN_NOT_FOUND;
    starts[taken] = *at;
    for (size_t group = 0; group <= scan->group_count; group++) {
        groups[2 * group] = starts[scan->groups[group].start];
        groups[2 * group + 1] = starts[scan->groups[group].end];
    }
    return LR_SCAN_FOUND;
}

lr_scan_result lr_scan_match(const lr_context *cx, const lr_scan *scan, lr_text text, size_t from,
                             bool is_whole, size_t *groups)
{
    if (scan->is_at_start && from > 0)
        return LR_SCAN_NOT_FOUND;
    if (scan->is_at_end && ends_with_line_end(text))
        return LR_SCAN_UNSURE;
    const bool is_anchored = is_whole || scan->is_at_start;
    const item *first = scan->items;
    const bool skips_non_ascii = first->min > 0 && lr_scan_class_is_ascii(&first->members);
    for (size_t start = from, wasted = 0; wasted < MAX_WASTED_BYTES; lr_utf8_next(text, &start)) {
        if (!is_anchored)
            start += cx->kernels->span(lr_text_slice(text, start, text.length), &scan->never_first,
                                       skips_non_ascii);
        size_t at = start;
        const lr_scan_result result =
            attempt(cx->kernels, scan, text, is_whole || scan->is_at_end, &at, groups);
        if (result != LR_SCAN_NOT_FOUND || is_anchored || start == text.length)
            return result;
        wasted += at - start + 1;
    }
    return LR_SCAN_UNSURE;
}

/* Matches of such a pattern are usually many and short, so this has no branch for them. */
char *lr_scan_replace_class(const lr_scan *scan, lr_text text, lr_text replacement, char *out)
{
    const item *only = scan->items;
    if (scan->item_count > 1 || scan->is_at_start || scan->is_at_end || only->min != 1 ||
        (only->max > 1 && !only->is_run) || only->members.range_count > 0)
        return NULL;
    const bool has_non_ascii = only->members.is_negated;
    const bool is_run = only->is_run;
    const char substitute = (char)(replacement.length > 0 ? replacement.data[0] : 0);
    bool follows_member = false;
    for (size_t at = 0; at < text.length; at++) {
        const uint8_t byte = (uint8_t)text.data[at];
        const bool is_member =
            lr_byte_set_has(&only->members.ascii, byte) | (has_non_ascii & (byte >= LR_ASCII_END));
        if (replacement.length == 0) {
            *out = (char)byte;
            out += !is_member;
        } else {
            *out = (char)(is_member ? substitute : byte);
            out += !(is_member & (U8_IS_TRAIL(byte) | (is_run & follows_member)));
            follows_member = is_member;
        }
    }
    return out;
}
