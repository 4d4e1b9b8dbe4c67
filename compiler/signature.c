#include "compiler/signature.h"

size_t lr_param_count(const lr_directive *directive)
{
    size_t count = 0;
    while (count < LR_MAX_PARAMS && directive->params[count].name)
        count++;
    return count;
}

const char *lr_argument_kind_name(lr_argument_kind kind)
{
#define AS_NAME(tag, name) name,
    static const char *const names[] = { LR_ARGUMENT_KINDS(AS_NAME) };
    return names[kind];
}

void lr_write_signature(const lr_directive *directive, const lr_alias *alias, lr_buffer *out)
{
    static const struct {
        const char *before;
        const char *after;
    } marks[LR_ARG_KIND_COUNT] = {
        [LR_ARG_COLUMN] = { ":", "" },
        [LR_ARG_COLUMNS] = { ":", ",..." },
        [LR_ARG_TEXT] = { "'", "'" },
        [LR_ARG_WORD] = { "", "" },
        [LR_ARG_NUMBER] = { "", "" },
        [LR_ARG_NUMBERS] = { "", ",..." },
        [LR_ARG_BOOLEAN] = { "", "" },
        [LR_ARG_RANGES] = { "", ",..." },
        [LR_ARG_PROPERTIES] = { "prop:{", "}" },
        [LR_ARG_EXPRESSION] = { "exp:{", "}" },
    };
    lr_buffer_string(out, alias ? alias->words : directive->name);
    for (size_t i = 0; i < lr_param_count(directive); i++) {
        const lr_param *param = &directive->params[i];
        if (alias && (alias->fixed[i] || alias->bare[i] == LR_BARE_NONE))
            continue;
        const bool is_marked = !alias || param->kind != LR_ARG_EXPRESSION;
        lr_buffer_printf(out, " %s%s%s%s%s", param->optional ? "[" : "",
                         is_marked ? marks[param->kind].before : "", param->name,
                         is_marked ? marks[param->kind].after : "", param->optional ? "]" : "");
    }
}
