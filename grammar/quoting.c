#include "grammar/quoting.h"

#include "grammar/recipe/lexeme.h"
#include "runtime/text/escape.h"

#include <unicode/utf16.h>

enum { ESCAPE_LENGTH = sizeof "\\uXXXX" - 1 };

/* The unit of a `\uXXXX` at that place, or -1. */
static int32_t escaped_unit(lr_text text, size_t at)
{
    if (text.length - at < ESCAPE_LENGTH || text.data[at] != '\\' || text.data[at + 1] != 'u')
        return -1;
    at += strlen("\\u");
    return lr_read_hex(text, &at, strlen("XXXX"));
}

lr_status lr_unquote(lr_context *cx, lr_text quoted, lr_text *out)
{
    const lr_text text = lr_text_slice(quoted, 1, quoted.length - 1);
    lr_buffer decoded = lr_scratch(cx);
    for (size_t at = 0; at < text.length;) {
        int32_t code_point = escaped_unit(text, at);
        if (code_point < 0) {
            if (text.data[at] == '\\' && at + 1 < text.length &&
                (text.data[at + 1] == '\\' || text.data[at + 1] == quoted.data[0]))
                at++;
            lr_buffer_put(&decoded, text.data[at++]);
            continue;
        }
        at += ESCAPE_LENGTH;
        const int32_t next = escaped_unit(text, at);
        if (U16_IS_LEAD(code_point) && U16_IS_TRAIL(next)) {
            code_point = U16_GET_SUPPLEMENTARY(code_point, next);
            at += ESCAPE_LENGTH;
        } else if (U_IS_SURROGATE(code_point)) {
            return lr_reject(cx, "`\\u%04X` is only half of a character", (unsigned)code_point);
        }
        lr_buffer_code_point(&decoded, (uint32_t)code_point);
    }
    lr_buffer_put(&decoded, '\0');
    LR_TRY(lr_buffer_status(&decoded));
    *out = (lr_text){ decoded.data, decoded.length - 1 };
    return LR_OK;
}

void lr_write_escaped(lr_text text, char quote, char outer_quote, lr_buffer *out)
{
    for (size_t at = 0; at < text.length; at++) {
        const char c = text.data[at];
        const bool starts_macro = c == '$' && at + 1 < text.length && text.data[at + 1] == '{';
        if ((uint8_t)c < ' ' || c == outer_quote || starts_macro) {
            lr_buffer_printf(out, "\\u%04X", (unsigned)c);
            continue;
        }
        if (c == '\\' || c == quote)
            lr_buffer_put(out, '\\');
        lr_buffer_put(out, c);
    }
}

void lr_write_quoted_column(lr_text name, char outer_quote, lr_buffer *out)
{
    const bool is_double = outer_quote
                               ? outer_quote == '\''
                               : lr_text_has_char(name, '\'') && !lr_text_has_char(name, '"');
    const char quote = is_double ? '"' : '\'';
    lr_buffer_put(out, ':');
    lr_buffer_put(out, quote);
    lr_write_escaped(name, quote, outer_quote, out);
    lr_buffer_put(out, quote);
}

/* Only the scanner knows which names need no quotes, so it is asked to read the plain spelling. */
const char *lr_spell_column(lr_arena *arena, lr_text name)
{
    lr_buffer spelling = { .arena = arena };
    lr_buffer_put(&spelling, ':');
    lr_buffer_text(&spelling, name);
    lr_lexer *lexer = spelling.failed ? NULL : lr_lexer_new(arena, lr_buffer_view(&spelling));
    if (!lexer)
        return NULL;
    const lr_recipe_lexeme plain = lr_recipe_lexeme_at(lexer, 0, LR_EXPECT_ARGUMENT);
    if (plain.kind != LR_RECIPE_LEXEME_COLUMN || plain.span.end != spelling.length) {
        lr_buffer_clear(&spelling);
        lr_write_quoted_column(name, 0, &spelling);
    }
    lr_buffer_put(&spelling, '\0');
    return spelling.failed ? NULL : spelling.data;
}
