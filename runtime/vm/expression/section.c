/* Code as a section of a program file: lists of constants, names, callees and blocks, each after
 * its length. */
#include "runtime/data/schema/convert.h"
#include "runtime/time/temporal.h"
#include "runtime/vm/code.h"
#include "runtime/vm/file/wire.h"

#include <math.h>

/* Files store a position in this list, so a new type goes last. */
static const lr_type stored_types[] = {
    LR_NULL,   LR_BOOLEAN, LR_SHORT,  LR_INT,  LR_LONG, LR_FLOAT, LR_DOUBLE,
    LR_BIGINT, LR_DECIMAL, LR_STRING, LR_CHAR, LR_DATE, LR_TIME,  LR_DATETIME,
};

static lr_status write_constant(lr_context *cx, lr_value value, lr_buffer *out)
{
    uint32_t tag = 0;
    while (stored_types[tag] != value.type)
        tag++;
    lr_wire_put32(out, tag);
    if (value.type == LR_STRING) {
        lr_wire_put_text(out, lr_chars(value));
    } else if (lr_is(value, LR_A(DECIMAL) | LR_A(BIGINT))) {
        lr_text unscaled;
        LR_TRY(lr_decimal_to_bytes(cx, value.decimal, &unscaled));
        lr_wire_put32(out, (uint32_t)lr_decimal_scale(value.decimal));
        lr_wire_put_text(out, unscaled);
    } else {
        lr_wire_put32(out, value.type == LR_DATETIME ? value.length : 0);
        lr_wire_put64(out, (uint64_t)value.integer);
    }
    return LR_OK;
}

static void write_callee(const lr_callee *callee, lr_buffer *out)
{
    lr_wire_put_text(out, callee->name);
    lr_wire_put32(out, callee->kind);
    lr_wire_put32(out, callee->count);
    for (size_t i = 0; i < LR_PREPARED_ARGUMENTS; i++)
        lr_wire_put32(out, callee->constants[i]);
}

static void write_block(const lr_block *block, lr_buffer *out)
{
    lr_wire_put32(out, block->owner);
    lr_wire_put32(out, block->locals);
    lr_wire_put32(out, block->captures);
    lr_wire_put32(out, block->parameters);
    lr_wire_put32(out, block->count);
    for (uint32_t at = 0; at < block->count; at++) {
        const lr_instruction in = block->instructions[at];
        lr_wire_put32(out, (uint32_t)in.b << 16 | in.op);
        lr_wire_put32(out, in.a);
    }
}

lr_status lr_code_write(lr_context *cx, const lr_code *code, lr_buffer *out)
{
    lr_wire_put32(out, code->constant_count);
    for (uint32_t i = 0; i < code->constant_count; i++)
        LR_TRY(write_constant(cx, code->constants[i], out));
    lr_wire_put32(out, code->name_count);
    for (uint32_t i = 0; i < code->name_count; i++)
        lr_wire_put_text(out, code->names[i]);
    lr_wire_put32(out, code->callee_count);
    for (uint32_t i = 0; i < code->callee_count; i++)
        write_callee(&code->callees[i], out);
    lr_wire_put32(out, code->block_count);
    for (uint32_t i = 0; i < code->block_count; i++)
        write_block(&code->blocks[i], out);
    return lr_buffer_status(out);
}

static bool is_in_range(lr_value value)
{
    if (value.length >= (value.type == LR_DATETIME ? LR_NANOS_PER_SECOND : 1))
        return false;
    switch (value.type) {
    case LR_NULL:
        return value.integer == 0;
    case LR_BOOLEAN:
        return value.integer == 0 || value.integer == 1;
    case LR_CHAR:
        return value.integer == (uint16_t)value.integer;
    case LR_FLOAT:
        return isnan(value.real) || value.real == (float)value.real;
    case LR_DATE:
        return lr_days_in_range(value.integer);
    case LR_TIME:
        return value.integer >= 0 && value.integer / LR_NANOS_PER_SECOND < LR_SECONDS_PER_DAY;
    case LR_DATETIME:
        return lr_seconds_in_range(value.integer);
    default:
        return value.type == LR_DOUBLE || lr_integer_fits(value.type, value.integer);
    }
}

static void read_decimal(lr_wire *wire, lr_value *value)
{
    const int32_t scale = (int32_t)lr_wire_take32(wire);
    const lr_text unscaled = lr_wire_take_bytes(wire);
    const lr_status status = lr_decimal_from_bytes(wire->cx, unscaled, scale, &value->decimal);
    if (status == LR_NOMEM)
        wire->status = status;
    lr_wire_require(wire, status == LR_OK && (value->type == LR_DECIMAL || scale == 0));
}

static lr_value read_constant(lr_wire *wire)
{
    const uint32_t tag = lr_wire_take32(wire);
    lr_wire_require(wire, tag < LR_COUNT(stored_types));
    lr_value value = { .type = tag < LR_COUNT(stored_types) ? stored_types[tag] : LR_NULL };
    if (value.type == LR_STRING) {
        value = lr_string(lr_wire_take_text(wire));
    } else if (lr_is(value, LR_A(DECIMAL) | LR_A(BIGINT))) {
        read_decimal(wire, &value);
    } else {
        value.length = lr_wire_take32(wire);
        value.integer = (int64_t)lr_wire_take64(wire);
        lr_wire_require(wire, is_in_range(value));
    }
    return value;
}

static void read_callee(lr_wire *wire, lr_callee *callee)
{
    callee->name = lr_wire_take_text(wire);
    callee->kind = lr_wire_take32(wire);
    callee->count = lr_wire_take32(wire);
    for (size_t i = 0; i < LR_PREPARED_ARGUMENTS; i++)
        callee->constants[i] = lr_wire_take32(wire);
}

static void read_block(lr_wire *wire, lr_block *block)
{
    block->owner = lr_wire_take32(wire);
    block->locals = lr_wire_take32(wire);
    block->captures = lr_wire_take32(wire);
    block->parameters = lr_wire_take32(wire);
    block->instructions = lr_wire_take_array(wire, sizeof *block->instructions, &block->count);
    for (uint32_t at = 0; at < block->count; at++) {
        const uint32_t first = lr_wire_take32(wire);
        block->instructions[at] = (lr_instruction){ .op = (uint16_t)first,
                                                    .b = (uint16_t)(first >> 16),
                                                    .a = lr_wire_take32(wire) };
    }
}

lr_status lr_code_read(lr_context *cx, lr_text bytes, lr_code *code)
{
    lr_wire wire = { .cx = cx, .rest = bytes };
    code->constants = lr_wire_take_array(&wire, sizeof *code->constants, &code->constant_count);
    for (uint32_t i = 0; i < code->constant_count; i++)
        code->constants[i] = read_constant(&wire);
    code->names = lr_wire_take_array(&wire, sizeof *code->names, &code->name_count);
    for (uint32_t i = 0; i < code->name_count; i++)
        code->names[i] = lr_wire_take_text(&wire);
    code->callees = lr_wire_take_array(&wire, sizeof *code->callees, &code->callee_count);
    for (uint32_t i = 0; i < code->callee_count; i++)
        read_callee(&wire, &code->callees[i]);
    code->blocks = lr_wire_take_array(&wire, sizeof *code->blocks, &code->block_count);
    for (uint32_t i = 0; i < code->block_count; i++)
        read_block(&wire, &code->blocks[i]);
    return lr_wire_finish(&wire, "code");
}
