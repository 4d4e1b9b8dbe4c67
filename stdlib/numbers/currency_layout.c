#include "stdlib/numbers/currency_layout.h"

#include <unicode/unum.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

#define NO_BREAK_SPACE "\u00a0"

/* Most locales put a minus before everything else. */
#define SIGNED(prefix, suffix)                                                                     \
    { prefix, suffix },                                                                            \
    {                                                                                              \
        "-" prefix, suffix                                                                         \
    }

static const struct {
    const char *locale;
    lr_currency_layout layout;
} java_layouts[] = {
    { "de_CH", { { "SFr. ", "" }, { "SFr.-", "" }, "'", ".", 2 } },
    { "de_DE", { SIGNED("", " €"), ".", ",", 2 } },
    { "en_AU", { SIGNED("$", ""), ",", ".", 2 } },
    { "en_CA", { SIGNED("$", ""), ",", ".", 2 } },
    { "en_GB", { SIGNED("£", ""), ",", ".", 2 } },
    { "en_IE", { SIGNED("€", ""), ",", ".", 2 } },
    { "en_IN", { SIGNED("Rs.", ""), ",", ".", 2 } },
    { "en_US", { { "$", "" }, { "($", ")" }, ",", ".", 2 } },
    { "es_ES", { SIGNED("", " €"), ".", ",", 2 } },
    { "es_MX", { SIGNED("$", ""), ",", ".", 2 } },
    { "fr_CA", { { "", " $" }, { "(", "$)" }, NO_BREAK_SPACE, ",", 2 } },
    { "fr_FR", { SIGNED("", " €"), NO_BREAK_SPACE, ",", 2 } },
    { "it_IT", { SIGNED("€ ", ""), ".", ",", 2 } },
    { "ja_JP", { SIGNED("￥", ""), ",", ".", 0 } },
    { "nl_NL", { { "€ ", "" }, { "€ ", "-" }, ".", ",", 2 } },
    { "pt_BR", { SIGNED("R$ ", ""), ".", ",", 2 } },
    { "zh_CN", { SIGNED("￥", ""), ",", ".", 2 } },
};

enum { MAX_UNITS = 32, MAX_BYTES = 3 * MAX_UNITS + 1 };

/* Like ICU's own calls, these do nothing once there is an error. */
static const char *kept(lr_context *cx, const UChar *units, int32_t count, UErrorCode *error)
{
    char *text = lr_arena_alloc(&cx->arena, MAX_BYTES);
    if (!text)
        *error = U_MEMORY_ALLOCATION_ERROR;
    return u_strToUTF8(text, MAX_BYTES, NULL, units, count, error);
}

static const char *affix(lr_context *cx, const UNumberFormat *format,
                         UNumberFormatTextAttribute which, UErrorCode *error)
{
    UChar units[MAX_UNITS];
    return kept(cx, units, unum_getTextAttribute(format, which, units, MAX_UNITS, error), error);
}

static const char *symbol(lr_context *cx, const UNumberFormat *format, UNumberFormatSymbol which,
                          UErrorCode *error)
{
    UChar units[MAX_UNITS];
    return kept(cx, units, unum_getSymbol(format, which, units, MAX_UNITS, error), error);
}

static lr_status layout_from_icu(lr_context *cx, lr_text locale, const lr_currency_layout **out)
{
    lr_currency_layout *layout = LR_NEW(&cx->arena, lr_currency_layout);
    const char *name = lr_arena_printf(&cx->arena, "%.*s@numbers=latn", LR_SHOW(locale));
    if (!layout || !name)
        return LR_NOMEM;
    UErrorCode error = U_ZERO_ERROR;
    /* For a language that it lacks, ICU would use the machine's own locale. */
    ures_close(ures_open(NULL, name, &error));
    const bool has_language = error != U_USING_DEFAULT_WARNING;
    UNumberFormat *format = unum_open(UNUM_CURRENCY, NULL, 0, name, NULL, &error);
    const bool is_known = has_language && U_SUCCESS(error);
    if (is_known)
        *layout = (lr_currency_layout){
            .positive = { affix(cx, format, UNUM_POSITIVE_PREFIX, &error),
                          affix(cx, format, UNUM_POSITIVE_SUFFIX, &error) },
            .negative = { affix(cx, format, UNUM_NEGATIVE_PREFIX, &error),
                          affix(cx, format, UNUM_NEGATIVE_SUFFIX, &error) },
            .separator = symbol(cx, format, UNUM_MONETARY_GROUPING_SEPARATOR_SYMBOL, &error),
            .point = symbol(cx, format, UNUM_MONETARY_SEPARATOR_SYMBOL, &error),
            .places = unum_getAttribute(format, UNUM_MAX_FRACTION_DIGITS),
        };
    unum_close(format);
    if (error == U_MEMORY_ALLOCATION_ERROR)
        return LR_NOMEM;
    if (!is_known || U_FAILURE(error))
        return lr_reject(cx, "there is no locale `%.*s`", LR_SHOW(locale));
    *out = layout;
    return LR_OK;
}

static bool is_two_letters(const char *text, char first, char last)
{
    return text[0] >= first && text[0] <= last && text[1] >= first && text[1] <= last;
}

lr_status lr_currency_layout_of(lr_context *cx, lr_text locale, const lr_currency_layout **out)
{
    if (locale.length != strlen("en_US") || !is_two_letters(locale.data, 'a', 'z') ||
        locale.data[2] != '_' || !is_two_letters(locale.data + 3, 'A', 'Z'))
        return lr_reject(cx, "`%.*s` is not a locale such as `en_US`", LR_SHOW(locale));
    for (size_t i = 0; i < LR_COUNT(java_layouts); i++) {
        *out = &java_layouts[i].layout;
        if (lr_text_is(locale, java_layouts[i].locale))
            return LR_OK;
    }
    return layout_from_icu(cx, locale, out);
}
