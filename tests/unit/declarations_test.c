/* Every directive and function is declared in full, and does what its example says. */
#include "compiler/signature.h"
#include "stdlib/registry.h"
#include "tests/unit/recipes.h"

/* Faults are gathered, so that one run names them all. */
static lr_buffer faults;

#define require(condition, name, ...)                                                              \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            lr_buffer_printf(&faults, "\n%s: ", (name));                                           \
            lr_buffer_printf(&faults, __VA_ARGS__);                                                \
        }                                                                                          \
    } while (0)

static void expect_no_faults(void)
{
    enum { MAX_SHOWN = 3000 }; /* Check limits the size of a message */
    expect(faults.length == 0, "%.*s", (int)(faults.length < MAX_SHOWN ? faults.length : MAX_SHOWN),
           faults.data);
}

static bool is_sentence(const char *doc)
{
    return doc && doc[0] && doc[strlen(doc) - 1] == '.';
}

static void check_params(const lr_directive *directive)
{
    for (size_t i = 0; i < lr_param_count(directive); i++) {
        const lr_param *param = &directive->params[i];
        const bool is_column = param->kind == LR_ARG_COLUMN || param->kind == LR_ARG_COLUMNS;
        require(param->kind != LR_ARG_ABSENT, directive->name, "`%s` has no kind", param->name);
        require(!is_column || param->effects ||
                    (directive->traits & (LR_RENAMES_ALL | LR_REPLACES_ALL)),
                directive->name, "`%s` has no effect", param->name);
        require(i == 0 || param->optional || !param[-1].optional, directive->name,
                "`%s` is required after an optional one", param->name);
        require(param->optional || !param->bare == !directive->params[0].bare, directive->name,
                "`%s` disagrees about the bare form", param->name);
    }
}

START_TEST(directives_are_complete)
{
    faults = lr_scratch(cx);
    lr_registry_cursor cursor = { 0 };
    for (const lr_directive *directive;
         (directive = lr_registry_next_directive(&lr_stdlib, &cursor));) {
        const char *name = directive->name;
        require(lr_registry_directive(&lr_stdlib, lr_text_of(name)) == directive, name,
                "declared twice");
        if (directive->unsupported)
            continue;
        require(is_sentence(directive->doc), name, "its doc is not a sentence");
        require(!!directive->reshape + !!directive->map +
                        (directive->run || directive->add_operator) ==
                    1,
                name, "needs exactly one hook");
        require(!directive->map || directive->params[0].kind == LR_ARG_COLUMN, name,
                "maps no column");
        require(directive->infer, name, "has no `infer`");
        require(directive->examples[0].recipe, name, "has no example");
        check_params(directive);
    }
    expect_no_faults();
}
END_TEST

static bool uses(const lr_program *program, const lr_directive *directive)
{
    for (uint32_t i = 0; i < program->step_count; i++)
        if (program->steps[i].directive == directive)
            return true;
    return false;
}

static void check_output(const char *name, const lr_program *program, const char *in,
                         const char *out)
{
    const char *fault = NULL;
    const char *got = output_of(program, in, &fault);
    require(lr_text_equal(lr_text_of(got), lr_text_trim(lr_text_of(out))), name,
            "gave %s, not %s (%s)", got, out, fault ? fault : "nothing was rejected");
}

START_TEST(directive_examples_hold)
{
    faults = lr_scratch(cx);
    lr_registry_cursor cursor = { 0 };
    for (const lr_directive *directive;
         (directive = lr_registry_next_directive(&lr_stdlib, &cursor));) {
        for (size_t i = 0; i < LR_MAX_EXAMPLES && directive->examples[i].recipe; i++) {
            const lr_example *example = &directive->examples[i];
            lr_program *program = compiled(example->recipe);
            require(uses(program, directive), directive->name, "its example does not use it");
            if (example->out)
                check_output(directive->name, program, example->in, example->out);
            lr_program_free(program);
        }
    }
    expect_no_faults();
}
END_TEST

static void check_function_example(const lr_function *function)
{
    const char *name = function->name;
    lr_program *program =
        compiled(lr_arena_printf(&cx->arena, "set-column :r exp:{%s}", function->example));
    const char *fault = NULL;
    if (function->result)
        check_output(name, program, "{}",
                     lr_arena_printf(&cx->arena, "{\"r\":%s}", function->result));
    else
        output_of(program, "{}", &fault);
    require(!fault, name, "%s", fault);
    lr_program_free(program);
}

START_TEST(functions_are_complete_and_their_examples_hold)
{
    faults = lr_scratch(cx);
    lr_registry_cursor cursor = { 0 };
    for (const lr_function *function;
         (function = lr_registry_next_function(&lr_stdlib, &cursor));) {
        require(is_sentence(function->doc), function->name, "its doc is not a sentence");
        require(function->run, function->name, "has no code");
        require(!function->gives != !function->infer, function->name, "needs `gives` or `infer`");
        require(function->example && strstr(function->example, function->name), function->name,
                "has no example that uses it");
        if (function->example)
            check_function_example(function);
    }
    expect_no_faults();
}
END_TEST

SUITE(declarations, directives_are_complete, directive_examples_hold,
      functions_are_complete_and_their_examples_hold)
