/* The pass between the scanner and the parser. A line end may or may not end a statement, and a
 * brace, a parenthesis or a colon may have several meanings. This pass keeps a stack of the open
 * brackets and gives each meaning a token of its own, so that the grammar has no conflicts. */
#include "grammar/expression/parser.h"
#include "grammar/expression/reader.h"
#include "grammar/quoting.h"

/* A bracket that is open, or the whole text. */
typedef struct bracket {
    struct bracket *outer;
    int32_t kind;             /* its token, once its meaning is known */
    bool is_header;           /* the parentheses after `if`, `for`, `while` or `function` */
    bool is_statement;        /* a block that is not the body of a function */
    bool is_parameters;       /* the parentheses after `function` */
    uint32_t colons_due;      /* for each `?`, a map's key or a `for` */
    uint32_t ambiguous_colon; /* the last colon that might have followed a namespace; 0 if none */
} bracket;

typedef struct disambiguator {
    lr_expression_reader *reader;
    lr_lexemes out;
    bracket *open;
    bracket closed; /* the one that the last lexeme closed; else zero */
} disambiguator;

static int32_t closer_of(int32_t kind)
{
    return kind == '(' ? ')' : kind == '[' ? ']' : kind == '{' ? '}' : 0;
}

static bool is_closer(int32_t kind)
{
    return kind == ')' || kind == ']' || kind == '}';
}

static bool ends_operand(int32_t kind)
{
    return kind == TOKEN_NAME || kind == TOKEN_LITERAL || kind == TOKEN_COLUMN || is_closer(kind);
}

static bool is_statement_keyword(int32_t kind)
{
    return kind == TOKEN_IF || kind == TOKEN_FOR || kind == TOKEN_WHILE || kind == TOKEN_VAR ||
           kind == TOKEN_RETURN || kind == TOKEN_BREAK || kind == TOKEN_CONTINUE;
}

static bool is_word(const disambiguator *s, const lr_lexeme *lexeme)
{
    if (lexeme->kind == TOKEN_YYEOF)
        return false;
    const char first = s->reader->source.data[lexeme->span.start];
    return lexeme->kind == TOKEN_NAME || (first >= 'a' && first <= 'z') || first == 'N';
}

/* While a bracket is open, its `partner` is the bracket around it. */
static lr_status pair_brackets(lr_expression_reader *reader)
{
    lr_lexeme *const items = reader->lexemes.items;
    lr_lexeme *open = NULL;
    for (uint32_t at = 0; at < reader->lexemes.count; at++) {
        lr_lexeme *lexeme = &items[at];
        if (closer_of(lexeme->kind)) {
            lexeme->partner = open ? (uint32_t)(open - items) : at;
            open = lexeme;
        } else if (open && lexeme->kind == ';') {
            open->holds_semicolon = true;
        } else if (open && lexeme->kind == closer_of(open->kind)) {
            lr_lexeme *outer = &items[open->partner];
            open->partner = at;
            open = outer == open ? NULL : outer;
        } else if (open && (is_closer(lexeme->kind) || lexeme->kind == TOKEN_YYEOF)) {
            return lr_syntax_error(reader, open->span, "this `%c` has no closing `%c`", open->kind,
                                   closer_of(open->kind));
        } else if (is_closer(lexeme->kind)) {
            return lr_syntax_error(reader, lexeme->span, "this `%c` closes nothing", lexeme->kind);
        }
    }
    return LR_OK;
}

/* The token of an earlier lexeme, counting back from 1. The start of the text counts as a `;`. */
static int32_t kind_before(const disambiguator *s, uint32_t distance)
{
    return distance <= s->out.count ? s->out.items[s->out.count - distance].kind : ';';
}

static bool needs_semicolon_before(const disambiguator *s, const lr_lexeme *next)
{
    if (s->open->kind != TOKEN_BLOCK || s->closed.is_header || next->kind == TOKEN_YYEOF)
        return false;
    const int32_t last = kind_before(s, 1);
    if (last == '}' && (s->closed.is_statement || next->kind == TOKEN_NAME ||
                        next->kind == TOKEN_LITERAL || is_statement_keyword(next->kind)))
        return true;
    return next->starts_line && (ends_operand(last) || last == TOKEN_BREAK ||
                                 last == TOKEN_CONTINUE || last == TOKEN_RETURN);
}

static void disambiguate_brace(const disambiguator *s, const lr_lexeme *brace, bracket *opened)
{
    const int32_t last = kind_before(s, 1);
    const bool starts_statement = last == ';' || last == TOKEN_BLOCK;
    const bool holds_statements =
        brace->holds_semicolon || brace[1].kind == '}' || is_statement_keyword(brace[1].kind);
    if (s->closed.is_parameters || last == TOKEN_ARROW) {
        opened->kind = TOKEN_BLOCK;
    } else if (s->closed.is_header || last == TOKEN_ELSE ||
               (starts_statement && holds_statements)) {
        opened->kind = TOKEN_BLOCK;
        opened->is_statement = true;
    } else {
        opened->colons_due = 1;
    }
}

static void disambiguate_parenthesis(const disambiguator *s, const lr_lexeme *parenthesis,
                                     bracket *opened)
{
    const int32_t last = kind_before(s, 1);
    opened->is_parameters = last == TOKEN_FUNCTION;
    opened->is_header =
        opened->is_parameters || last == TOKEN_IF || last == TOKEN_FOR || last == TOKEN_WHILE;
    opened->colons_due = last == TOKEN_FOR;
    if (last == TOKEN_MEASURE)
        opened->kind = TOKEN_MEASURED;
    else if (s->reader->lexemes.items[parenthesis->partner + 1].kind == TOKEN_ARROW)
        opened->kind = TOKEN_PARAMETERS;
}

static lr_status open_bracket(disambiguator *s, lr_lexeme *lexeme)
{
    bracket *opened = LR_NEW(&s->reader->cx->arena, bracket);
    if (!opened)
        return LR_NOMEM;
    *opened = (bracket){ .outer = s->open, .kind = lexeme->kind };
    if (lexeme->kind == '{')
        disambiguate_brace(s, lexeme, opened);
    else if (lexeme->kind == '(')
        disambiguate_parenthesis(s, lexeme, opened);
    lexeme->kind = opened->kind;
    s->open = opened;
    return LR_OK;
}

/* In `p : f(`, the colon follows a namespace if there is such a function, or if nothing else wants
 * a colon, so that a misspelt function is reported as that. */
static lr_status disambiguate_colon(disambiguator *s, lr_lexeme *colon)
{
    bracket *open = s->open;
    const bool may_qualify = kind_before(s, 1) == TOKEN_NAME && kind_before(s, 2) != '.' &&
                             is_word(s, &colon[1]) && colon[2].kind == '(';
    if (may_qualify) {
        const lr_function_lookup functions = s->reader->functions;
        lr_text name;
        LR_TRY(lr_qualified_name(s->reader, colon[-1].span, colon[1].span, &name));
        if (open->colons_due == 0 || functions.exists(functions.user, name)) {
            colon->kind = TOKEN_QUALIFIER;
            return LR_OK;
        }
        open->ambiguous_colon = s->out.count;
    }
    if (open->colons_due > 0) {
        open->colons_due--;
    } else if (open->ambiguous_colon > 0) {
        s->out.items[open->ambiguous_colon].kind = TOKEN_QUALIFIER;
        open->ambiguous_colon = 0;
    }
    return LR_OK;
}

static bool starts_column(const disambiguator *s, const lr_lexeme *colon)
{
    lr_expression_reader *reader = s->reader;
    if (colon->kind != ':' || colon[1].kind != TOKEN_LITERAL ||
        !lr_is_quote(reader->source.data[colon->span.end]))
        return false;
    const int32_t last = kind_before(s, 1);
    if (last != '?')
        return !ends_operand(last) || s->closed.is_header;
    const bool is_spaced = colon[-1].span.end < colon->span.start;
    reader->has_spaced_elvis |= is_spaced;
    return is_spaced && reader->prefers_columns;
}

static lr_status disambiguate(disambiguator *s, lr_lexeme *lexeme)
{
    const int32_t last = kind_before(s, 1);
    bracket closed = { 0 };
    if ((last == '.' || last == TOKEN_QUALIFIER) && is_word(s, lexeme)) {
        lexeme->kind = TOKEN_NAME;
        lexeme->op = LR_OPERATOR_NONE;
    } else if (lexeme->kind == TOKEN_ELSE) {
        while (s->out.count > 0 && kind_before(s, 1) == ';')
            s->out.count--;
    } else if (closer_of(lexeme->kind)) {
        LR_TRY(open_bracket(s, lexeme));
    } else if (is_closer(lexeme->kind) && s->open->outer) {
        closed = *s->open;
        s->open = closed.outer;
    } else if (lexeme->kind == '?') {
        s->open->colons_due++;
    } else if (lexeme->kind == ':') {
        LR_TRY(disambiguate_colon(s, lexeme));
    } else if (lexeme->kind == ',' || lexeme->kind == ';') {
        s->open->colons_due = s->open->kind == '{';
        s->open->ambiguous_colon = 0;
    }
    s->closed = closed;
    return lr_lexemes_add(s->reader->cx, &s->out, *lexeme);
}

lr_status lr_expression_disambiguate(lr_expression_reader *reader)
{
    LR_TRY(pair_brackets(reader));
    bracket whole = { .kind = TOKEN_BLOCK };
    disambiguator s = { .reader = reader, .open = &whole };
    for (uint32_t at = 0; at < reader->lexemes.count; at++) {
        lr_lexeme *lexeme = &reader->lexemes.items[at];
        lr_lexeme implied = { .kind = ';', .span = { lexeme->span.start, lexeme->span.start } };
        if (lexeme->kind != TOKEN_ELSE && needs_semicolon_before(&s, lexeme))
            LR_TRY(disambiguate(&s, &implied));
        if (starts_column(&s, lexeme)) {
            lexeme->kind = TOKEN_COLUMN;
            lexeme->span.end = reader->lexemes.items[++at].span.end;
        }
        LR_TRY(disambiguate(&s, lexeme));
    }
    reader->lexemes = s.out;
    return LR_OK;
}
