#include "cli/compile/files.h"
#include "cli/compile/load.h"
#include "runtime/core/schema/schema.h"

#include <sys/stat.h>

enum { OPTION_OUTPUT, OPTION_SCHEMA };

static const lr_option options[] = {
    [OPTION_OUTPUT] = { "--output", 'o', "FILE", "the .lbc to write; without it, only check" },
    [OPTION_SCHEMA] = { "--schema", 0, "FILE", "store a schema that every row must fit" },
    { NULL },
};

static lr_exit store_schema(lr_loader *loader, const char *path, lr_program *program)
{
    lr_source source;
    const lr_exit loaded = lr_load_source(loader, path, &source);
    if (loaded != LR_EXIT_DONE)
        return loaded;
    const lr_text json =
        lr_text_slice(source.text, lr_source_start(source.text), source.text.length);
    const lr_schema *schema = NULL;
    lr_fault fault;
    const lr_status status = lr_schema_parse(&loader->arena, json, &schema, &fault);
    if (status == LR_OK) {
        program->schema = json;
        return LR_EXIT_DONE;
    }
    if (status != LR_NOMEM)
        lr_fault_set(&fault, fault.code, "%s: %s", source.name, fault.message);
    return lr_report_failure(status, &fault);
}

static lr_exit save_program(const lr_program *program, const char *path)
{
    lr_buffer bytes = { 0 };
    const lr_status status = lr_program_write(program, &bytes);
    if (status == LR_OK)
        return lr_save_buffer(path, &bytes);
    lr_buffer_release(&bytes);
    return lr_report_failure(status, &program->cx->fault);
}

static lr_exit finish(const lr_command_line *line, lr_loader *loader, lr_program *program)
{
    const char *output = lr_option_value(line, &options[OPTION_OUTPUT]);
    const char *schema = lr_option_value(line, &options[OPTION_SCHEMA]);
    const lr_exit status = schema ? store_schema(loader, schema, program) : LR_EXIT_DONE;
    return status == LR_EXIT_DONE && output ? save_program(program, output) : status;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return one && other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static lr_exit compile(const lr_command_line *line)
{
    const char *output = lr_option_value(line, &options[OPTION_OUTPUT]);
    const char *schema = lr_option_value(line, &options[OPTION_SCHEMA]);
    if (is_same_file(output, line->operands[0]) || is_same_file(output, schema))
        return lr_usage_error(line, "the output would overwrite `%s`, which is an input", output);
    return lr_inspect_program(line, finish);
}

const lr_command lr_compile_command = {
    .name = "compile",
    .operands = "RECIPE",
    .fewest_operands = 1,
    .most_operands = 1,
    .doc = "Compile a recipe to a program file.\n"
           "Macros are filled now. Resources and hosts are given when the program is run.",
    .options = (const lr_option *const[]){ options, lr_program_options, lr_limit_options, NULL },
    .run = compile,
};
