/* What the scanner, the parser and the pass between them share. */
#pragma once

#include "grammar/expression/parse.h"

typedef struct lr_lexeme {
    int32_t kind; /* the parser's number for it; 0 at the end */
    lr_expr_operator op;
    lr_span span;
    uint32_t partner; /* of an opening bracket, the position of the closing one */
    bool starts_line;
    bool holds_semicolon; /* of an opening bracket */
} lr_lexeme;

typedef struct lr_lexemes {
    lr_lexeme *items;
    uint32_t count;
    uint32_t capacity;
} lr_lexemes;

typedef struct lr_expression_reader {
    lr_context *cx;
    lr_text source;
    lr_function_lookup functions;
    lr_expression_error *error;
    lr_status status; /* the first failure */
    lr_lexemes lexemes;
    uint32_t taken; /* by the parser */
    /* `? :'a'` is the operator `?:` and a string, unless the text cannot be read in that way. */
    bool has_spaced_elvis;
    bool prefers_columns;
    lr_expr *tree;
    lr_expr spare; /* stands in for a node once reading has failed */
} lr_expression_reader;

#define lr_syntax_error(reader, span, ...)                                                         \
    lr_expression_refuse((reader)->cx, (reader)->error, LR_EXPRESSION_SYNTAX, (span), __VA_ARGS__)

lr_status lr_lexemes_add(lr_context *cx, lr_lexemes *lexemes, lr_lexeme lexeme);

/* The three passes. The first cuts the source into lexemes. The second decides what depends on
 * context: line ends, and what a bracket, a colon or a keyword stands for. The third parses. */
lr_status lr_expression_scan(lr_expression_reader *reader);
lr_status lr_expression_disambiguate(lr_expression_reader *reader);
lr_status lr_expression_build(lr_expression_reader *reader);

/* Explains why the parser cannot use the lexeme that it took last. */
lr_status lr_expression_unexpected(lr_expression_reader *reader);

lr_status lr_literal_value(lr_expression_reader *reader, lr_span span, lr_value *out);
lr_status lr_qualified_name(lr_expression_reader *reader, lr_span space, lr_span name,
                            lr_text *out);

/* For the parser's actions. They remember a failure in `status`, and always give a node. */
lr_expr *lr_expr_new(lr_expression_reader *reader, lr_expr_kind kind, lr_lexeme token);
lr_expr *lr_expr_add(lr_expression_reader *reader, lr_expr *parent, lr_expr *child);
lr_expr *lr_expr_until(lr_expr *node, lr_lexeme last);
lr_expr *lr_expr_literal(lr_expression_reader *reader, lr_lexeme token);
lr_expr *lr_expr_column(lr_expression_reader *reader, lr_lexeme token);
lr_expr *lr_expr_qualified(lr_expression_reader *reader, lr_lexeme space, lr_lexeme name);
lr_expr *lr_expr_assignment(lr_expression_reader *reader, lr_expr *target, lr_lexeme sign,
                            lr_expr *value);
lr_expr *lr_expr_end_call(lr_expr *call, lr_lexeme closer);
