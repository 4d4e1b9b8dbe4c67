#include "compiler/fusion/stage_macros.h"

#include "compiler/macros.h"

lr_status lr_fill_stage_text(const lr_lowering *l, lr_text written, lr_text *out, lr_text *unfilled)
{
    *out = *unfilled = LR_TEXT("");
    if (written.length == 0)
        return LR_OK;
    lr_filled_text filled;
    if (lr_fill_macros(l->arena, written, l->options, UINT32_MAX, &filled) != LR_OK)
        return LR_NOMEM;
    const lr_span macro = lr_find_macro(filled.text, 0);
    if (macro.end > 0) {
        *unfilled = lr_macro_name(filled.text, macro);
        return LR_OK;
    }
    const char *copy = lr_arena_copy(l->arena, filled.text);
    if (!copy)
        return LR_NOMEM;
    *out = (lr_text){ copy, filled.text.length };
    return LR_OK;
}

lr_status lr_fill_property(lr_lowering *l, const char *name, lr_text *out)
{
    lr_text macro;
    LR_TRY(lr_fill_stage_text(l, lr_export_get(&l->stage->written, name).text, out, &macro));
    if (macro.length == 0)
        return LR_OK;
    l->lacks_facts = true;
    return lr_stage_report(l, LR_CODE_UNFILLED_MACRO, name,
                           "`%s` needs the macro `${%.*s}`: give -D '%.*s=VALUE'", name,
                           LR_SHOW(macro), LR_SHOW(macro));
}

lr_text lr_stage_argument(const lr_lowering *l, const char *name)
{
    const char *macro = lr_arena_printf(l->arena, "${%s}", name);
    lr_text value = LR_TEXT("");
    lr_text unfilled;
    l->diagnostics->failed |=
        !macro || lr_fill_stage_text(l, lr_text_of(macro), &value, &unfilled) != LR_OK;
    return value;
}
