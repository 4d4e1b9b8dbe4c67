#include "runtime/formats/xml/outline.h"

#include <inttypes.h>

enum { MAX_COUNTED_NAMES = 64, MAX_SUGGESTED_NAMES = 8 };

lr_status lr_outline_open(lr_xml_outline *outline, lr_text name, uint64_t offset)
{
    LR_TRY(LR_PUSH(&outline->arena, outline->open,
                   (lr_outer_element){ outline->names.length, offset }));
    lr_buffer_text(&outline->names, name);
    return lr_buffer_status(&outline->names);
}

void lr_outline_close_to(lr_xml_outline *outline, uint32_t depth)
{
    outline->names.length = outline->open.items[depth].name_start;
    outline->open.count = depth;
}

lr_text lr_outline_name(const lr_xml_outline *outline, uint32_t level)
{
    const size_t end = level + 1 < outline->open.count ? outline->open.items[level + 1].name_start
                                                       : outline->names.length;
    return lr_text_slice(lr_buffer_view(&outline->names), outline->open.items[level].name_start,
                         end);
}

bool lr_outline_find(const lr_xml_outline *outline, lr_text name, uint32_t *level)
{
    for (*level = outline->open.count; *level > 0;)
        if (lr_text_equal(lr_outline_name(outline, --*level), name))
            return true;
    return false;
}

lr_status lr_outline_count(lr_xml_outline *outline, lr_text name)
{
    for (uint32_t i = 0; i < outline->counts.count; i++) {
        if (lr_text_equal(outline->counts.items[i].name, name)) {
            outline->counts.items[i].count++;
            return LR_OK;
        }
    }
    if (outline->counts.count == MAX_COUNTED_NAMES)
        return LR_OK;
    name.data = lr_arena_copy(&outline->arena, name);
    return name.data ? LR_PUSH(&outline->arena, outline->counts, (lr_element_count){ name, 1 })
                     : LR_NOMEM;
}

static lr_text without_prefix(lr_text name)
{
    const char *colon = memchr(name.data, ':', name.length);
    return colon ? lr_text_slice(name, (size_t)(colon - name.data) + 1, name.length) : name;
}

/* Names are listed as they came, which puts a record's before those of its parts. */
lr_status lr_outline_fail_to_find(lr_xml_outline *outline, lr_text wanted, lr_fault *fault)
{
    if (outline->counts.count == 0)
        return lr_fail(fault, LR_IO, "it has no XML elements");
    const char *local = lr_arena_copy(&outline->arena, without_prefix(wanted));
    lr_buffer list = { .arena = &outline->arena };
    if (!local)
        return LR_NOMEM;
    for (uint32_t i = 0; i < outline->counts.count; i++) {
        const lr_element_count *each = &outline->counts.items[i];
        if (lr_text_is_word(without_prefix(each->name), local))
            return lr_fail(fault, LR_IO, "it has no element `%.*s`; try --record-element %.*s",
                           LR_SHOW(wanted), LR_SHOW(each->name));
        if (i < MAX_SUGGESTED_NAMES)
            lr_buffer_printf(&list, "%s%" PRIu64 " `%.*s`", i > 0 ? ", " : "", each->count,
                             LR_SHOW(each->name));
    }
    LR_TRY(lr_buffer_status(&list));
    return lr_fail(fault, LR_IO,
                   "it has no element `%.*s`; give --record-element one that it has: %.*s%s",
                   LR_SHOW(wanted), (int)list.length, list.data,
                   outline->counts.count > MAX_SUGGESTED_NAMES ? " and others" : "");
}

void lr_outline_release(lr_xml_outline *outline)
{
    lr_arena_release(&outline->arena);
    lr_buffer_release(&outline->names);
}
