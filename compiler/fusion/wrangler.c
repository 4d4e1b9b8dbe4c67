/* The two programs of a Wrangler stage. */
#include "compiler/expression/compile.h"
#include "compiler/fusion/importer.h"

static void adopt(const lr_importer *im, lr_program *program, lr_program **out)
{
    if (lr_stage_graph_adopt(im->pipeline, program) == LR_OK)
        *out = program;
    else
        im->diagnostics->failed = true;
}

static void compile_directives(const lr_importer *im)
{
    const lr_export_text directives = lr_export_get(im->from, "directives");
    const lr_source_file source = { im->from->name.text.data, directives.text };
    lr_diagnostics found = { 0 };
    lr_program *program = NULL;
    found.failed |= lr_compile(&source, im->options, &found, &program) == LR_NOMEM;
    lr_export_relocate(&directives, &found, im->diagnostics);
    lr_diagnostics_release(&found);
    if (program)
        adopt(im, program, &im->to->recipe);
}

static void refuse_precondition(void *user, int32_t step, int32_t argument, const char *message)
{
    const lr_importer *im = user;
    (void)step, (void)argument;
    lr_import_refuse(im, LR_CODE_BAD_EXPRESSION, "precondition",
                     lr_import_text(im, "in the precondition, %s", message));
}

/* One `filter-row` step. It is not compiled from text, where a brace could end the condition. */
static lr_status build_precondition(lr_importer im, lr_text condition, lr_program *program)
{
    lr_context *cx = program->cx;
    const lr_expression_compiler compiler = { cx, &program->code, im.options->registry,
                                              !im.options->unoptimised };
    lr_step *step = LR_NEW(&cx->arena, lr_step);
    if (!step)
        return LR_NOMEM;
    *step = (lr_step){ .name = LR_TEXT("filter-row"),
                       .line = 1,
                       .source = condition,
                       .args = { { .kind = LR_ARG_EXPRESSION, .text = condition } } };
    program->steps = step;
    program->step_count = 1;

    lr_expression_error error = { 0 };
    const lr_status status =
        lr_compile_expression(&compiler, condition, &step->args[0].block, &error);
    if (status == LR_INVALID)
        refuse_precondition(&im, 0, 0, error.message);
    LR_TRY(status);
    const lr_instruction record_block[] = { { .op = LR_OP_RUN }, { .op = LR_OP_EMIT } };
    for (size_t i = 0; i < LR_COUNT(record_block); i++)
        LR_TRY(lr_code_append(cx, &program->code, LR_RECORD_BLOCK, record_block[i]));
    return lr_program_link(program, im.options->registry, im.options->environment,
                           refuse_precondition, &im);
}

static void compile_precondition(const lr_importer *im)
{
    const lr_text condition = lr_import_property(im, "precondition");
    if (lr_text_trim(condition).length == 0 || lr_text_is(lr_text_trim(condition), "false"))
        return;
    const lr_environment *environment = im->options->environment;
    lr_program *program = lr_program_new(environment ? environment->limits : NULL);
    if (program)
        adopt(im, program, &im->to->precondition);
    im->diagnostics->failed |= !program || !im->to->precondition ||
                               build_precondition(*im, condition, program) == LR_NOMEM;
}

void lr_import_wrangler(const lr_importer *im)
{
    if (lr_text_is_word(lr_import_property(im, "expressionLanguage"), "sql"))
        lr_import_refuse(im, LR_CODE_CANNOT_RUN, "expressionLanguage",
                         LR_TEXT("lariat does not run a precondition whose `expressionLanguage` is "
                                 "`sql`"));
    if (!lr_stage_has(im->to, LR_SETTING_ON_ERROR))
        im->to->settings[LR_SETTING_ON_ERROR] =
            lr_import_argument(im, "wrangler.error.strategy.default");
    compile_precondition(im);
    compile_directives(im);
}
