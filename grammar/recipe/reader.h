/* What the parser and its source of tokens share while they read one recipe. */
#pragma once

#include "grammar/quoting.h"
#include "grammar/recipe/lexeme.h"
#include "grammar/recipe/tree.h"

typedef struct lr_recipe_reader {
    lr_arena *arena;
    lr_tree *tree;
    lr_lexer *lexer;
    lr_syntax_lookup *lookup;
    const void *user;
    bool out_of_memory;

    uint32_t at;
    uint32_t line_end;  /* where its LF is, or the end of the text */
    bool line_is_full;  /* it holds `exp:` or `prop:` */
    bool line_is_fresh; /* nothing but blanks has been read on it */
    uint32_t unclosed_count;
    uint32_t fault_count;

    /* The statement being read. */
    lr_statement statement;
    lr_phrase *last_argument;
    bool has_begun;
    bool is_skipping;    /* it has a fault, so the rest of its line only needs to be passed over */
    const lr_slot *slot; /* the next bare argument; NULL once only the full spelling can follow */
    lr_span last_token;
    uint32_t note_capacity;
    uint32_t comment_capacity;
    uint32_t statement_capacity;
} lr_recipe_reader;

/* The next token for the parser, and for most the term that it stands for. */
int lr_recipe_reader_next(lr_recipe_reader *reader, lr_term *term);

static inline lr_recipe_lexeme lr_recipe_reader_peek(lr_recipe_reader *reader, uint32_t at,
                                                     lr_expectation expectation)
{
    return lr_recipe_lexeme_at(reader->lexer, at, expectation);
}

/* Past the end, a line end. */
static inline char lr_recipe_reader_char(const lr_recipe_reader *reader, uint32_t at)
{
    return at < reader->tree->text.length ? reader->tree->text.data[at] : '\n';
}

static inline bool lr_recipe_reader_is_blank(const lr_recipe_reader *reader, uint32_t at)
{
    return (uint8_t)lr_recipe_reader_char(reader, at) <= ' ';
}

static inline bool lr_recipe_reader_is_quote(const lr_recipe_reader *reader, uint32_t at)
{
    return lr_is_quote(lr_recipe_reader_char(reader, at));
}

/* Stops at a line end. */
static inline uint32_t lr_recipe_reader_past_blanks(const lr_recipe_reader *reader, uint32_t at)
{
    while (lr_recipe_reader_is_blank(reader, at) && lr_recipe_reader_char(reader, at) != '\n')
        at++;
    return at;
}

/* ---- tokens.c ---- */

/* The form of the statement whose first word is `*name`, which grows to take in an alias. */
lr_syntax lr_recipe_reader_syntax(lr_recipe_reader *reader, lr_span *name);

/* ---- bare.c: each gives false, and takes nothing, if the statement ends before the argument ----
 */

bool lr_cut_bare_word(lr_recipe_reader *reader, lr_term *term);
bool lr_cut_bare_text(lr_recipe_reader *reader, lr_term *term);
bool lr_cut_bare_expression(lr_recipe_reader *reader, lr_term *term);

/* ---- expression.c ---- */

/* Finds the brace that closes `opener`, and moves past it; false if there is none. */
bool lr_cut_expression(lr_recipe_reader *reader, lr_span opener, lr_term *term);

/* Makes the notes on an expression that has no braces around it. */
void lr_scan_expression(lr_recipe_reader *reader, lr_term *term);

/* ---- tree.c ---- */

void lr_recipe_reader_note(lr_recipe_reader *reader, lr_syntax_note_kind kind, lr_span span,
                           const char *message);
void lr_recipe_reader_comment(lr_recipe_reader *reader, lr_span span);

/* Abandons the statement. Only its first fault is reported. */
void lr_recipe_reader_refuse(lr_recipe_reader *reader, lr_syntax_note_kind kind, lr_span span,
                             const char *message);

/* Adds a term to a phrase, which may be zeroed. */
lr_phrase lr_recipe_reader_join(lr_recipe_reader *reader, lr_phrase phrase, lr_term term);
void lr_recipe_reader_add_argument(lr_recipe_reader *reader, lr_phrase phrase);
void lr_recipe_reader_finish(lr_recipe_reader *reader, bool has_semicolon);
