#include "tools/lint/rules.h"

lr_status lr_lint(const lr_source_file *source, const lr_compile_options *options,
                  const lr_lint_context *setting, lr_diagnostics *findings)
{
    lr_environment environment = *options->environment;
    environment.only_checking = true;
    lr_compile_options tolerant = *options;
    tolerant.environment = &environment;
    tolerant.tolerate_macros = true;

    lr_recipe recipe;
    lr_flow flow;
    lr_status status = lr_flow_follow(&flow, &recipe, source, &tolerant, setting, findings);
    if (status == LR_OK)
        status = lr_check_around_macros(&recipe);
    if (status == LR_OK) {
        lr_check_output(&flow);
        lr_obey_comments(&recipe);
    }
    lr_flow_release(&flow);
    return findings->failed ? LR_NOMEM : status;
}
