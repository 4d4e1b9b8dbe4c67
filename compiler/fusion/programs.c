/* Programs that a plugin makes of existing directives. */
#include "compiler/fusion/plugin.h"

static lr_status refuse(lr_lowering *l, const char *property, lr_diagnostic_code code,
                        const char *message)
{
    if (!property)
        return lr_stage_report(l, code, NULL, "%s", message);
    return lr_stage_report(l, code, property, "in `%s`, %s", property, message);
}

lr_status lr_compile_steps(lr_lowering *l, const char *property, const lr_step_text *steps,
                           uint32_t count, lr_program **out)
{
    const lr_environment *environment = l->options->environment;
    lr_program *program = lr_program_new(environment ? environment->limits : NULL);
    LR_TRY(program ? lr_stage_graph_adopt(l->graph, program) : LR_NOMEM);
    lr_diagnostic_code code;
    const lr_status status = lr_build_steps(program, l->options, steps, count, &code);
    if (status == LR_INVALID)
        return refuse(l, property, code, program->cx->fault.message);
    *out = program;
    return status;
}
