#include "stdlib/csv/marked_name.h"

#include "stdlib/columns/naming.h"

/* How the first column would be spelt at one step, and what the steps so far have named. */
typedef struct spellings {
    lr_text plain;
    lr_text marked;
    bool needs_mark;
    bool forbids_mark;
} spellings;

static void note_name(spellings *first, lr_text name, bool is_read)
{
    if (lr_text_equal_ignoring_case(name, first->marked)) {
        first->forbids_mark |= !is_read && !first->needs_mark;
        first->needs_mark = true;
    }
    /* Once the marked name has been read, the plain one may be what it is renamed to. */
    first->forbids_mark |= !first->needs_mark && lr_text_equal_ignoring_case(name, first->plain);
}

static void note_columns(spellings *first, const lr_step *step)
{
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        const lr_arg *arg = &step->args[i];
        const uint32_t effects = step->directive->params[i].effects;
        const bool is_read = effects & (LR_READS | LR_REMOVES) && !(effects & LR_MAY_ADD);
        for (uint32_t item = 0; lr_arg_names_columns(arg) && item < arg->count; item++)
            note_name(first, arg->column[item].text, is_read);
    }
}

static lr_status cleanse(lr_call *call, spellings *first, const lr_text *names, uint32_t count)
{
    LR_TRY(lr_cleansed_name(call, first->plain, &first->plain));
    LR_TRY(lr_cleansed_name(call, first->marked, &first->marked));
    for (uint32_t i = 1; i < count; i++) {
        lr_text other;
        LR_TRY(lr_cleansed_name(call, names[i], &other));
        first->forbids_mark |= lr_text_equal(other, first->marked);
    }
    return LR_OK;
}

lr_status lr_restore_mark(lr_call *call, const lr_program *program, uint32_t step, lr_text *names,
                          uint32_t count)
{
    lr_buffer marked = lr_scratch(call->cx);
    lr_buffer_text(&marked, LR_BYTE_ORDER_MARK);
    lr_buffer_text(&marked, names[0]);
    LR_TRY(lr_buffer_status(&marked));
    spellings first = { names[0], lr_buffer_view(&marked) };
    bool is_cleansed = false;
    while (++step < program->step_count && !first.needs_mark && !first.forbids_mark) {
        note_columns(&first, &program->steps[step]);
        if (is_cleansed || !lr_text_is(program->steps[step].name, "cleanse-column-names"))
            continue;
        LR_TRY(cleanse(call, &first, names, count));
        is_cleansed = true;
    }
    for (uint32_t i = 0; !first.needs_mark && i < program->code.name_count; i++)
        note_name(&first, program->code.names[i], true);
    if (first.needs_mark && !first.forbids_mark)
        names[0] = lr_buffer_view(&marked);
    return LR_OK;
}
