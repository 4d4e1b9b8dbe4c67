/* Java's names for sets of characters. */
#include "runtime/text/regex/reader.h"

#include <unicode/uchar.h>
#include <unicode/uset.h>

#define ALPHABETIC "\\p{Alphabetic}"
#define WHITE_SPACE "\\p{White_Space}"
#define HEX_DIGIT "\\p{Nd}\\p{Hex_Digit}"
#define GRAPHIC "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"
#define WORD ALPHABETIC "\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"

/* The Unicode members apply under `(?U)`, or if `Is` comes before the name. */
static const struct {
    const char *name;
    const char *ascii;
    const char *unicode;
} posix_classes[] = {
    { "Alnum", "0-9A-Za-z", ALPHABETIC "\\p{Nd}" },
    { "Alpha", "A-Za-z", ALPHABETIC },
    { "Blank", " \\t", "\\p{Zs}\\t" },
    { "Cntrl", "\\x00-\\x1F\\x7F", "\\p{Cc}" },
    { "Digit", "0-9", "\\p{Nd}" },
    { "Graph", "!-~", GRAPHIC },
    { "Lower", "a-z", "\\p{Lowercase}" },
    { "Print", " -~", GRAPHIC "\\p{Zs}" },
    { "Punct", "!-/\\x3A-@\\[-`{-~", "\\p{P}" },
    { "Space", " \\t-\\r", WHITE_SPACE },
    { "Upper", "A-Z", "\\p{Uppercase}" },
    { "XDigit", "0-9A-Fa-f", HEX_DIGIT },
};

static const struct {
    const char *name;
    const char *members;
} other_classes[] = {
    { "ASCII", "\\x00-\\x7F" },
    { "IsASCII", "\\x00-\\x7F" },
    { "L1", "\\x00-\\xFF" },
    { "LD", "\\p{L}\\p{Nd}" },
    { "all", "\\x00-\\x{10FFFF}" },
    { "IsAlphabetic", ALPHABETIC },
    { "IsAssigned", "\\P{Cn}" },
    { "IsControl", "\\p{Cc}" },
    { "IsHex_Digit", HEX_DIGIT },
    { "IsHexDigit", HEX_DIGIT },
    { "IsIdeographic", "\\p{Ideographic}" },
    { "IsJoin_Control", "\\p{Join_Control}" },
    { "IsLetter", "\\p{L}" },
    { "IsLowercase", "\\p{Lowercase}" },
    { "IsNoncharacter_Code_Point", "\\p{Noncharacter_Code_Point}" },
    { "IsPunctuation", "\\p{P}" },
    { "IsTitlecase", "\\p{Lt}" },
    { "IsUppercase", "\\p{Uppercase}" },
    { "IsWhite_Space", WHITE_SPACE },
    { "IsWhiteSpace", WHITE_SPACE },
    { "IsWord", WORD },
    { "javaAlphabetic", ALPHABETIC },
    { "javaDefined", "\\P{Cn}" },
    { "javaDigit", "\\p{Nd}" },
    { "javaIdeographic", "\\p{Ideographic}" },
    { "javaISOControl", "\\p{Cc}" },
    { "javaLetter", "\\p{L}" },
    { "javaLetterOrDigit", "\\p{L}\\p{Nd}" },
    { "javaLowerCase", "\\p{Lowercase}" },
    { "javaMirrored", "\\p{Bidi_Mirrored}" },
    { "javaSpaceChar", "\\p{Z}" },
    { "javaTitleCase", "\\p{Lt}" },
    { "javaUpperCase", "\\p{Uppercase}" },
    { "javaWhitespace", "\\t-\\r\\x1C-\\x20\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200A}"
                        "\\x{2028}\\x{2029}\\x{205F}\\x{3000}" },
};

/* What may come before the name of a value. */
static const struct {
    const char *prefix;
    UProperty property;
} prefixes[] = {
    { "", UCHAR_GENERAL_CATEGORY_MASK },
    { "Is", UCHAR_GENERAL_CATEGORY_MASK },
    { "gc=", UCHAR_GENERAL_CATEGORY_MASK },
    { "general_category=", UCHAR_GENERAL_CATEGORY_MASK },
    { "Is", UCHAR_SCRIPT },
    { "sc=", UCHAR_SCRIPT },
    { "script=", UCHAR_SCRIPT },
    { "In", UCHAR_BLOCK },
    { "blk=", UCHAR_BLOCK },
    { "block=", UCHAR_BLOCK },
};

static const char *listed_members(lr_text name, bool unicode)
{
    const lr_text is = LR_TEXT("Is");
    const bool has_is = lr_text_starts_with(name, is);
    const lr_text bare = lr_text_slice(name, has_is ? is.length : 0, name.length);
    for (size_t i = 0; i < LR_COUNT(posix_classes); i++)
        if (lr_text_is_word(bare, posix_classes[i].name))
            return unicode || has_is ? posix_classes[i].unicode : posix_classes[i].ascii;
    for (size_t i = 0; i < LR_COUNT(other_classes); i++)
        if (lr_text_is_word(name, other_classes[i].name))
            return other_classes[i].members;
    return NULL;
}

/* PCRE2 does not know the blocks. NULL when memory runs out. */
static const char *block_members(lr_arena *arena, int32_t block)
{
    USet *set = uset_openEmpty();
    if (!set)
        return NULL;
    UErrorCode error = U_ZERO_ERROR;
    UChar32 first = 0;
    UChar32 last = 0;
    uset_applyIntPropertyValue(set, UCHAR_BLOCK, block, &error);
    uset_getItem(set, 0, &first, &last, NULL, 0, &error);
    uset_close(set);
    if (U_FAILURE(error))
        return NULL;
    return lr_arena_printf(arena, "\\x{%X}-\\x{%X}", (uint32_t)first, (uint32_t)last);
}

static const char *value_members(lr_arena *arena, UProperty property, int32_t value)
{
    if (property == UCHAR_BLOCK)
        return block_members(arena, value);
    const char *name = u_getPropertyValueName(property, value, U_SHORT_PROPERTY_NAME);
    return lr_arena_printf(arena, "\\p{%s%s}", property == UCHAR_SCRIPT ? "sc=" : "", name);
}

lr_status lr_property_members(const lr_regex_reader *reader, lr_text name, const char **out)
{
    lr_arena *arena = &reader->cx->arena;
    *out = listed_members(name, reader->modes & LR_MODE_UNICODE_CLASSES);
    if (*out)
        return LR_OK;
    const char *whole = lr_arena_copy(arena, name);
    if (!whole)
        return LR_NOMEM;
    for (size_t i = 0; i < LR_COUNT(prefixes); i++) {
        if (!lr_text_starts_with(name, lr_text_of(prefixes[i].prefix)))
            continue;
        const char *alias = whole + strlen(prefixes[i].prefix);
        const int32_t value = u_getPropertyValueEnum(prefixes[i].property, alias);
        if (value != UCHAR_INVALID_CODE) {
            *out = value_members(arena, prefixes[i].property, value);
            return *out ? LR_OK : LR_NOMEM;
        }
    }
    const char *why = lr_arena_printf(arena, "`%.*s` is not a known property", LR_SHOW(name));
    return why ? lr_reader_refuse(reader, why) : LR_NOMEM;
}

const char *lr_shorthand_members(const lr_regex_reader *reader, int32_t letter)
{
    const bool unicode = reader->modes & LR_MODE_UNICODE_CLASSES;
    switch (letter) {
    case 'd':
        return listed_members(LR_TEXT("Digit"), unicode);
    case 's':
        return listed_members(LR_TEXT("Space"), unicode);
    case 'w':
        return unicode ? WORD : "0-9A-Za-z_";
    case 'h':
        return "\\h";
    default:
        return "\\v";
    }
}
