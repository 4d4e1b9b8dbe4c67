#include "cli/common/files.h"
#include "cli/common/lint_inputs.h"
#include "cli/common/script.h"
#include "cli/common/session.h"
#include "tools/explain/plan_json.h"
#include "tools/explain/plan_text.h"
#include "tools/manual/manual.h"

#include <unistd.h>

enum { LINEAGE, FORMAT };
static const lr_option options[] = {
    [LINEAGE] = { "--lineage", 0, NULL,
                  "Show the input columns and lines behind each output column" },
    [FORMAT] = { "--format", 0, "text|json|dot",
                 "Write text, the plan as JSON, or the lineage for Graphviz" },
    { NULL },
};

static lr_exit list_plan(const lr_loaded *loaded, bool as_json)
{
    lr_buffer out = { 0 };
    out.failed = (as_json ? lr_write_plan_json(loaded->plan, loaded->stages, &out)
                          : lr_write_plan_text(loaded->plan, &out)) != LR_OK;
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
    .doc =
        "Show a program's optimised bytecode, plan or lineage, or what a code such as L0002 means.",
    .options = (const lr_option *const[]){ options, lr_lint_input_options, lr_input_options,
                                           lr_program_options, lr_limit_options, NULL },
    .run = explain,
};
