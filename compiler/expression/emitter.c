/* Writing instructions, and keeping track of names. */
#include "compiler/expression/emitter.h"

bool lr_emitter_note(lr_emitter *e, lr_status status)
{
    if (e->status == LR_OK)
        e->status = status;
    return e->status == LR_OK;
}

void lr_emit_op(lr_emitter *e, lr_opcode op, uint32_t a, uint32_t b)
{
    const lr_instruction instruction = { .op = (uint16_t)op, .b = (uint16_t)b, .a = a };
    if (e->status == LR_OK)
        e->status = lr_code_append(e->compiler->cx, e->compiler->code, e->unit.block, instruction);
}

uint32_t lr_next_place(const lr_emitter *e)
{
    return e->compiler->code->blocks[e->unit.block].count;
}

void lr_emit_jump(lr_emitter *e, lr_opcode op, uint32_t b, lr_jumps *jumps)
{
    lr_emit_op(e, op, *jumps, b);
    *jumps = lr_next_place(e);
}

void lr_land_jumps(lr_emitter *e, lr_jumps jumps)
{
    while (jumps > 0 && e->status == LR_OK) {
        lr_instruction *jump = &e->compiler->code->blocks[e->unit.block].instructions[jumps - 1];
        jumps = jump->a;
        jump->a = lr_next_place(e);
    }
}

uint32_t lr_constant_number(lr_emitter *e, lr_value value)
{
    uint32_t number = 0;
    const lr_status status =
        lr_code_add_constant(e->compiler->cx, e->compiler->code, value, &number);
    if (status == LR_REJECT)
        lr_emitter_refuse(e, LR_EXPRESSION_TOO_LARGE, (lr_span){ 0 }, "a number is too long");
    lr_emitter_note(e, status);
    return number;
}

void lr_emit_constant(lr_emitter *e, lr_value value)
{
    lr_emit_op(e, LR_OP_CONSTANT, lr_constant_number(e, value), 0);
}

lr_symbol *lr_symbol_of(lr_emitter *e, lr_text name)
{
    const lr_hash_key key = { (uintptr_t)lr_name_of(&e->scratch->shapes, name) };
    lr_symbol *symbol = lr_hash_map_get(&e->symbols, key);
    if (symbol)
        return symbol;
    symbol = key.first ? LR_NEW(&e->scratch->arena, lr_symbol) : NULL;
    const lr_status status = symbol ? lr_hash_map_add(&e->symbols, key, symbol) : LR_NOMEM;
    return lr_emitter_note(e, status) && symbol ? symbol : &e->spare;
}

/* Expressions do not share names, as each caches where its own rows hold the column. */
uint32_t lr_name_number(lr_emitter *e, lr_text name)
{
    lr_symbol *symbol = lr_symbol_of(e, name);
    if (symbol->number == 0) {
        lr_emitter_note(
            e, lr_code_add_name(e->compiler->cx, e->compiler->code, name, &symbol->number));
        symbol->number++;
    }
    return symbol->number - 1;
}

int32_t lr_local_named(lr_emitter *e, lr_text name)
{
    const lr_symbol *symbol = lr_symbol_of(e, name);
    for (uint32_t slot = e->unit.local_count; slot-- > 0;)
        if (e->unit.locals[slot] == symbol)
            return (int32_t)slot;
    return LR_MISSING;
}

uint32_t lr_add_local(lr_emitter *e, const lr_symbol *symbol, lr_span span)
{
    if (e->unit.local_count == LR_MAX_LOCALS) {
        lr_emitter_refuse(e, LR_EXPRESSION_TOO_LARGE, span,
                          "the expression needs more than %d locals", LR_MAX_LOCALS);
        return 0;
    }
    e->unit.locals[e->unit.local_count] = symbol;
    return e->unit.local_count++;
}

void lr_note_instructions(const lr_emitter *e, lr_expr *node, uint32_t start)
{
    node->block = e->unit.block;
    node->start = start;
    node->end = lr_next_place(e);
}
