/* The lexemes of the recipe language. tokens.c decides which start condition applies. */
%option reentrant prefix="lr_recipe_" extra-type="lr_lexer *"
%option 8bit never-interactive nodefault warn nounistd
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree

%top{
#include "grammar/recipe/lexeme.h"

#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Flex cannot report a failed allocation. It scans in place and makes only three small ones, so
 * their room is set aside beforehand. A rule with trailing context would need a large one. */
enum { FLEX_WORDS = 128 };

struct lr_lexer {
    void *flex;
    char *copy;
    size_t words_used;
    uint64_t words[FLEX_WORDS];
};

#define YY_FATAL_ERROR(message) assert(!(message))
#include <assert.h>
}

%s STATEMENT ARGUMENT BARE_COLUMN EXPRESSION
%x BARE_WORD

BLANK      [\x00-\x09\x0B-\x20]
TAIL       [\x80-\xBF]
MARK       \xEF\xBB\xBF

/* Past ASCII, but not the spaces, quotes and marks that come with text pasted from a page. */
WIDE       \xC2[\xA1-\xBF]|[\xC3-\xDF]{TAIL}|\xE2[\x82-\xBF]{TAIL}|[\xE0\xE1\xE3-\xEE]{TAIL}{2}|\xEF[^\xBB]{TAIL}|[\xF0-\xF4]{TAIL}{3}
NAME       ([A-Za-z0-9_:.$@-]|{WIDE})+
WORD       [A-Za-z_-][A-Za-z0-9_-]*
NUMBER     -?[0-9]+L*("."[0-9]*)?
MACRO      "${"[^{}\n]*"}"

/* An escaped quote closes the text if no later quote on the line does. */
SINGLE     '([^'\\\n]|\\.)*\\?'
DOUBLE     \"([^"\\\n]|\\.)*\\?\"

%%

<*>\n                                      return LR_RECIPE_LEXEME_NEWLINE;
<*>{BLANK}+                                return LR_RECIPE_LEXEME_BLANKS;
<BARE_WORD>[^\x00-\x20]+                   return LR_RECIPE_LEXEME_WORD;

<STATEMENT>{
    {MARK}                                 return LR_RECIPE_LEXEME_BLANKS;
    "#pragma".*                            return LR_RECIPE_LEXEME_PRAGMA;
}

"//".*                                     return LR_RECIPE_LEXEME_COMMENT;
"/*"([^*]|"*"+[^*/])*"*"+"/"               return LR_RECIPE_LEXEME_BLOCK_COMMENT;
"/*"([^*]|"*"+[^*/])*                      return LR_RECIPE_LEXEME_UNCLOSED_COMMENT;
{SINGLE}|{DOUBLE}                          return LR_RECIPE_LEXEME_TEXT;
{MACRO}                                    return LR_RECIPE_LEXEME_MACRO;

<EXPRESSION>{
    ("#"|"--"{BLANK}).*                    return LR_RECIPE_LEXEME_COMMENT;
    \n{BLANK}*"--".*                       return LR_RECIPE_LEXEME_COMMENT;
    `([^`\\\n]|\\.)*\\?`                   return LR_RECIPE_LEXEME_TEXT;
    ([A-Za-z_][A-Za-z0-9_]*"-"[0-9]+|"-0")"."[0-9]+ return LR_RECIPE_LEXEME_SIGNED_FRACTION;
    [A-Za-z0-9_]+                          return LR_RECIPE_LEXEME_WORD;
}

<STATEMENT,ARGUMENT,BARE_COLUMN>{
    ("#"|"--").*                           return LR_RECIPE_LEXEME_COMMENT;
    (":"{NAME}?|{WORD}){MACRO}             return LR_RECIPE_LEXEME_MACRO;
}

<BARE_COLUMN>{
    {NAME}                                 return LR_RECIPE_LEXEME_COLUMN;
    {NAME}{MACRO}                          return LR_RECIPE_LEXEME_MACRO;
    ","+{BLANK}*[;\n]                      { yyless(yyleng - 1); return LR_RECIPE_LEXEME_TRAILING_COMMAS; }
}

<ARGUMENT,BARE_COLUMN>{
    ":"{NAME}                              return LR_RECIPE_LEXEME_COLUMN;
    ":"({SINGLE}|{DOUBLE})                 return LR_RECIPE_LEXEME_QUOTED_COLUMN;
    {NUMBER}                               return LR_RECIPE_LEXEME_NUMBER;
    (?i:true|false)                        return LR_RECIPE_LEXEME_BOOLEAN;
    {NUMBER}{BLANK}*":"{BLANK}*{NUMBER}{BLANK}*"=" return LR_RECIPE_LEXEME_BOUNDS;
    "exp"{BLANK}*":"{BLANK}*"{"            return LR_RECIPE_LEXEME_EXPRESSION_START;
    "prop"{BLANK}*":"{BLANK}*"{"           return LR_RECIPE_LEXEME_PROPERTIES_START;
}

<STATEMENT,ARGUMENT>{WORD}                 return LR_RECIPE_LEXEME_WORD;
[\xC0-\xFF]{TAIL}+|.                       return LR_RECIPE_LEXEME_OTHER;

%%

void *yyalloc(yy_size_t size, yyscan_t yyscanner)
{
    lr_lexer *lexer = yyget_extra(yyscanner);
    void *piece = &lexer->words[lexer->words_used];
    lexer->words_used += (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    assert(lexer->words_used <= FLEX_WORDS);
    return piece;
}

void *yyrealloc(void *piece, yy_size_t size, yyscan_t yyscanner)
{
    return NULL;
}

void yyfree(void *piece, yyscan_t yyscanner)
{
}

lr_lexer *lr_lexer_new(lr_arena *arena, lr_text text)
{
    static const char ending[] = { '\n', YY_END_OF_BUFFER_CHAR, YY_END_OF_BUFFER_CHAR };
    lr_lexer *lexer = LR_NEW(arena, lr_lexer);
    char *copy = lr_arena_alloc(arena, text.length + sizeof ending);
    if (!lexer || !copy || yylex_init_extra(lexer, &lexer->flex) != 0)
        return NULL;
    lexer->copy = memcpy(copy, text.data, text.length);
    memcpy(copy + text.length, ending, sizeof ending);
    yy_scan_buffer(copy, text.length + sizeof ending, lexer->flex);

    /* The first match sets the scanner up, and only then can it be moved. */
    yylex(lexer->flex);
    return lexer;
}

lr_recipe_lexeme lr_recipe_lexeme_at(lr_lexer *lexer, uint32_t offset, lr_expectation expectation)
{
    static const int conditions[] = {
        [LR_EXPECT_STATEMENT] = STATEMENT,     [LR_EXPECT_ARGUMENT] = ARGUMENT,
        [LR_EXPECT_BARE_COLUMN] = BARE_COLUMN, [LR_EXPECT_BARE_WORD] = BARE_WORD,
        [LR_EXPECT_EXPRESSION] = EXPRESSION,
    };
    struct yyguts_t *yyg = lexer->flex;

    /* The whole text is in the buffer, so giving back can move to any place in it. */
    yyless((int)(lexer->copy + offset - yytext));
    BEGIN(conditions[expectation]);
    const lr_recipe_lexeme_kind kind = (lr_recipe_lexeme_kind)yylex(lexer->flex);
    return (lr_recipe_lexeme){ kind, { offset, offset + (uint32_t)yyleng } };
}
