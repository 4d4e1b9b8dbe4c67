/* Turns lexemes into the parser's tokens. While a directive's form has bare arguments to come, it
 * says how the next is read; the result is the token that the full spelling would have given. */
#include "grammar/recipe/parser.h"
#include "grammar/recipe/reader.h"

#include <ctype.h>

enum { NO_TOKEN = -1 };

static bool contains(lr_text text, const char *word)
{
    return memmem(text.data, text.length, word, strlen(word)) != NULL;
}

/* Also needed where an expression or a comment has run on to a later line. */
static void enter_line(lr_recipe_reader *reader)
{
    const lr_text text = reader->tree->text;
    const char *end = memchr(text.data + reader->at, '\n', text.length - reader->at);
    reader->line_end = (uint32_t)(end ? (size_t)(end - text.data) : text.length);
    reader->line_is_fresh = reader->at == 0 || text.data[reader->at - 1] == '\n';
    const lr_text line = lr_text_slice(text, reader->at, reader->line_end);
    reader->line_is_full = contains(line, "exp:") || contains(line, "prop:");
}

static int refuse(lr_recipe_reader *reader, lr_syntax_note_kind kind, lr_span span,
                  const char *message)
{
    lr_recipe_reader_refuse(reader, kind, span, message);
    return LR_TOKEN_LR_RECIPE_error;
}

static int begin_directive(lr_recipe_reader *reader, lr_span name)
{
    lr_statement *statement = &reader->statement;
    statement->kind = LR_STATEMENT_DIRECTIVE;
    statement->form = lr_recipe_reader_syntax(reader, &name);
    statement->name = name;
    reader->at = name.end;
    if (!statement->form.directive)
        return refuse(reader, LR_NOTE_UNKNOWN_NAME, name, NULL);

    const lr_slot *first = statement->form.slots;
    const bool has_bare_form = first->bare != LR_BARE_NONE || first->kind == LR_ARG_ABSENT;
    reader->slot = has_bare_form ? first : NULL;
    statement->is_bare_line = has_bare_form && reader->line_is_fresh && !reader->line_is_full &&
                              lr_recipe_reader_char(reader, name.end) != '\t';
    return LR_TOKEN_NAME;
}

static int begin_pragma(lr_recipe_reader *reader, uint32_t start)
{
    reader->at = start + (uint32_t)strlen("#pragma");
    reader->statement.kind = LR_STATEMENT_PRAGMA;
    reader->statement.name = (lr_span){ start, reader->at };
    return LR_TOKEN_NAME;
}

/* `lost_before` and `lost_after` are the lengths of its punctuation. */
static int literal(lr_term *term, lr_argument_kind kind, lr_span span, uint32_t lost_before,
                   uint32_t lost_after)
{
    *term = (lr_term){ .kind = kind,
                       .span = span,
                       .value = { span.start + lost_before, span.end - lost_after } };
    return kind == LR_ARG_WORD ? LR_TOKEN_WORD : LR_TOKEN_LITERAL;
}

static int bounds(lr_recipe_reader *reader, lr_span span, lr_term *term)
{
    const char *start = reader->tree->text.data + span.start;
    static const char number_characters[] = "-.0123456789L";
    const uint32_t low_end = span.start + (uint32_t)strspn(start, number_characters);
    const uint32_t high =
        lr_recipe_reader_past_blanks(reader, lr_recipe_reader_past_blanks(reader, low_end) + 1);
    *term = (lr_term){ .kind = LR_ARG_RANGES,
                       .span = span,
                       .key = { span.start, low_end },
                       .high = lr_recipe_reader_peek(reader, high, LR_EXPECT_ARGUMENT).span };
    return LR_TOKEN_BOUNDS;
}

static int punctuation(lr_recipe_reader *reader, lr_span span)
{
    const char first = lr_recipe_reader_char(reader, span.start);
    const uint32_t quote = span.start + (first == ':');
    if (lr_recipe_reader_is_quote(reader, quote))
        return refuse(reader, LR_NOTE_SYNTAX, (lr_span){ quote, quote + 1 },
                      "no quote on this line closes this one");
    return strchr(";,=}", first) ? first : LR_TOKEN_LR_RECIPE_UNDEF;
}

static int token_for(lr_recipe_reader *reader, lr_recipe_lexeme lexeme, lr_term *term)
{
    const lr_span span = lexeme.span;
    const bool has_colon = lr_recipe_reader_char(reader, span.start) == ':';
    switch (lexeme.kind) {
    case LR_RECIPE_LEXEME_PRAGMA:
        return begin_pragma(reader, span.start);
    case LR_RECIPE_LEXEME_WORD:
        return reader->has_begun ? literal(term, LR_ARG_WORD, span, 0, 0)
                                 : begin_directive(reader, span);
    case LR_RECIPE_LEXEME_COLUMN:
        if (!has_colon || span.end - span.start > 1)
            return literal(term, LR_ARG_COLUMN, span, has_colon, 0);
        return lr_recipe_reader_is_quote(reader, span.end)
                   ? punctuation(reader, span)
                   : refuse(reader, LR_NOTE_SYNTAX, span, "a column's name must follow the colon");
    case LR_RECIPE_LEXEME_QUOTED_COLUMN:
        return literal(term, LR_ARG_COLUMN, span, 2, 1);
    case LR_RECIPE_LEXEME_TEXT:
        return literal(term, LR_ARG_TEXT, span, 1, 1);
    case LR_RECIPE_LEXEME_NUMBER:
        return literal(term, LR_ARG_NUMBER, span, 0, 0);
    case LR_RECIPE_LEXEME_BOOLEAN:
        return literal(term, LR_ARG_BOOLEAN, span, 0, 0);
    case LR_RECIPE_LEXEME_BOUNDS:
        return bounds(reader, span, term);
    case LR_RECIPE_LEXEME_EXPRESSION_START:
        reader->slot = NULL;
        return lr_cut_expression(reader, span, term) ? LR_TOKEN_EXPRESSION
                                                     : LR_TOKEN_LR_RECIPE_error;
    case LR_RECIPE_LEXEME_PROPERTIES_START:
        reader->slot = NULL;
        return LR_TOKEN_PROPERTIES_START;
    case LR_RECIPE_LEXEME_MACRO:
        return refuse(reader, LR_NOTE_MACRO, span, NULL);
    case LR_RECIPE_LEXEME_UNCLOSED_COMMENT:
        reader->at = (uint32_t)reader->tree->text.length;
        return refuse(reader, LR_NOTE_SYNTAX, (lr_span){ span.start, span.start + 2 },
                      "no `*/` closes this comment");
    default:
        return punctuation(reader, span);
    }
}

/* `drop a#b` is a mistake, not a comment. */
static bool is_comment(const lr_recipe_reader *reader, lr_recipe_lexeme lexeme)
{
    const uint32_t start = lexeme.span.start;
    if (lexeme.kind != LR_RECIPE_LEXEME_COMMENT)
        return lexeme.kind == LR_RECIPE_LEXEME_BLOCK_COMMENT;
    return !reader->has_begun || lr_recipe_reader_char(reader, start) != '#' ||
           lr_recipe_reader_is_blank(reader, start - 1);
}

static int read_lexeme(lr_recipe_reader *reader, lr_expectation expectation, lr_term *term)
{
    const lr_recipe_lexeme lexeme = lr_recipe_reader_peek(reader, reader->at, expectation);
    reader->at = lexeme.span.end;
    if (lexeme.kind == LR_RECIPE_LEXEME_BLANKS || lexeme.kind == LR_RECIPE_LEXEME_TRAILING_COMMAS)
        return NO_TOKEN;
    if (!is_comment(reader, lexeme))
        return token_for(reader, lexeme, term);
    if (!reader->is_skipping)
        lr_recipe_reader_comment(reader, lexeme.span);
    reader->line_is_fresh = false;
    return NO_TOKEN;
}

static bool cut_bare(lr_recipe_reader *reader, lr_term *term)
{
    if (!lr_recipe_reader_is_blank(reader, reader->at - 1) &&
        !lr_recipe_reader_is_quote(reader, reader->at))
        return false;
    if (reader->slot->kind == LR_ARG_EXPRESSION)
        return lr_cut_bare_expression(reader, term);
    return reader->slot->bare == LR_BARE_REST ? lr_cut_bare_text(reader, term)
                                              : lr_cut_bare_word(reader, term);
}

/* An optional number, word or boolean may be left out before others, so from there on only the
 * arguments' own spelling tells which is which. */
static int read_bare_argument(lr_recipe_reader *reader, lr_term *term)
{
    const lr_slot *slot = reader->slot;
    if (slot->bare == LR_BARE_NONE || (slot->optional && slot->kind != LR_ARG_TEXT)) {
        reader->slot = NULL;
        return NO_TOKEN;
    }
    if (slot->kind == LR_ARG_TEXT || slot->kind == LR_ARG_EXPRESSION) {
        const bool was_cut = cut_bare(reader, term);
        reader->slot = was_cut && !reader->is_skipping ? slot + 1 : NULL;
        if (!was_cut)
            return NO_TOKEN;
        return slot->kind == LR_ARG_TEXT ? LR_TOKEN_LITERAL : LR_TOKEN_EXPRESSION;
    }

    const bool wants_column = slot->kind == LR_ARG_COLUMN || slot->kind == LR_ARG_COLUMNS;
    const int token =
        read_lexeme(reader, wants_column ? LR_EXPECT_BARE_COLUMN : LR_EXPECT_ARGUMENT, term);
    const bool is_list =
        slot->kind == LR_ARG_COLUMNS || slot->kind == LR_ARG_NUMBERS || slot->kind == LR_ARG_RANGES;
    const bool list_goes_on =
        is_list &&
        lr_recipe_reader_char(reader, lr_recipe_reader_past_blanks(reader, reader->at)) == ',';
    if ((token == LR_TOKEN_LITERAL || token == LR_TOKEN_WORD) && !list_goes_on)
        reader->slot++;
    return token;
}

/* The token that starts at `reader->at`, which is neither a blank nor a line end. */
static int read_token(lr_recipe_reader *reader, lr_term *term)
{
    if (!reader->has_begun)
        return read_lexeme(reader, LR_EXPECT_STATEMENT, term);
    if (reader->slot)
        return read_bare_argument(reader, term);
    return read_lexeme(reader, LR_EXPECT_ARGUMENT, term);
}

static void extend_statement(lr_recipe_reader *reader, uint32_t start)
{
    if (!reader->has_begun)
        reader->statement.span.start = start;
    reader->has_begun = true;
    reader->statement.span.end = reader->at;
}

int lr_recipe_reader_next(lr_recipe_reader *reader, lr_term *term)
{
    for (;;) {
        if (reader->at > reader->tree->text.length ||
            (reader->fault_count >= LR_MAX_FAULTS && !reader->has_begun))
            return LR_TOKEN_YYEOF;
        if (reader->at == 0 || reader->at > reader->line_end)
            enter_line(reader);
        const uint32_t start = reader->at = lr_recipe_reader_past_blanks(reader, reader->at);
        if (start == reader->line_end) {
            reader->last_token =
                (lr_span){ reader->statement.span.end, reader->statement.span.end };
            reader->at++;
            return LR_TOKEN_NEWLINE;
        }

        const bool was_skipping = reader->is_skipping;
        const int token = read_token(reader, term);
        if (token != NO_TOKEN && token != ';')
            extend_statement(reader, start);
        else if (was_skipping)
            reader->statement.span.end = reader->at;
        if (token == NO_TOKEN || was_skipping)
            continue;
        reader->line_is_fresh = false;
        reader->last_token = (lr_span){ start, reader->at };

        /* A macro within an expression spoils a token that is otherwise sound. */
        return reader->is_skipping ? LR_TOKEN_LR_RECIPE_error : token;
    }
}
