#include "stdlib/numbers/locale.h"

#include <unicode/uloc.h>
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
    { "en_IN", { SIGNED("Rs.", ""), ",", ".", 2, true } },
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

static bool groups_in_twos(const UNumberFormat *format)
{
    return unum_getAttribute(format, UNUM_SECONDARY_GROUPING_SIZE) == 2;
}

/* Gives the format for ASCII digits, or NULL with an error. */
static UNumberFormat *open_format(lr_context *cx, lr_text locale, UNumberFormatStyle style,
                                  UErrorCode *error)
{
    const char *name = lr_arena_printf(&cx->arena, "%.*s@numbers=latn", LR_SHOW(locale));
    if (!name)
        *error = U_MEMORY_ALLOCATION_ERROR;
    /* For a language that it lacks, ICU would use the machine's own locale. */
    ures_close(ures_open(NULL, name, error));
    if (*error == U_USING_DEFAULT_WARNING)
        *error = U_MISSING_RESOURCE_ERROR;
    return U_SUCCESS(*error) ? unum_open(style, NULL, 0, name, NULL, error) : NULL;
}

static lr_status layout_from_icu(lr_context *cx, lr_text locale, const lr_currency_layout **out)
{
    lr_currency_layout *layout = LR_NEW(&cx->arena, lr_currency_layout);
    if (!layout)
        return LR_NOMEM;
    UErrorCode error = U_ZERO_ERROR;
    UNumberFormat *format = open_format(cx, locale, UNUM_CURRENCY, &error);
    if (U_SUCCESS(error))
        *layout = (lr_currency_layout){
            .positive = { affix(cx, format, UNUM_POSITIVE_PREFIX, &error),
                          affix(cx, format, UNUM_POSITIVE_SUFFIX, &error) },
            .negative = { affix(cx, format, UNUM_NEGATIVE_PREFIX, &error),
                          affix(cx, format, UNUM_NEGATIVE_SUFFIX, &error) },
            .separator = symbol(cx, format, UNUM_MONETARY_GROUPING_SEPARATOR_SYMBOL, &error),
            .point = symbol(cx, format, UNUM_MONETARY_SEPARATOR_SYMBOL, &error),
            .places = unum_getAttribute(format, UNUM_MAX_FRACTION_DIGITS),
            .may_group_in_twos = groups_in_twos(format),
        };
    unum_close(format);
    if (error == U_MEMORY_ALLOCATION_ERROR)
        return LR_NOMEM;
    if (U_FAILURE(error))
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

/* ---- Numbers ---- */

static bool is_listed(const char *const *codes, const char *code)
{
    for (; *codes; codes++)
        if (strcmp(*codes, code) == 0)
            return true;
    return false;
}

/* ICU passes over a part of a name that it does not know, so that `de-SW` would be German. Regions
 * that are not countries have numbers, as in `es-419`. */
static bool is_plain_locale(const char *id, const char *country)
{
    UErrorCode error = U_ZERO_ERROR;
    return lr_is_letter(id[0]) && !strchr(id, '@') && strcmp(id, "root") != 0 &&
           uloc_getVariant(id, NULL, 0, &error) == 0 &&
           (!country[0] || lr_is_digit(country[0]) || is_listed(uloc_getISOCountries(), country));
}

/* Writes ICU's name for a language tag. False if not all of the text is one. */
static bool read_tag(lr_text locale, char id[ULOC_FULLNAME_CAPACITY])
{
    char tag[ULOC_FULLNAME_CAPACITY] = { 0 };
    if (locale.length >= sizeof tag)
        return false;
    for (size_t i = 0; i < locale.length; i++)
        tag[i] = locale.data[i] == '_' ? '-' : locale.data[i];
    UErrorCode error = U_ZERO_ERROR;
    int32_t length = 0;
    uloc_forLanguageTag(tag, id, ULOC_FULLNAME_CAPACITY - 1, &length, &error);
    return U_SUCCESS(error) && (size_t)length == locale.length;
}

static uint32_t mark_of(lr_context *cx, const UNumberFormat *format, UNumberFormatSymbol which,
                        UErrorCode *error)
{
    const char *text = symbol(cx, format, which, error);
    return U_SUCCESS(*error) ? lr_number_mark(text) : 0;
}

/* The marks for money count too, because Austria and French Switzerland have others for it. But in
 * a locale such as `en-DE` they are those for numbers exchanged, and would make `1,234` ambiguous.
 */
static lr_number_spelling spelling_of(lr_context *cx, const UNumberFormat *format,
                                      UErrorCode *error)
{
    const uint32_t point = mark_of(cx, format, UNUM_DECIMAL_SEPARATOR_SYMBOL, error);
    const uint32_t separator = mark_of(cx, format, UNUM_GROUPING_SEPARATOR_SYMBOL, error);
    const uint32_t money_point = mark_of(cx, format, UNUM_MONETARY_SEPARATOR_SYMBOL, error);
    const uint32_t money_separator =
        mark_of(cx, format, UNUM_MONETARY_GROUPING_SEPARATOR_SYMBOL, error);
    const bool clashes = money_point == separator || money_separator == point;
    return (lr_number_spelling){ { point, clashes ? 0 : money_point },
                                 { separator, clashes ? 0 : money_separator },
                                 groups_in_twos(format) };
}

lr_status lr_number_spelling_of(lr_context *cx, lr_text locale, lr_number_spelling *out)
{
    char id[ULOC_FULLNAME_CAPACITY] = { 0 };
    char country[ULOC_COUNTRY_CAPACITY + 1] = { 0 };
    UErrorCode error = read_tag(locale, id) ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
    uloc_getCountry(id, country, ULOC_COUNTRY_CAPACITY, &error);
    if (U_SUCCESS(error) && !is_plain_locale(id, country))
        error = U_ILLEGAL_ARGUMENT_ERROR;
    UNumberFormat *format = open_format(cx, lr_text_of(id), UNUM_DECIMAL, &error);
    if (U_SUCCESS(error))
        *out = spelling_of(cx, format, &error);
    /* All the languages of Switzerland also group with an apostrophe. */
    if (strcmp(country, "CH") == 0)
        out->separators[LR_MAX_SEPARATORS - 1] = '\'';
    unum_close(format);
    if (error == U_MEMORY_ALLOCATION_ERROR)
        return LR_NOMEM;
    return U_SUCCESS(error) ? LR_OK
                            : lr_reject(cx, "there is no locale `%.*s`; write one such as `de-DE`",
                                        LR_SHOW(locale));
}
