/* The kinds of argument that a directive takes: all that the grammar needs to know about it. */
#pragma once

/* tag, name in messages. Program files store the number, so a new kind goes last. */
#define LR_ARGUMENT_KINDS(X)                                                                       \
    X(ABSENT, "nothing")                                                                           \
    X(COLUMN, "a column")                                                                          \
    X(COLUMNS, "a list of columns")                                                                \
    X(TEXT, "a quoted text")                                                                       \
    X(WORD, "a word")                                                                              \
    X(NUMBER, "a number")                                                                          \
    X(NUMBERS, "a list of numbers")                                                                \
    X(BOOLEAN, "`true` or `false`")                                                                \
    X(RANGES, "a list of ranges")                                                                  \
    X(PROPERTIES, "`prop:{ }`")                                                                    \
    X(EXPRESSION, "`exp:{ }`")

#define LR_ARGUMENT_TAG(tag, name) LR_ARG_##tag,
typedef enum lr_argument_kind {
    LR_ARGUMENT_KINDS(LR_ARGUMENT_TAG) LR_ARG_KIND_COUNT
} lr_argument_kind;

/* How much of a line an argument takes in the bare spelling. Its kind says how that is read. */
typedef enum lr_bare_extent {
    LR_BARE_NONE, /* the full spelling only */
    LR_BARE_WORD,
    LR_BARE_REST, /* of the line */
} lr_bare_extent;
