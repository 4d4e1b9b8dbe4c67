/* Cuts an expression into lexemes. It is given the text as the recipe has it, so it knows the
 * recipe's comments too. */
%option reentrant prefix="lr_expression_yy" extra-type="struct scan *"
%option 8bit never-interactive nodefault noyywrap nounput noinput
%option noyyalloc noyyrealloc noyyfree warn

%top{
#include "grammar/expression/parser.h"
#include "runtime/text/utf8.h"

#include <assert.h>
#include <unicode/uchar.h>

#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wsign-compare"
}

%{
enum { POOL_WORDS = 128 };

/* Flex would end the process if it ran out of memory, so the little it needs is set aside. */
typedef struct scan {
    lr_expression_reader *reader;
    const char *text;
    lr_lexeme lexeme;
    uint64_t pool[POOL_WORDS];
    size_t pool_used;
} scan;

#define YY_FATAL_ERROR(message) assert(!(message))
#define YY_USER_ACTION                                                                             \
    yyextra->lexeme.span.start = (uint32_t)(yytext - yyextra->text);                               \
    yyextra->lexeme.span.end = yyextra->lexeme.span.start + (uint32_t)yyleng;

#define OPERATOR(token, tag) return yyextra->lexeme.op = LR_OPERATOR_##tag, (token)
#define REFUSE(...)                                                                                \
    return yyextra->reader->status =                                                               \
               lr_syntax_error(yyextra->reader, yyextra->lexeme.span, __VA_ARGS__),                \
           TOKEN_YYEOF

static size_t name_length(lr_text candidate);
%}

%x COMMENT LINE_COMMENT

DIGITS   [0-9]+
EXPONENT [eE][+-]?{DIGITS}
LETTER   [A-Za-z_\x80-\xff]

%%

\n                         yyextra->lexeme.starts_line = true;
[\x00-\x09\x0b-\x20]+      ;
"//"|"#"|"--"[ \t\r]       BEGIN(LINE_COMMENT);
"--"/\n                    ;
\n[ \t]*"--"               { yyextra->lexeme.starts_line = true; BEGIN(LINE_COMMENT); }
<LINE_COMMENT>[^\n]+       ;
<LINE_COMMENT>\n           { yyless(0); BEGIN(INITIAL); }
"/*"                       BEGIN(COMMENT);
<COMMENT>[^*]+|"*"         ;
<COMMENT>"*/"              BEGIN(INITIAL);
<COMMENT><<EOF>>           REFUSE("the comment has no closing `*/`");

"if"                       return TOKEN_IF;
"else"                     return TOKEN_ELSE;
"for"                      return TOKEN_FOR;
"while"                    return TOKEN_WHILE;
"new"                      return TOKEN_NEW;
"var"                      return TOKEN_VAR;
"return"                   return TOKEN_RETURN;
"function"                 return TOKEN_FUNCTION;
"break"                    return TOKEN_BREAK;
"continue"                 return TOKEN_CONTINUE;
"empty"                    OPERATOR(TOKEN_MEASURE, EMPTY);
"size"                     OPERATOR(TOKEN_MEASURE, SIZE);

"="                        return TOKEN_ASSIGN;
"+="                       OPERATOR(TOKEN_ASSIGN, ADD);
"-="                       OPERATOR(TOKEN_ASSIGN, SUBTRACT);
"*="                       OPERATOR(TOKEN_ASSIGN, MULTIPLY);
"/="                       OPERATOR(TOKEN_ASSIGN, DIVIDE);
"%="                       OPERATOR(TOKEN_ASSIGN, MODULO);
"&="                       OPERATOR(TOKEN_ASSIGN, BIT_AND);
"|="                       OPERATOR(TOKEN_ASSIGN, BIT_OR);
"^="                       OPERATOR(TOKEN_ASSIGN, BIT_XOR);
"?"                        OPERATOR('?', ELVIS);
"||"|"or"                  OPERATOR(TOKEN_OR, OR);
"&&"|"and"                 OPERATOR(TOKEN_AND, AND);
"|"                        OPERATOR('|', BIT_OR);
"^"                        OPERATOR('^', BIT_XOR);
"&"                        OPERATOR('&', BIT_AND);
"=="|"eq"                  OPERATOR(TOKEN_EQUALITY, EQUAL);
"!="|"ne"                  OPERATOR(TOKEN_EQUALITY, UNEQUAL);
"<"|"lt"                   OPERATOR(TOKEN_RELATION, LESS);
"<="|"le"                  OPERATOR(TOKEN_RELATION, AT_MOST);
">"|"gt"                   OPERATOR(TOKEN_RELATION, GREATER);
">="|"ge"                  OPERATOR(TOKEN_RELATION, AT_LEAST);
"=~"                       OPERATOR(TOKEN_RELATION, MATCHES);
"!~"                       OPERATOR(TOKEN_RELATION, NOT_MATCHES);
"=^"                       OPERATOR(TOKEN_RELATION, STARTS);
"!^"                       OPERATOR(TOKEN_RELATION, NOT_STARTS);
"=$"                       OPERATOR(TOKEN_RELATION, ENDS);
"!$"                       OPERATOR(TOKEN_RELATION, NOT_ENDS);
".."                       OPERATOR(TOKEN_RANGE, RANGE);
"+"                        OPERATOR('+', ADD);
"-"                        OPERATOR('-', SUBTRACT);
"*"                        OPERATOR(TOKEN_PRODUCT, MULTIPLY);
"/"|"div"                  OPERATOR(TOKEN_PRODUCT, DIVIDE);
"%"|"mod"                  OPERATOR(TOKEN_PRODUCT, MODULO);
"!"|"not"                  OPERATOR(TOKEN_PREFIX, NOT);
"~"                        OPERATOR(TOKEN_PREFIX, COMPLEMENT);
"->"                       return TOKEN_ARROW;
[][(){}.,:;]               return yytext[0];
"<>"|"==="|"!=="|"??"|"?."|"=>"|"=<" return TOKEN_FOREIGN;

"true"|"false"|"null"|"NaN"                 |
{DIGITS}[lLhH]                              |
0[xX][0-9a-fA-F]+[lLhH]?                    |
{DIGITS}("."{DIGITS})?{EXPONENT}?[fFdDbB]?  |
'([^'\\\n]|\\.)*'                           |
\"([^"\\\n]|\\.)*\"                         return TOKEN_LITERAL;
['"]                       REFUSE("the string has no closing quote on its line");

{LETTER}({LETTER}|[0-9])*  {
                               const lr_text word = { yytext, (size_t)yyleng };
                               size_t at = name_length(word);
                               if (at == word.length)
                                   return TOKEN_NAME;
                               REFUSE("the character U+%04X has no meaning in an expression",
                                      lr_utf8_next(word, &at));
                           }
.                          REFUSE("`%s` has no meaning in an expression", yytext);

%%

void *yyalloc(yy_size_t size, yyscan_t scanner)
{
    scan *state = yyget_extra(scanner);
    uint64_t *piece = &state->pool[state->pool_used];
    state->pool_used += lr_arena_rounded(size) / sizeof *piece;
    assert(state->pool_used <= POOL_WORDS);
    return piece;
}

/* Nothing grows, as the whole text is there from the start. */
void *yyrealloc(void *piece, yy_size_t size, yyscan_t scanner)
{
    (void)piece, (void)size, (void)scanner;
    return NULL;
}

void yyfree(void *piece, yyscan_t scanner)
{
    (void)piece, (void)scanner;
}

/* Letters of any script make a name, but a curly quote or a no-break space does not. */
static size_t name_length(lr_text candidate)
{
    size_t length = 0;
    for (size_t at = 0; at < candidate.length; length = at)
        if (!u_hasBinaryProperty((UChar32)lr_utf8_next(candidate, &at), UCHAR_ID_CONTINUE))
            break;
    return length;
}

lr_status lr_expression_scan(lr_expression_reader *reader)
{
    const size_t length = reader->source.length;
    const size_t size = length + 2; /* flex wants two NULs at the end */
    char *text = lr_arena_array(&reader->cx->arena, size, 1);
    if (!text)
        return LR_NOMEM;
    if (length > 0)
        memcpy(text, reader->source.data, length);

    scan state = { .reader = reader, .text = text };
    yyscan_t scanner = NULL;
    yylex_init_extra(&state, &scanner);
    yy_scan_buffer(text, size, scanner);
    do {
        state.lexeme = (lr_lexeme){ 0 };
        state.lexeme.kind = yylex(scanner);
        LR_TRY(reader->status);
        if (state.lexeme.kind == TOKEN_YYEOF)
            state.lexeme.span = (lr_span){ (uint32_t)length, (uint32_t)length };
        LR_TRY(lr_lexemes_add(reader->cx, &reader->lexemes, state.lexeme));
    } while (state.lexeme.kind != TOKEN_YYEOF);
    return LR_OK;
}
