/* Choosing which columns stay. */
#include "runtime/vm/directive.h"

enum { ARG_COLUMNS };

static lr_status drop(lr_call *call, lr_layout *layout)
{
    const lr_arg *listed = &call->args[ARG_COLUMNS];
    for (uint32_t i = 0; i < listed->count; i++) {
        int32_t slot = LR_MISSING;
        LR_TRY(lr_layout_find(call, layout, &listed->column[i], &slot));
        if (slot != LR_MISSING)
            lr_layout_remove(layout, (uint32_t)slot);
    }
    return LR_OK;
}

static lr_status keep(lr_call *call, lr_layout *layout)
{
    const lr_arg *listed = &call->args[ARG_COLUMNS];
    for (uint32_t i = 0; i < listed->count; i++) {
        if (!lr_column_name(call->cx, &listed->column[i]))
            return LR_NOMEM;
        listed->column[i].was_sought = true;
    }
    uint32_t width = 0;
    for (uint32_t slot = 0; slot < layout->width; slot++) {
        bool is_listed = false;
        for (uint32_t i = 0; i < listed->count; i++)
            if (listed->column[i].name == layout->names[slot])
                is_listed = listed->column[i].was_found = true;
        layout->names[width] = layout->names[slot];
        layout->sources[width] = layout->sources[slot];
        width += is_listed;
    }
    layout->width = width;
    return LR_OK;
}

const lr_directive lr_column_choice_directives[] = {
    {
        .name = "drop",
        .doc = "Remove the listed columns. One that is missing is ignored.",
        .params = { { "columns", LR_ARG_COLUMNS, LR_BARE_WORD, .effects = LR_REMOVES } },
        .examples = { { "drop :pin,:note", "{\"id\":7,\"pin\":1234,\"note\":\"\"}",
                        "{\"id\":7}" } },
        .reshape = drop,
    },
    {
        .name = "keep",
        .doc = "Remove all but the listed columns, whose names must match in case too.",
        .params = { { "columns", LR_ARG_COLUMNS, LR_BARE_WORD, .effects = LR_READS } },
        .traits = LR_REPLACES_ALL,
        .examples = { { "keep :city,:id", "{\"id\":7,\"pin\":1234,\"city\":\"Oslo\"}",
                        "{\"id\":7,\"city\":\"Oslo\"}" } },
        .reshape = keep,
    },
    { 0 },
};
