#include "runtime/data/schema/legal_names.h"

#include "runtime/base/buffer.h"
#include "runtime/text/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>

typedef enum name_rule { ASCII_NAME, DOTTED_NAME, UNICODE_NAME } name_rule;

static bool is_name_letter(uint32_t c)
{
    if (c < LR_ASCII_END)
        return c == '_' || isalnum((int)c);
    return U_GET_GC_MASK((UChar32)c) & (U_GC_L_MASK | U_GC_N_MASK | U_GC_M_MASK);
}

static bool is_accent(uint32_t c)
{
    return ublock_getCode((UChar32)c) == UBLOCK_COMBINING_DIACRITICAL_MARKS;
}

/* Gives false, and writes nothing, unless it is ASCII letters or digits but for accents and width.
 */
static bool put_unaccented(uint32_t c, lr_buffer *out)
{
    enum { MAX_PARTS = 8 };
    UChar parts[MAX_PARTS];
    UErrorCode error = U_ZERO_ERROR;
    const UNormalizer2 *normalizer = unorm2_getNFKDInstance(&error);
    const int32_t count = unorm2_getDecomposition(normalizer, (UChar32)c, parts, MAX_PARTS, &error);
    if (U_FAILURE(error) || count <= 0)
        return false;
    for (int32_t i = 0; i < count; i++)
        if (parts[i] < LR_ASCII_END ? !isalnum(parts[i]) : !is_accent(parts[i]))
            return false;
    for (int32_t i = 0; i < count; i++)
        if (parts[i] < LR_ASCII_END)
            lr_buffer_put(out, (char)parts[i]);
    return true;
}

/* A letter of another script is spelt by its number. Unlike a transliteration, that needs no guess
 * at the language, keeps different names apart, and is the same with every release of ICU. */
static void put_as_ascii(uint32_t c, lr_buffer *out)
{
    static const struct {
        uint32_t letter;
        const char *spelling;
    } latin[] = { { U'ß', "ss" }, { U'æ', "ae" }, { U'Æ', "AE" }, { U'œ', "oe" },
                  { U'Œ', "OE" }, { U'ø', "o" },  { U'Ø', "O" },  { U'đ', "d" },
                  { U'Đ', "D" },  { U'ð', "d" },  { U'Ð', "D" },  { U'þ', "th" },
                  { U'Þ', "TH" }, { U'ł', "l" },  { U'Ł', "L" },  { U'ı', "i" } };
    for (size_t i = 0; i < LR_COUNT(latin); i++) {
        if (latin[i].letter == c) {
            lr_buffer_string(out, latin[i].spelling);
            return;
        }
    }
    if (!is_accent(c) && !put_unaccented(c, out))
        lr_buffer_printf(out, "_x%04" PRIX32, c);
}

static const char *legal_name(lr_arena *arena, lr_text name, name_rule rule)
{
    lr_buffer legal = { .arena = arena };
    bool starts_word = true;
    for (size_t at = 0; at < name.length;) {
        const uint32_t c = lr_utf8_next(name, &at);
        if (starts_word && (U_GET_GC_MASK((UChar32)c) & (U_GC_N_MASK | U_GC_M_MASK)) &&
            (c < LR_ASCII_END || rule != UNICODE_NAME))
            lr_buffer_put(&legal, '_');
        starts_word = rule == DOTTED_NAME && c == '.' && !starts_word;
        if (!starts_word && !is_name_letter(c))
            lr_buffer_put(&legal, '_');
        else if (c < LR_ASCII_END || rule == UNICODE_NAME)
            lr_buffer_code_point(&legal, c);
        else
            put_as_ascii(c, &legal);
    }
    if (starts_word)
        lr_buffer_put(&legal, '_');
    lr_buffer_put(&legal, '\0');
    return legal.failed ? NULL : legal.data;
}

/* BigQuery keeps some prefixes for itself. A name that is too long is cut, with room for a number.
 */
const char *lr_bigquery_column_name(lr_arena *arena, lr_text name)
{
    enum { MAX_LENGTH = 300, CUT_LENGTH = 290 };
    static const char *const reserved[] = { "_TABLE_",        "_FILE_",   "_PARTITION",
                                            "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER" };
    const char *legal = legal_name(arena, name, UNICODE_NAME);
    for (size_t i = 0; legal && i < LR_COUNT(reserved); i++)
        if (strncasecmp(legal, reserved[i], strlen(reserved[i])) == 0)
            legal = lr_arena_printf(arena, "column%s", legal);
    if (!legal || lr_utf8_length(lr_text_of(legal)) <= MAX_LENGTH)
        return legal;
    return lr_arena_copy(arena, (lr_text){ legal, lr_utf8_offset(lr_text_of(legal), CUT_LENGTH) });
}

const char *lr_avro_field_name(lr_arena *arena, lr_text name)
{
    return legal_name(arena, name, ASCII_NAME);
}

const char *lr_avro_type_name(lr_arena *arena, lr_text name)
{
    return legal_name(arena, name, DOTTED_NAME);
}
