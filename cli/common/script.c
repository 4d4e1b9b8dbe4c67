#include "cli/common/script.h"

#include "compiler/plan.h"
#include "runtime/formats/input_format.h"
#include "runtime/js/function.h"

static lr_text path_of(const char *program)
{
    const char *colon = strrchr(program, ':');
    const bool has_function = colon && !strchr(colon, '/');
    return (lr_text){ program, has_function ? (size_t)(colon - program) : strlen(program) };
}

bool lr_names_script(const char *program)
{
    return lr_has_extension(path_of(program), ".js");
}

static lr_status plan_function(const lr_js_function *function, const lr_limits *limits,
                               lr_text schema_json, lr_plan *plan, lr_fault *fault)
{
    if (function->script.length > limits->recipe_bytes) {
        lr_limit_describe(limits, LR_LIMIT_recipe_bytes, fault);
        return lr_fail(fault, LR_INVALID, "%s: %s", function->path, fault->message);
    }
    const lr_program *step = NULL;
    LR_TRY(plan ? lr_js_step(plan, function, &step, fault) : LR_NOMEM);
    return lr_plan_function(plan, step, schema_json, fault);
}

lr_exit lr_load_script(const lr_command_line *line, lr_loader *loader, lr_text schema_json,
                       lr_loaded *out)
{
    const lr_text path = path_of(line->operands[0]);
    const char *rest = path.data + path.length;
    lr_js_function function = { .path = lr_arena_copy(&loader->arena, path),
                                .name = *rest ? rest + 1 : rest,
                                .max_millis = loader->limits.js_millis,
                                .max_bytes = loader->limits.js_memory };
    if (!function.path)
        return lr_report_failure(LR_NOMEM, NULL);
    if (!*function.name)
        return lr_usage_error(line, "name the function to run, as in %s:process", function.path);

    lr_source_file source;
    const lr_exit loaded = lr_load_source(loader, function.path, &source);
    if (loaded != LR_EXIT_DONE)
        return loaded;
    function.script = source.text;
    lr_fault fault;
    out->plan = lr_plan_new();
    const lr_status status =
        plan_function(&function, &loader->limits, schema_json, out->plan, &fault);
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
}
