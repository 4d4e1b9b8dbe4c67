#include "tools/lineage/lineage.h"
#include "cli/common/files.h"
#include "cli/common/lint_inputs.h"

typedef struct job {
    lr_lint_inputs inputs;
    lr_lineage_form form;
    lr_buffer out;
    const lr_stage_graph *traced; /* of an export */
} job;

static lr_exit exit_for(lr_status status)
{
    if (status == LR_NOMEM)
        return lr_report_failure(status, NULL);
    return status == LR_OK ? LR_EXIT_DONE : LR_EXIT_BAD_PROGRAM;
}

static lr_exit trace_recipe(job *j, const lr_source_file *recipe, const lr_stage_context *stage)
{
    lr_sample *sample = NULL;
    lr_lint_context context;
    lr_diagnostics diagnostics = { 0 };
    lr_exit status = lr_lint_inputs_apply(&j->inputs, recipe, stage, &context, &sample);
    if (status == LR_EXIT_DONE)
        status = exit_for(lr_write_lineage(recipe, &j->inputs.loader.options, &context, j->form,
                                           &diagnostics, &j->out));
    lr_print_diagnostics(recipe, &diagnostics);
    lr_diagnostics_release(&diagnostics);
    lr_sample_free(sample);
    return status;
}

static lr_exit trace_stage(job *j, const lr_export *export, uint32_t index)
{
    const lr_text name = export->stages[index].name.text;
    lr_stage_context stage;
    if (lr_stage_context_of(&j->inputs.loader.arena, export, j->traced, index, &stage) != LR_OK)
        return exit_for(LR_NOMEM);
    lr_buffer_printf(&j->out, "// stage %.*s\n", (int)strcspn(name.data, "\r\n"), name.data);
    return trace_recipe(j, &(lr_source_file){ name.data, stage.directives.text }, &stage);
}

static lr_exit trace_export(job *j, const lr_source_file *file)
{
    lr_diagnostics diagnostics = { 0 };
    lr_export export;
    lr_exit status =
        exit_for(lr_export_read(&j->inputs.loader.arena, file->text, &diagnostics, &export));
    lr_print_diagnostics(file, &diagnostics);
    lr_loader *loader = &j->inputs.loader;
    if (status == LR_EXIT_DONE)
        status = exit_for(lr_trace_schemas(&loader->arena, file->text, &loader->options,
                                           &diagnostics, &j->traced));
    lr_diagnostics_release(&diagnostics);
    for (uint32_t i = 0; status == LR_EXIT_DONE && i < export.stage_count; i++)
        if (lr_is_wrangler(&export.stages[i]))
            status = trace_stage(j, &export, i);
    return status;
}

static lr_exit trace_file(job *j, const lr_command_line *line)
{
    lr_source_file file;
    const lr_exit status = lr_load_source(&j->inputs.loader, line->operands[0], &file);
    if (status != LR_EXIT_DONE)
        return status;
    if (lr_is_program_file(file.text))
        return lr_usage_error(line, "%s is compiled; --lineage needs its recipe", file.name);
    if (lr_is_export(file.text))
        return trace_export(j, &file);
    return trace_recipe(j, &file, NULL);
}

lr_exit lr_explain_lineage(const lr_command_line *line, bool as_graphviz)
{
    job j = { .form = as_graphviz ? LR_LINEAGE_GRAPHVIZ : LR_LINEAGE_TEXT };
    lr_exit status = lr_lint_inputs_init(&j.inputs, line, NULL);
    if (status == LR_EXIT_DONE)
        status = trace_file(&j, line);
    if (status == LR_EXIT_DONE)
        status = lr_save_buffer("-", &j.out);
    lr_buffer_release(&j.out);
    lr_loader_release(&j.inputs.loader);
    return status;
}
