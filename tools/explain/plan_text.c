#include "tools/explain/plan_text.h"

#include <inttypes.h>

enum { NUMBER_WIDTH = 4, INSTRUCTION_INDENT = 7, EXPRESSION_INDENT = 13, NOTE_INDENT = 12 };

static void put_on_one_line(lr_text text, lr_buffer *out)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] != '\r')
            lr_buffer_put(out, (char)((uint8_t)text.data[i] < ' ' ? ' ' : text.data[i]));
}

static void put_source(const lr_step *step, lr_buffer *out)
{
    lr_buffer_printf(out, "%*" PRIu32 " | ", NUMBER_WIDTH, step->line);
    for (size_t i = 0; i < step->source.length; i++) {
        if (step->source.data[i] == '\n')
            lr_buffer_printf(out, "\n%*s | ", NUMBER_WIDTH, "");
        else
            put_on_one_line(lr_text_slice(step->source, i, i + 1), out);
    }
    lr_buffer_put(out, '\n');
}

/* ---- Dead columns ---- */

/* Whether a column that has the name at the step `dropper` can have come from the `maker`, and have
 * passed the steps between untouched. The maker is NULL for the input. */
static bool may_be_dead(const lr_column_access *maker, const lr_column_access *first,
                        const lr_column_access *dropper, lr_accessed_name name)
{
    for (const lr_column_access *earlier = dropper; earlier-- > first;) {
        if (earlier->kind == LR_ACCESS_RENAMES)
            return true;
        if (lr_column_access_touches(earlier, name))
            return false;
    }
    return !maker || lr_column_access_derives(maker, name.text);
}

/* Writes a sentence that begins with `opening` for each step from `next_step` on that makes some
 * columns dead. */
static void list_dead_columns(const lr_program *program, uint32_t next_step,
                              const lr_column_access *maker, const char *opening, lr_buffer *out)
{
    lr_lookahead lookahead = lr_program_lookahead(program, next_step);
    const lr_column_access *const first = lookahead.next;
    const int indent = maker ? NOTE_INDENT : 0;
    for (const lr_column_access *remover = NULL;
         (remover = lr_lookahead_next_remover(&lookahead));) {
        const uint32_t line = program->steps[remover - program->accesses].line;
        if (remover->kind == LR_ACCESS_KEEPS) {
            lr_buffer_printf(out, "%*s%s the columns that line %" PRIu32 " removes unused.\n",
                             indent, "", opening, line);
            continue;
        }
        uint32_t count = 0;
        for (uint32_t i = 0; i < remover->name_count; i++) {
            if (!may_be_dead(maker, first, remover, remover->names[i]))
                continue;
            if (count++ == 0)
                lr_buffer_printf(out, "%*s%s what line %" PRIu32 " drops:", indent, "", opening,
                                 line);
            lr_buffer_string(out, count > 1 ? ", " : " ");
            put_on_one_line(remover->names[i].text, out);
        }
        lr_buffer_string(out, count > 0 ? ".\n" : "");
    }
}

/* ---- Programs ---- */

static void note_move(const lr_program *program, uint32_t at, lr_buffer *out)
{
    const lr_instruction *moved = &program->shortcut.instructions[at];
    for (const lr_instruction *later = moved; later->op != LR_OP_EMIT; later++) {
        if (later->a < moved->a) {
            lr_buffer_printf(out, "%*sMoved before line %" PRIu32 ", which it does not need.\n",
                             NOTE_INDENT, "", program->steps[later->a].line);
            return;
        }
    }
}

static lr_status list_instruction(const lr_program *program, const lr_block *block, uint32_t at,
                                  lr_buffer *out)
{
    const lr_instruction instruction = block->instructions[at];
    const uint32_t end = instruction.a + lr_step_count_of(instruction);
    for (uint32_t step = instruction.a; step < end; step++)
        put_source(&program->steps[step], out);
    LR_TRY(lr_disassemble_instruction(program, block, at, INSTRUCTION_INDENT, out));
    for (uint32_t step = instruction.a; step < end; step++) {
        const lr_arg *args = program->steps[step].args;
        for (size_t i = 0; i < LR_MAX_PARAMS; i++)
            if (args[i].kind == LR_ARG_EXPRESSION)
                LR_TRY(lr_disassemble_block(program, args[i].block, EXPRESSION_INDENT, out));
        if (program->accesses && (program->steps[step].directive->traits & LR_PRUNES))
            list_dead_columns(program, step + 1, &program->accesses[step], "Leaves out", out);
    }
    if (block == &program->shortcut)
        note_move(program, at, out);
    return LR_OK;
}

static void list_removed_steps(const lr_program *program, lr_buffer *out)
{
    const char *heading = "Removed, because nothing uses the values that they change:\n";
    for (uint32_t step = program->steps_before; step < lr_program_end(program); step++) {
        if (!program->steps[step].is_removed)
            continue;
        lr_buffer_string(out, heading);
        heading = "";
        put_source(&program->steps[step], out);
    }
}

static void list_program(const lr_program *program, lr_buffer *out)
{
    const lr_block *block = lr_program_best_block(program);
    if (program->is_strict && program->steps_before == 0)
        lr_buffer_printf(out, "%*s | #pragma strict;\n", NUMBER_WIDTH, "");
    for (uint32_t at = 0; at < block->count && !out->failed; at++)
        out->failed = list_instruction(program, block, at, out) != LR_OK;
    list_removed_steps(program, out);
    if (program->schema.length > 0 && program->steps_after == 0)
        lr_buffer_string(out, "Rows are then fitted to the schema that the program holds.\n");
}

static void list_part(const lr_plan *plan, const lr_node *node, lr_part part, const char *title,
                      lr_buffer *out)
{
    if (!node->parts[part])
        return;
    if (plan->has_stages && node->parts[part]->steps_before == 0)
        lr_buffer_printf(out, "The %s of stage `%.*s`:\n", title, LR_SHOW(lr_text_of(node->name)));
    list_program(node->parts[part], out);
}

static void list_operator(const lr_node *node, lr_buffer *out)
{
    if (node->kind != LR_NODE_OPERATOR)
        return;
    if (node->step) {
        put_source(node->step, out);
        lr_buffer_printf(out, "%*s", INSTRUCTION_INDENT, "");
    } else {
        lr_buffer_printf(out, "Stage `%.*s`: ", LR_SHOW(lr_text_of(node->name)));
    }
    lr_buffer_printf(out, "The rows of all records go through the operator `%s`.\n",
                     node->operation);
}

lr_status lr_write_plan_text(const lr_plan *plan, lr_buffer *out)
{
    for (uint32_t i = 0; i < plan->read_settings.count; i++) {
        const lr_setting *setting = &plan->read_settings.items[i];
        lr_buffer_printf(out, "Input is read with --%s `%.*s`.\n", setting->name,
                         LR_SHOW(lr_text_of(setting->value)));
    }
    const lr_program *first =
        plan->has_stages ? NULL : lr_plan_input(plan)[1].parts[LR_PART_RECIPE];
    if (first && lr_plan_input(plan)->hint.format == LR_FROM_DEFAULT)
        list_dead_columns(first, 0, NULL, "Reading CSV or JSON leaves out", out);
    for (uint32_t i = 0; i < plan->nodes.count; i++) {
        list_part(plan, &plan->nodes.items[i], LR_PART_PRECONDITION, "precondition", out);
        list_part(plan, &plan->nodes.items[i], LR_PART_RECIPE, "recipe", out);
        list_operator(&plan->nodes.items[i], out);
    }
    return lr_buffer_status(out);
}
