#include "stdlib/quality/domains.h"

#include "runtime/text/utf8.h"
#include "runtime/time/scan.h"

#include <stdlib.h>
#include <unicode/uidna.h>

enum { MAX_LABEL = 63, MAX_NAME = 253, ASCII_SIZE = 256, TOP_DOMAIN_SIZE = 39 };

typedef struct top_domain {
    char name[TOP_DOMAIN_SIZE];
    uint8_t kind;
} top_domain;

/* In order of name. */
static const top_domain top_domains[] = {
#include "stdlib/quality/top_domains.inc"
};

static void close_converter(void *state)
{
    UIDNA **converter = state;
    if (*converter)
        uidna_close(*converter);
}

static const lr_local_kind converter_kind = { sizeof(UIDNA *), close_converter };

/* Empties a name that has no ASCII spelling. */
static lr_status spell_in_ascii(lr_context *cx, lr_text *name)
{
    if (lr_is_ascii(*name))
        return LR_OK;
    UIDNA **converter = lr_context_local(cx, &converter_kind);
    char *ascii = lr_arena_alloc(&cx->arena, ASCII_SIZE);
    if (!converter || !ascii)
        return LR_NOMEM;
    UErrorCode error = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    if (!*converter)
        *converter = uidna_openUTS46(UIDNA_DEFAULT, &error);
    int32_t length = 0;
    if (U_SUCCESS(error) && name->length <= (size_t)ASCII_SIZE * U8_MAX_LENGTH)
        length = uidna_nameToASCII_UTF8(*converter, name->data, (int32_t)name->length, ascii,
                                        ASCII_SIZE, &info, &error);
    *name = (lr_text){ ascii, U_SUCCESS(error) && info.errors == 0 ? (size_t)length : 0 };
    return error == U_MEMORY_ALLOCATION_ERROR ? LR_NOMEM : LR_OK;
}

static int compare_with_entry(const void *name, const void *entry)
{
    return strcasecmp(name, ((const top_domain *)entry)->name);
}

static bool is_label(lr_text label)
{
    if (label.length == 0 || label.length > MAX_LABEL)
        return false;
    for (size_t i = 0; i < label.length; i++) {
        const char c = label.data[i];
        const bool is_inside = i > 0 && i + 1 < label.length;
        if (!lr_is_letter(c) && !lr_is_digit(c) && !(c == '-' && is_inside))
            return false;
    }
    return true;
}

static bool is_listed(lr_text label, uint32_t kinds)
{
    char name[MAX_LABEL + 1] = { 0 };
    if (!is_label(label))
        return false;
    memcpy(name, label.data, label.length);
    const top_domain *found =
        bsearch(name, top_domains, LR_COUNT(top_domains), sizeof *top_domains, compare_with_entry);
    return found && (found->kind & kinds) != 0;
}

lr_status lr_is_top_domain(lr_context *cx, lr_text name, uint32_t kinds, bool *holds)
{
    (void)lr_scan_char(&name, '.');
    LR_TRY(spell_in_ascii(cx, &name));
    *holds = is_listed(name, kinds);
    return LR_OK;
}

lr_status lr_is_domain_name(lr_context *cx, lr_text name, bool *holds)
{
    LR_TRY(spell_in_ascii(cx, &name));
    *holds = false;
    if (name.length > 0 && name.data[name.length - 1] == '.')
        name.length--;
    if (name.length > MAX_NAME)
        return LR_OK;
    size_t start = 0;
    for (size_t dot; (dot = lr_text_find(name, LR_TEXT("."), start)) != LR_NO_POSITION;
         start = dot + 1)
        if (!is_label(lr_text_slice(name, start, dot)))
            return LR_OK;
    *holds = start > 0 && is_listed(lr_text_slice(name, start, name.length), LR_TLD_ANY);
    return LR_OK;
}
