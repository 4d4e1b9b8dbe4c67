#include "runtime/formats/origin.h"

#include "runtime/data/name_list.h"

#include <stdlib.h>

lr_text lr_input_format_name(lr_input_format format)
{
    const char *name = LR_INPUT_FORMAT_CHOICES;
    for (lr_input_format earlier = LR_FROM_LINES; earlier < format; earlier++)
        name += strcspn(name, "|") + 1;
    return (lr_text){ name, strcspn(name, "|") };
}

lr_input_format lr_input_format_named(lr_text name)
{
    for (lr_input_format format = LR_FROM_LINES; format <= LR_FROM_XML; format++)
        if (lr_text_equal(name, lr_input_format_name(format)))
            return format;
    return LR_FROM_DEFAULT;
}

lr_origin *lr_origin_new(const char *name, lr_input_format format)
{
    const size_t name_size = strlen(name) + 1;
    lr_origin *origin = calloc(1, sizeof *origin + name_size);
    if (!origin)
        return NULL;
    atomic_init(&origin->references, 1);
    origin->name = memcpy(origin + 1, name, name_size);
    origin->format = format;
    return origin;
}

lr_origin *lr_origin_hold(lr_origin *origin)
{
    atomic_fetch_add(&origin->references, 1);
    return origin;
}

void lr_origin_drop(lr_origin *origin)
{
    if (!origin || atomic_fetch_sub(&origin->references, 1) > 1)
        return;
    lr_headers_free(origin->step_headers);
    lr_arena_release(&origin->arena);
    free(origin);
}

/* Records that name their own columns are checked one by one, as they are decoded. */
static bool has_column(const lr_origin *origin, lr_text name)
{
    for (uint32_t i = 0; i < origin->column_count; i++)
        if (lr_text_equal_ignoring_case(origin->columns[i], name))
            return true;
    const bool has_body = origin->format == LR_FROM_LINES || origin->format == LR_FROM_BLOB;
    return has_body && lr_text_is_word(name, "body");
}

lr_status lr_origin_add_source_column(lr_origin *origin, const char *name, lr_fault *fault)
{
    if (!name || origin->source_column.length > 0)
        return LR_OK;
    if (has_column(origin, lr_text_of(name)))
        return lr_fail(fault, LR_USAGE, LR_SOURCE_COLUMN_CLASH, LR_SHOW(lr_text_of(name)));
    return lr_origin_keep(origin, lr_text_of(name), &origin->source_column);
}

lr_status lr_origin_keep(lr_origin *origin, lr_text text, lr_text *out)
{
    const char *copy = lr_arena_copy(&origin->arena, text);
    if (!copy)
        return LR_NOMEM;
    *out = (lr_text){ copy, text.length };
    return LR_OK;
}
