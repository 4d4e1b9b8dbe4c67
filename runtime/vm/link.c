#include "runtime/vm/program.h"

typedef struct linker {
    lr_program *program;
    lr_link_listener *listener;
    void *user;
    const lr_step *first_operator; /* NULL until one has been prepared */
    bool has_fault;
} linker;

/* Passes on what the program's context says is wrong, if anything is. */
static lr_status report(linker *l, lr_status status, int32_t step, int32_t argument)
{
    if (status == LR_OK || status == LR_NOMEM)
        return status;
    l->listener(l->user, step, argument, l->program->cx->fault.message);
    l->has_fault = true;
    return LR_OK;
}

static lr_status resolve(lr_context *cx, const lr_registry *registry, lr_step *step)
{
    const lr_directive *directive = lr_registry_directive(registry, step->name);
    if (!directive)
        return lr_reject(cx, "this version of lariat has no directive `%.*s`", LR_SHOW(step->name));
    if (directive->unsupported)
        return lr_reject(cx, "lariat does not run `%s`: %s", directive->name,
                         directive->unsupported);
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        const lr_param *param = &directive->params[i];
        const lr_argument_kind kind = step->args[i].kind;
        if (kind != param->kind && !(kind == LR_ARG_ABSENT && param->optional))
            return lr_reject(cx, "argument %zu of `%s` is of the wrong kind", i + 1,
                             directive->name);
    }
    step->directive = directive;
    return LR_OK;
}

static lr_status prepare(linker *l, const lr_environment *environment, uint32_t index)
{
    lr_context *cx = l->program->cx;
    lr_step *step = &l->program->steps[index];
    if (!step->directive->prepare)
        return LR_OK;
    lr_setup setup = { .cx = cx,
                       .environment = environment,
                       .args = step->args,
                       .variant = step->directive->variant,
                       .is_strict = l->program->is_strict,
                       .faulty_argument = -1,
                       .program = l->program,
                       .step = index };
    cx->steps_left = cx->limits.steps;
    lr_status status = step->directive->prepare(&setup);
    /* After an operator, the rows of all files are mixed and a file's first line may be gone. */
    if (status == LR_OK && setup.reads_header && l->first_operator)
        status = lr_reject(
            cx, "this takes a header from a file's first line, so it must come before `%s`",
            l->first_operator->directive->name);
    if (setup.is_operator && !l->first_operator)
        l->first_operator = step;
    step->prepared = setup.prepared;
    step->reads_header = setup.reads_header;
    step->is_operator = setup.is_operator;
    return report(l, status, (int32_t)index, setup.faulty_argument);
}

lr_status lr_program_link(lr_program *program, const lr_registry *registry,
                          const lr_environment *environment, lr_link_listener *listener, void *user)
{
    linker l = { program, listener, user };
    for (uint32_t i = 0; i < program->step_count; i++)
        LR_TRY(report(&l, resolve(program->cx, registry, &program->steps[i]), (int32_t)i, -1));
    if (l.has_fault)
        return LR_INVALID;
    LR_TRY(report(&l, lr_code_link(program, registry), -1, -1));
    for (uint32_t i = 0; i < program->step_count; i++)
        LR_TRY(prepare(&l, environment, i));
    return l.has_fault ? LR_INVALID : LR_OK;
}
