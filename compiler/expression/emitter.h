/* What the files that compile one expression share. */
#pragma once

#include "compiler/expression/compile.h"

/* What the expression does with one spelling of a name. */
typedef struct lr_symbol {
    bool is_assigned;    /* by `=` or `for`, with or without being a local */
    bool stands_alone;   /* somewhere it is not followed by `.member` */
    bool holds_function; /* somewhere it is given one */
    uint32_t number;     /* 1 + its place among the code's names; 0 until it is needed */
} lr_symbol;

/* Jumps whose target is not yet known, chained through their operands: 1 + the place of the last.
 */
typedef uint32_t lr_jumps;

typedef struct lr_loop {
    uint32_t start;
    lr_jumps breaks;
} lr_loop;

/* The block that is being written. */
typedef struct lr_unit {
    uint32_t block;
    const lr_symbol **locals; /* NULL for one that the compiler made up */
    uint32_t local_count;
    lr_loop *loop;
    bool is_quiet; /* inside `empty` or `size` */
} lr_unit;

/* Emitting remembers its first failure and then does nothing, so callers need no checks. */
typedef struct lr_emitter {
    const lr_expression_compiler *compiler;
    lr_context *scratch; /* holds the tree, the symbols and the error */
    lr_expression_error *error;
    lr_status status;
    uint32_t expression;      /* its block */
    bool changes_collections; /* it may change a collection, so it works on copies of the row's */
    lr_unit unit;
    lr_hash_map symbols; /* by interned name */
    lr_symbol spare;
} lr_emitter;

#define lr_emitter_refuse(e, kind, span, ...)                                                      \
    lr_emitter_note((e), (e)->status != LR_OK ? (e)->status                                        \
                                              : lr_expression_refuse((e)->scratch, (e)->error,     \
                                                                     (kind), (span), __VA_ARGS__))

/* Remembers a failure, and tells whether all is still well. */
bool lr_emitter_note(lr_emitter *e, lr_status status);

/* ---- Instructions ---- */

void lr_emit_op(lr_emitter *e, lr_opcode op, uint32_t a, uint32_t b);
uint32_t lr_next_place(const lr_emitter *e);

/* Notes in a node that it was compiled to the instructions from `start` up to here. */
void lr_note_instructions(const lr_emitter *e, lr_expr *node, uint32_t start);
void lr_emit_jump(lr_emitter *e, lr_opcode op, uint32_t b, lr_jumps *jumps);
void lr_land_jumps(lr_emitter *e, lr_jumps jumps);
uint32_t lr_constant_number(lr_emitter *e, lr_value value);
void lr_emit_constant(lr_emitter *e, lr_value value);

/* ---- Names ---- */

/* Fills in the symbols. */
void lr_collect_symbols(lr_emitter *e, const lr_expr *node);

lr_symbol *lr_symbol_of(lr_emitter *e, lr_text name);
uint32_t lr_name_number(lr_emitter *e, lr_text name);

/* The slot of a local, or LR_MISSING. */
int32_t lr_local_named(lr_emitter *e, lr_text name);

/* A new slot, which from now on has the symbol's name if there is one. */
uint32_t lr_add_local(lr_emitter *e, const lr_symbol *symbol, lr_span span);

/* Whether a call is of a function that the expression defines. Refuses one that nothing does. */
bool lr_calls_own_function(lr_emitter *e, const lr_expr *call);

/* ---- Nodes. Each leaves one value on the stack. ---- */

/* Replaces the parts that are the same for every record with literals. */
void lr_fold(lr_emitter *e, lr_expr *node);

/* The opcode that does a unary or binary operator, or its opposite if `is_negated` is set. */
lr_opcode lr_opcode_of(lr_expr_operator op, bool *is_negated);

static inline lr_callee_kind lr_callee_kind_of(const lr_expr *node)
{
    return node->kind == LR_EXPR_CALL     ? LR_CALLEE_FUNCTION
           : node->kind == LR_EXPR_METHOD ? LR_CALLEE_METHOD
                                          : LR_CALLEE_MEMBER;
}

void lr_emit_node(lr_emitter *e, lr_expr *node);
void lr_emit_statement(lr_emitter *e, lr_expr *node);
void lr_emit_name(lr_emitter *e, lr_text name);
void lr_emit_call(lr_emitter *e, lr_expr *node);

/* The value is a boolean; null rejects. */
void lr_emit_condition(lr_emitter *e, lr_expr *node);

/* The left operand is already on the stack. */
void lr_emit_operation(lr_emitter *e, lr_expr_operator operation, lr_expr *right);

/* Writes and ends the current block. */
void lr_emit_body(lr_emitter *e, lr_expr *node);

/* A lenient chain gives null if the name that starts it is null. */
void lr_emit_chain(lr_emitter *e, lr_expr *node, bool is_lenient);

/* A collection that is written with constants alone can be searched without being made. */
bool lr_is_constant_collection(const lr_emitter *e, const lr_expr *node);
void lr_emit_with_constants(lr_emitter *e, lr_opcode op, lr_expr *collection);
