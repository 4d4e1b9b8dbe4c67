#include "compiler/fusion/action.h"

#include "compiler/fusion/expander.h"

static lr_status read_run_condition(lr_lowering *l, lr_run_condition *out)
{
    static const char *const names[] = { [LR_RUN_ON_COMPLETION] = "completion",
                                         [LR_RUN_ON_SUCCESS] = "success",
                                         [LR_RUN_ON_FAILURE] = "failure" };
    const lr_text given = lr_property_word(l, "runCondition");
    for (size_t i = 0; i < LR_COUNT(names); i++)
        if (lr_text_is_word(given, names[i]))
            *out = (lr_run_condition)i;
    if (given.length == 0 || lr_text_is_word(given, names[*out]))
        return LR_OK;
    return lr_stage_error(l, "runCondition",
                          "`runCondition` is `%.*s`, not `completion`, `success` or `failure`",
                          LR_SHOW(given));
}

lr_status lr_add_action(lr_lowering *l, lr_action action)
{
    if (l->stage->role == LR_ROLE_POST_ACTION)
        LR_TRY(read_run_condition(l, &action.condition));
    lr_action *kept = LR_NEW(l->arena, lr_action);
    if (!kept)
        return LR_NOMEM;
    *kept = action;
    l->stage->action = kept;
    return LR_OK;
}

lr_status lr_property_path(lr_lowering *l, const char *name, lr_text *out)
{
    LR_TRY(lr_property_required(l, name, out));
    lr_expansion expansion;
    lr_fault ignored;
    if (lr_expand_macros(l->arena, l->options, lr_export_get(&l->stage->written, name).text,
                         &expansion, &ignored) == LR_NOMEM)
        return LR_NOMEM;
    if (expansion.has_empty_part)
        return lr_stage_error(l, name, "a macro leaves a part of `%s` empty: `%.*s`", name,
                              LR_SHOW(*out));
    if (expansion.is_unclosed || memchr(out->data, '\0', out->length))
        return lr_stage_error(l, name, "`%s` is `%.*s`, which is not a whole path", name,
                              LR_SHOW(*out));
    return (out->data = lr_arena_copy(l->arena, *out)) ? LR_OK : LR_NOMEM;
}

void lr_action_notify(const lr_action_call *call)
{
    lr_fault notice;
    lr_fault_set(&notice, LR_FAULT_FAILED, "stage `%s`: %s", call->stage, call->cx->fault.message);
    if (call->environment->notice)
        call->environment->notice(call->environment->user, notice.message);
}
