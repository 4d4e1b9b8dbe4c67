#include "runtime/vm/file/steps.h"

#include "runtime/vm/file/wire.h"

static void put_real(lr_buffer *out, double number)
{
    lr_wire_put64(out, lr_load64(&number));
}

static double take_real(lr_wire *wire)
{
    const uint64_t bits = lr_wire_take64(wire);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static void put_item(lr_buffer *out, const lr_arg *arg, uint32_t i)
{
    switch (arg->kind) {
    case LR_ARG_NUMBERS:
        lr_wire_put64(out, (uint64_t)arg->integers[i]);
        break;
    case LR_ARG_RANGES:
        put_real(out, arg->ranges[i].low);
        put_real(out, arg->ranges[i].high);
        lr_wire_put_text(out, arg->ranges[i].label);
        break;
    case LR_ARG_PROPERTIES:
        lr_wire_put_text(out, arg->properties[i].name);
        lr_wire_put_text(out, arg->properties[i].value);
        break;
    default:
        lr_wire_put_text(out, arg->column[i].text);
    }
}

static void put_argument(lr_buffer *out, const lr_arg *arg)
{
    lr_wire_put32(out, arg->kind);
    switch (arg->kind) {
    case LR_ARG_ABSENT:
        break;
    case LR_ARG_TEXT:
    case LR_ARG_WORD:
        lr_wire_put_text(out, arg->text);
        break;
    case LR_ARG_NUMBER:
    case LR_ARG_BOOLEAN:
        lr_wire_put_text(out, arg->text);
        lr_wire_put64(out, (uint64_t)arg->integer);
        break;
    case LR_ARG_EXPRESSION:
        lr_wire_put_text(out, arg->text);
        lr_wire_put32(out, arg->block);
        break;
    default:
        lr_wire_put32(out, arg->count);
        for (uint32_t i = 0; i < arg->count; i++)
            put_item(out, arg, i);
    }
}

lr_status lr_steps_write(const lr_program *program, lr_buffer *out)
{
    lr_wire_put32(out, program->step_count);
    for (uint32_t i = 0; i < program->step_count; i++) {
        const lr_step *step = &program->steps[i];
        uint32_t count = LR_MAX_PARAMS;
        while (count > 0 && step->args[count - 1].kind == LR_ARG_ABSENT)
            count--;
        lr_wire_put_text(out, step->name);
        lr_wire_put32(out, count);
        for (uint32_t j = 0; j < count; j++)
            put_argument(out, &step->args[j]);
    }
    return lr_buffer_status(out);
}

static void take_columns(lr_wire *wire, lr_arg *arg)
{
    arg->column = lr_wire_take_array(wire, sizeof *arg->column, &arg->count);
    for (uint32_t i = 0; i < arg->count; i++)
        arg->column[i].text = lr_wire_take_text(wire);
    if (arg->count > 0)
        arg->text = arg->column->text;
    lr_wire_require(wire, arg->kind == LR_ARG_COLUMNS || arg->count == 1);
}

static void take_integers(lr_wire *wire, lr_arg *arg)
{
    int64_t *integers = lr_wire_take_array(wire, sizeof *integers, &arg->count);
    for (uint32_t i = 0; i < arg->count; i++)
        integers[i] = (int64_t)lr_wire_take64(wire);
    arg->integers = integers;
}

static void take_ranges(lr_wire *wire, lr_arg *arg)
{
    lr_range *ranges = lr_wire_take_array(wire, sizeof *ranges, &arg->count);
    for (uint32_t i = 0; i < arg->count; i++) {
        ranges[i].low = take_real(wire);
        ranges[i].high = take_real(wire);
        ranges[i].label = lr_wire_take_text(wire);
    }
    arg->ranges = ranges;
}

static void take_properties(lr_wire *wire, lr_arg *arg)
{
    lr_property *properties = lr_wire_take_array(wire, sizeof *properties, &arg->count);
    for (uint32_t i = 0; i < arg->count; i++) {
        properties[i].name = lr_wire_take_text(wire);
        properties[i].value = lr_wire_take_text(wire);
    }
    arg->properties = properties;
}

static void take_argument(lr_wire *wire, lr_arg *arg)
{
    const uint32_t kind = lr_wire_take32(wire);
    lr_wire_require(wire, kind < LR_ARG_KIND_COUNT);
    if (kind == LR_ARG_ABSENT || wire->status != LR_OK)
        return;
    *arg = (lr_arg){ .kind = (lr_argument_kind)kind, .count = 1, .text = LR_TEXT("") };
    switch (arg->kind) {
    case LR_ARG_COLUMN:
    case LR_ARG_COLUMNS:
        take_columns(wire, arg);
        break;
    case LR_ARG_NUMBERS:
        take_integers(wire, arg);
        break;
    case LR_ARG_RANGES:
        take_ranges(wire, arg);
        break;
    case LR_ARG_PROPERTIES:
        take_properties(wire, arg);
        break;
    default:
        arg->text = lr_wire_take_text(wire);
    }
    if (arg->kind == LR_ARG_NUMBER || arg->kind == LR_ARG_BOOLEAN)
        arg->integer = (int64_t)lr_wire_take64(wire);
    if (arg->kind == LR_ARG_EXPRESSION)
        arg->block = lr_wire_take32(wire);
    lr_wire_require(wire, arg->kind != LR_ARG_BOOLEAN || arg->integer == 0 || arg->integer == 1);
    lr_wire_require(wire, arg->count > 0);
}

lr_status lr_steps_read(lr_program *program, lr_text bytes)
{
    lr_wire wire = { program->cx, bytes };
    program->steps = lr_wire_take_array(&wire, sizeof *program->steps, &program->step_count);
    for (uint32_t i = 0; i < program->step_count && wire.status == LR_OK; i++) {
        lr_step *step = &program->steps[i];
        step->name = lr_wire_take_text(&wire);
        const uint32_t count = lr_wire_take32(&wire);
        lr_wire_require(&wire, count <= LR_MAX_PARAMS);
        for (uint32_t j = 0; j < count && wire.status == LR_OK; j++)
            take_argument(&wire, &step->args[j]);
    }
    return lr_wire_finish(&wire, "steps");
}

lr_status lr_line_table_write(const lr_program *program, lr_buffer *out)
{
    for (uint32_t i = 0; i < program->step_count; i++) {
        lr_wire_put32(out, program->steps[i].line);
        lr_wire_put_text(out, program->steps[i].source);
    }
    return lr_buffer_status(out);
}

lr_status lr_line_table_read(lr_program *program, lr_text bytes)
{
    lr_wire wire = { program->cx, bytes };
    for (uint32_t i = 0; i < program->step_count; i++) {
        program->steps[i].line = lr_wire_take32(&wire);
        program->steps[i].source = lr_wire_take_text(&wire);
    }
    return lr_wire_finish(&wire, "line table");
}
