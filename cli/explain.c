#include "cli/common/files.h"
#include "cli/common/lint_inputs.h"
#include "cli/common/script.h"
#include "cli/common/session.h"
#include "tools/explain/plan_json.h"
#include "tools/manual/manual.h"

#include <inttypes.h>
#include <unistd.h>

enum { NUMBER_WIDTH = 4, INSTRUCTION_INDENT = 7, EXPRESSION_INDENT = 13 };

enum { LINEAGE, FORMAT };
static const lr_option options[] = {
    [LINEAGE] = { "--lineage", 0, NULL,
                  "Show the input columns and lines behind each output column" },
    [FORMAT] = { "--format", 0, "text|json|dot",
                 "Write text, the plan as JSON, or the lineage for Graphviz" },
    { NULL },
};

static void put_source(const lr_step *step, lr_buffer *out)
{
    lr_buffer_printf(out, "%*" PRIu32 " | ", NUMBER_WIDTH, step->line);
    for (size_t i = 0; i < step->source.length; i++) {
        const char c = step->source.data[i];
        if (c == '\n')
            lr_buffer_printf(out, "\n%*s | ", NUMBER_WIDTH, "");
        else if (c != '\r')
            lr_buffer_put(out, (uint8_t)c < ' ' ? ' ' : c);
    }
    lr_buffer_put(out, '\n');
}

static lr_status list_instruction(const lr_program *program, uint32_t at, lr_buffer *out)
{
    const lr_instruction instruction = program->code.blocks[LR_RECORD_BLOCK].instructions[at];
    const uint32_t count =
        instruction.op == LR_OP_RESHAPE ? instruction.b : instruction.op != LR_OP_EMIT;
    for (uint32_t i = 0; i < count; i++)
        put_source(&program->steps[instruction.a + i], out);
    LR_TRY(lr_disassemble_instruction(program, LR_RECORD_BLOCK, at, INSTRUCTION_INDENT, out));
    for (uint32_t i = 0; i < count; i++) {
        const lr_arg *args = program->steps[instruction.a + i].args;
        for (size_t j = 0; j < LR_MAX_PARAMS; j++)
            if (args[j].kind == LR_ARG_EXPRESSION)
                LR_TRY(lr_disassemble_block(program, args[j].block, EXPRESSION_INDENT, out));
    }
    return LR_OK;
}

static void list_program(const lr_program *program, lr_buffer *out)
{
    if (program->is_strict && program->steps_before == 0)
        lr_buffer_printf(out, "%*s | #pragma strict;\n", NUMBER_WIDTH, "");
    for (uint32_t at = 0; at < program->code.blocks[LR_RECORD_BLOCK].count && !out->failed; at++)
        out->failed = list_instruction(program, at, out) != LR_OK;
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

static lr_exit list_plan(const lr_loaded *loaded, bool as_json)
{
    const lr_plan *plan = loaded->plan;
    lr_buffer out = { 0 };
    if (as_json)
        out.failed = lr_write_plan_json(plan, loaded->stages, &out) != LR_OK;
    for (uint32_t i = 0; !as_json && i < plan->read_settings.count; i++) {
        const lr_setting *setting = &plan->read_settings.items[i];
        lr_buffer_printf(&out, "Input is read with --%s `%.*s`.\n", setting->name,
                         LR_SHOW(lr_text_of(setting->value)));
    }
    for (uint32_t i = 0; !as_json && i < plan->nodes.count; i++) {
        list_part(plan, &plan->nodes.items[i], LR_PART_PRECONDITION, "precondition", &out);
        list_part(plan, &plan->nodes.items[i], LR_PART_RECIPE, "recipe", &out);
        list_operator(&plan->nodes.items[i], &out);
    }
    return lr_save_buffer("-", &out);
}

static lr_exit explain_program(const lr_command_line *line, bool as_json)
{
    lr_loader loader;
    lr_loaded loaded = { 0 };
    lr_exit status = lr_loader_init(&loader, line);
    loader.environment.only_checking = true;
    if (status == LR_EXIT_DONE && as_json && lr_names_script(line->operands[0]))
        status = lr_load_script(line, &loader, LR_TEXT(""), &loaded);
    else if (status == LR_EXIT_DONE)
        status = lr_load_path(&loader, line->operands[0],
                              (lr_load_options){ .control = LR_CONTROL_ALL }, &loaded);
    if (status == LR_EXIT_DONE)
        status = list_plan(&loaded, as_json);
    lr_loaded_release(&loaded);
    lr_loader_release(&loader);
    return status;
}

static bool looks_like_code(const char *word)
{
    const size_t length = strlen(lr_codes[0].name);
    return (word[0] == 'L' || word[0] == 'l') && strlen(word) == length &&
           strspn(word + 1, "0123456789") == length - 1 && access(word, F_OK) != 0;
}

static lr_exit explain_code(const lr_command_line *line, const char *name)
{
    const lr_code_info *code = lr_code_named(lr_text_of(name));
    if (!code)
        return lr_usage_error(line, "there is no code `%s`", name);
    lr_page page = { 0 };
    lr_describe_code(&page, code);
    return lr_save_buffer("-", &page.text);
}

static lr_exit explain(const lr_command_line *line)
{
    const char *format = lr_option_value(line, &options[FORMAT]);
    const bool as_json = format && strcmp(format, "json") == 0;
    const bool as_graphviz = format && strcmp(format, "dot") == 0;
    const bool wants_lineage = lr_option_value(line, &options[LINEAGE]) != NULL;
    const bool wants_code = looks_like_code(line->operands[0]);
    if (as_json && (wants_lineage || wants_code))
        return lr_usage_error(line, "--format json is only for a program's plan");
    if (wants_lineage)
        return lr_explain_lineage(line, as_graphviz);
    if (as_graphviz)
        return lr_usage_error(line, "--format %s needs --lineage", format);
    return wants_code ? explain_code(line, line->operands[0]) : explain_program(line, as_json);
}

const lr_command lr_explain_command = {
    .name = "explain",
    .operands = "PROGRAM|CODE",
    .min_operands = 1,
    .max_operands = 1,
    .doc = "Show a program's bytecode, plan or lineage, or what a code such as L0002 means.",
    .options = (const lr_option *const[]){ options, lr_lint_input_options, lr_input_options,
                                           lr_program_options, lr_limit_options, NULL },
    .run = explain,
};
