/* Where a bare text or expression ends. Quotes, `;` and comment markers may all be part of one, so
 * each counts as punctuation only where nothing else can be meant. */
#include "grammar/recipe/reader.h"
#include <ctype.h>

static bool is_comment_at(lr_recipe_reader *reader, uint32_t at)
{
    const lr_recipe_lexeme_kind kind = lr_recipe_reader_peek(reader, at, LR_EXPECT_STATEMENT).kind;
    return kind == LR_RECIPE_LEXEME_COMMENT || kind == LR_RECIPE_LEXEME_BLOCK_COMMENT ||
           kind == LR_RECIPE_LEXEME_UNCLOSED_COMMENT;
}

/* The scanner is asked only at a quote. Otherwise it would follow a text that starts like a comment
 * to its end. */
static bool find_quoted(lr_recipe_reader *reader, lr_span *quoted)
{
    if (!lr_recipe_reader_is_quote(reader, reader->at))
        return false;
    const lr_recipe_lexeme lexeme = lr_recipe_reader_peek(reader, reader->at, LR_EXPECT_ARGUMENT);
    *quoted = lexeme.span;
    return lexeme.kind == LR_RECIPE_LEXEME_TEXT;
}

/* Whether there is a `;` here with a directive, a comment or nothing after it. */
static bool is_terminator(lr_recipe_reader *reader, uint32_t at)
{
    if (lr_recipe_reader_char(reader, at) != ';')
        return false;
    at = lr_recipe_reader_past_blanks(reader, at + 1);
    lr_recipe_lexeme next = lr_recipe_reader_peek(reader, at, LR_EXPECT_STATEMENT);
    if (next.kind == LR_RECIPE_LEXEME_WORD)
        return lr_recipe_reader_syntax(reader, &next.span).directive != NULL;
    return next.kind == LR_RECIPE_LEXEME_NEWLINE || next.kind == LR_RECIPE_LEXEME_PRAGMA ||
           lr_recipe_reader_char(reader, at) == ';' || is_comment_at(reader, at);
}

static bool is_wrapped_in_quotes(const lr_recipe_reader *reader, lr_span span)
{
    return span.end - span.start >= 2 && lr_recipe_reader_is_quote(reader, span.start) &&
           lr_recipe_reader_char(reader, span.end - 1) == lr_recipe_reader_char(reader, span.start);
}

static bool take_text(lr_recipe_reader *reader, lr_span span, lr_term *term)
{
    if (span.start == span.end)
        return false;
    *term = (lr_term){ .kind = LR_ARG_TEXT, .span = span, .value = span };
    if (is_wrapped_in_quotes(reader, span))
        term->value = (lr_span){ span.start + 1, span.end - 1 };
    reader->at = span.end;
    return true;
}

/* Without blanks and one `;` at the end. */
static lr_span rest_of_line(const lr_recipe_reader *reader)
{
    lr_span rest = { reader->at, reader->line_end };
    for (bool may_lose_semicolon = true; rest.end > rest.start; rest.end--) {
        if (may_lose_semicolon && lr_recipe_reader_char(reader, rest.end - 1) == ';')
            may_lose_semicolon = false;
        else if (!lr_recipe_reader_is_blank(reader, rest.end - 1))
            break;
    }
    return rest;
}

/* A `;` alone before a comment is the text itself: `split-to-rows tags ; // why`. */
static bool loses_semicolon(lr_recipe_reader *reader, lr_span word)
{
    const lr_slot *next = reader->slot + 1;
    if (next->kind != LR_ARG_ABSENT && !next->optional)
        return false;
    if (word.end - word.start == 1 &&
        is_comment_at(reader, lr_recipe_reader_past_blanks(reader, word.end)))
        return false;
    return is_terminator(reader, word.end - 1);
}

bool lr_cut_bare_word(lr_recipe_reader *reader, lr_term *term)
{
    lr_span quoted;
    if (find_quoted(reader, &quoted) &&
        (lr_recipe_reader_is_blank(reader, quoted.end) || is_terminator(reader, quoted.end)))
        return take_text(reader, quoted, term);

    lr_span word = lr_recipe_reader_peek(reader, reader->at, LR_EXPECT_BARE_WORD).span;
    if (loses_semicolon(reader, word)) {
        word.end--;
        return take_text(reader, word, term);
    }

    /* As in `parse-as-csv body ,; true`, where the `;` is part of nothing. */
    const bool has_stray_semicolon = reader->slot[1].kind == LR_ARG_BOOLEAN &&
                                     word.end - word.start > 1 &&
                                     lr_recipe_reader_char(reader, word.end - 1) == ';';
    take_text(reader, (lr_span){ word.start, word.end - has_stray_semicolon }, term);
    reader->at = word.end;
    return true;
}

/* Whether a quoted text at the start of the rest of the line is the whole argument. */
static bool stands_alone(lr_recipe_reader *reader, lr_span quoted)
{
    const uint32_t next = lr_recipe_reader_past_blanks(reader, quoted.end);
    if (is_terminator(reader, next))
        return true;
    return next > quoted.end &&
           (is_comment_at(reader, next) || is_wrapped_in_quotes(reader, rest_of_line(reader)));
}

bool lr_cut_bare_text(lr_recipe_reader *reader, lr_term *term)
{
    lr_span quoted;
    if (find_quoted(reader, &quoted) && stands_alone(reader, quoted))
        return take_text(reader, quoted, term);

    const lr_span rest = rest_of_line(reader);
    const bool starts_with_note =
        lr_text_starts_with(lr_span_text(reader->tree->text, rest), LR_TEXT("// "));
    const bool starts_with_end =
        lr_recipe_reader_is_blank(reader, reader->at + 1) || reader->line_is_full;
    if (reader->slot->optional &&
        (starts_with_note || (starts_with_end && is_terminator(reader, reader->at))))
        return false;
    return take_text(reader, rest, term);
}

bool lr_cut_bare_expression(lr_recipe_reader *reader, lr_term *term)
{
    if (lr_recipe_reader_char(reader, reader->at) == 'e' &&
        lr_recipe_reader_peek(reader, reader->at, LR_EXPECT_ARGUMENT).kind ==
            LR_RECIPE_LEXEME_EXPRESSION_START)
        return false;
    const lr_span rest = rest_of_line(reader);
    if (rest.start == rest.end)
        return false;
    *term = (lr_term){ .kind = LR_ARG_EXPRESSION, .span = rest, .value = rest };
    reader->at = rest.end;
    lr_scan_expression(reader, term);
    return true;
}

lr_syntax lr_recipe_reader_syntax(lr_recipe_reader *reader, lr_span *name)
{
    const lr_text text = reader->tree->text;
    const uint32_t next = lr_recipe_reader_past_blanks(reader, name->end);
    const lr_span second = isalpha((uint8_t)lr_recipe_reader_char(reader, next))
                               ? lr_recipe_reader_peek(reader, next, LR_EXPECT_STATEMENT).span
                               : (lr_span){ 0 };
    const lr_syntax form =
        reader->lookup(reader->user, lr_span_text(text, *name), lr_span_text(text, second));
    if (form.takes_second_word)
        name->end = second.end;
    return form;
}
