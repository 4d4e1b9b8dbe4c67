/* A recipe as it was written. Every part knows its place in the text, and nothing is decoded. */
#pragma once

#include "grammar/span.h"
#include "runtime/base/arena.h"
#include "runtime/data/argument.h"

/* ---- What the caller knows about directives ---- */

enum { LR_MAX_SLOTS = 6 };

typedef struct lr_slot {
    uint8_t kind; /* an lr_argument_kind; LR_ARG_ABSENT after the last */
    uint8_t bare; /* an lr_bare_extent */
    bool optional;
} lr_slot;

/* The arguments that may follow a directive's name, or an alias of it. */
typedef struct lr_syntax {
    const void *directive; /* NULL if there is none of that name */
    const void *alias;     /* NULL if it goes by its own name */
    bool takes_second_word;
    lr_slot slots[LR_MAX_SLOTS + 1];
} lr_syntax;

/* `second` is the word after the first, and may be empty. */
typedef lr_syntax lr_syntax_lookup(const void *user, lr_text first, lr_text second);

/* ---- The tree ---- */

/* One column, text, word, number, boolean, range, property or expression. */
typedef struct lr_term {
    lr_argument_kind kind; /* a range is LR_ARG_RANGES and a property LR_ARG_PROPERTIES */
    lr_span span;
    lr_span value;        /* without its colon, quotes or braces; a range's label */
    lr_span key;          /* a property's name; a range's lower bound */
    lr_span high;         /* a range's upper bound */
    bool ends_in_comment; /* an expression that a brace on the same line could not close */
    struct lr_term *next;
} lr_term;

static inline bool lr_term_is_quoted_column(const lr_term *term)
{
    return term->kind == LR_ARG_COLUMN && term->span.end > term->value.end;
}

/* Terms that commas join. */
typedef struct lr_phrase {
    lr_span span;
    lr_term *first;
    lr_term *last;
    uint32_t count;
    struct lr_phrase *next;
} lr_phrase;

typedef enum lr_statement_kind {
    LR_STATEMENT_EMPTY, /* a `;` that ends nothing; the first of a run */
    LR_STATEMENT_DIRECTIVE,
    LR_STATEMENT_PRAGMA,
    LR_STATEMENT_UNREADABLE, /* up to the end of its line; a note says why */
} lr_statement_kind;

typedef struct lr_statement {
    lr_statement_kind kind;
    lr_span span; /* without its `;` */
    lr_span name;
    lr_syntax form;
    lr_phrase *arguments;
    bool has_semicolon;
    bool is_bare_line; /* Wrangler cuts this line into words by its table of bare forms */
} lr_statement;

typedef enum lr_syntax_note_kind {
    LR_NOTE_SYNTAX,
    LR_NOTE_UNKNOWN_NAME,
    LR_NOTE_MACRO,           /* outside any text */
    LR_NOTE_STRING,          /* in an expression */
    LR_NOTE_NESTED_WORDS,    /* two words with only blanks between, in an expression's braces */
    LR_NOTE_SIGNED_FRACTION, /* `-0.5` or `n-1.5` in an expression */
} lr_syntax_note_kind;

/* Something that the reader met and that the tree does not show. */
typedef struct lr_syntax_note {
    lr_syntax_note_kind kind;
    lr_span span;
    const char *message; /* of a syntax error */
} lr_syntax_note;

typedef struct lr_tree {
    lr_text text;
    lr_statement *statements;
    lr_span *comments; /* with their markers; those inside an expression are part of it */
    lr_syntax_note *notes;
    size_t statement_count;
    size_t comment_count;
    size_t note_count;
} lr_tree;

/* After this many, the text is taken not to be a recipe at all, and the rest is not read. */
enum { LR_MAX_FAULTS = 1000 };

/* The text is UTF-8 without NULs, under 2 GiB, and outlives the tree, which lives in the arena.
 * After a fault, reading goes on at the next line; the status is only ever LR_OK or LR_NOMEM. */
lr_status lr_parse_recipe(lr_arena *arena, lr_text text, lr_syntax_lookup *lookup, const void *user,
                          lr_tree *out);
