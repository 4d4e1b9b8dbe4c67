#include "compiler/fusion/plugins/columns.h"

lr_status lr_property_columns(lr_lowering *l, const char *property, lr_column_list *out)
{
    lr_text_list names;
    LR_TRY(lr_property_list(l, property, ',', &names));
    for (uint32_t i = 0; i < names.count; i++) {
        const lr_field *field = NULL;
        LR_TRY(lr_input_field(l, property, names.items[i], &field));
        LR_TRY(LR_PUSH(l->arena, *out, names.items[i]));
    }
    return LR_OK;
}
