/* The longest lexeme at a place in a recipe. Which lexemes count depends on what is expected there,
 * which the caller knows from the directive's form. */
#pragma once

#include "grammar/span.h"
#include "runtime/base/arena.h"

typedef enum lr_expectation {
    LR_EXPECT_STATEMENT,
    LR_EXPECT_ARGUMENT,    /* in the full spelling */
    LR_EXPECT_BARE_COLUMN, /* the same, but a colon is optional */
    LR_EXPECT_BARE_WORD,
    LR_EXPECT_EXPRESSION,
} lr_expectation;

typedef enum lr_recipe_lexeme_kind {
    LR_RECIPE_LEXEME_OTHER, /* one character */
    LR_RECIPE_LEXEME_NEWLINE,
    LR_RECIPE_LEXEME_BLANKS,
    LR_RECIPE_LEXEME_COMMENT,
    LR_RECIPE_LEXEME_BLOCK_COMMENT,
    LR_RECIPE_LEXEME_UNCLOSED_COMMENT,
    LR_RECIPE_LEXEME_PRAGMA, /* the whole line */
    LR_RECIPE_LEXEME_MACRO,  /* with any column name that it is joined to */
    LR_RECIPE_LEXEME_WORD,
    LR_RECIPE_LEXEME_COLUMN,
    LR_RECIPE_LEXEME_QUOTED_COLUMN,
    LR_RECIPE_LEXEME_TEXT,
    LR_RECIPE_LEXEME_NUMBER,
    LR_RECIPE_LEXEME_BOOLEAN,
    LR_RECIPE_LEXEME_BOUNDS, /* `1:2=` */
    LR_RECIPE_LEXEME_TRAILING_COMMAS,
    LR_RECIPE_LEXEME_EXPRESSION_START,
    LR_RECIPE_LEXEME_PROPERTIES_START,
    LR_RECIPE_LEXEME_SIGNED_FRACTION,
} lr_recipe_lexeme_kind;

typedef struct lr_recipe_lexeme {
    lr_recipe_lexeme_kind kind;
    lr_span span;
} lr_recipe_lexeme;

typedef struct lr_lexer lr_lexer;

/* Works on a copy of the text with a line end added. It lives in the arena. */
lr_lexer *lr_lexer_new(lr_arena *arena, lr_text text);

/* `offset` is at most the length of the text. */
lr_recipe_lexeme lr_recipe_lexeme_at(lr_lexer *lexer, uint32_t offset, lr_expectation expectation);
