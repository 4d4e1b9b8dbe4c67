/* Variables, which expressions read and the rows of one record share. */
#include "stdlib/rows/condition.h"

enum { ARG_NAME, ARG_VALUE, ARG_CONDITION };

static lr_status set_variable(lr_call *call, lr_row *row)
{
    lr_value value;
    LR_TRY(lr_eval(call, &call->args[ARG_VALUE], row, &value));
    lr_value *place = lr_variable_place(call->machine, call->args[ARG_NAME].text, LR_SCOPE_RECIPE);
    if (!place)
        return LR_NOMEM;
    *place = value;
    return LR_OK;
}

static lr_status increment_variable(lr_call *call, lr_row *row)
{
    bool holds = false;
    LR_TRY(lr_test_condition(call, &call->args[ARG_CONDITION], row, &holds));
    if (!holds)
        return LR_OK;
    const lr_text name = call->args[ARG_NAME].text;
    lr_value *place = lr_variable_place(call->machine, name, LR_SCOPE_RECIPE);
    if (!place)
        return LR_NOMEM;
    if (!lr_is(*place, LR_A(NULL) | LR_INTEGERS))
        return lr_reject(call->cx, "variable `%.*s` holds %s, not an integer", LR_SHOW(name),
                         lr_value_describe(call->cx, *place));
    int64_t sum = 0;
    if (__builtin_add_overflow(place->type == LR_NULL ? 0 : place->integer,
                               call->args[ARG_VALUE].integer, &sum))
        return lr_reject(call->cx, "variable `%.*s` no longer fits a long", LR_SHOW(name));
    *place = lr_long(sum);
    return LR_OK;
}

const lr_directive lr_variable_directives[] = {
    {
        .name = "set-variable",
        .doc = "Store the value of an expression for later ones, until the record ends.",
        .params = {
            [ARG_NAME] = { "name", LR_ARG_WORD, LR_BARE_WORD },
            [ARG_VALUE] = { "expression", LR_ARG_EXPRESSION, LR_BARE_REST },
        },
        .traits = LR_IMPURE,
        .examples = { { "set-variable rate exp:{0.25}\nset-column :tax exp:{net * rate}", "{\"net\":8}",
                        "{\"net\":8,\"tax\":2.0}" } },
        .run = set_variable,
    },
    {
        .name = "increment-variable",
        .doc = "Add to a variable for each row of the record where the condition holds.",
        .params = {
            [ARG_NAME] = { "name", LR_ARG_WORD, LR_BARE_WORD },
            [ARG_VALUE] = { "amount", LR_ARG_NUMBER, LR_BARE_WORD },
            [ARG_CONDITION] = { "condition", LR_ARG_EXPRESSION, LR_BARE_REST },
        },
        .traits = LR_IMPURE,
        .examples = { { "split-to-rows :tag ','\nincrement-variable n 1 exp:{true}\nset-column :of exp:{n}",
                        "{\"tag\":\"a,b\"}", "{\"tag\":\"a\",\"of\":2}\n{\"tag\":\"b\",\"of\":2}" } },
        .run = increment_variable,
    },
    { 0 },
};
