#include "grammar/expression/reader.h"
#include "runtime/base/vector.h"

lr_status lr_expression_refuse(lr_context *cx, lr_expression_error *error, lr_expression_fault kind,
                               lr_span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lr_fault_vset(&cx->fault, LR_FAULT_FAILED, format, arguments);
    va_end(arguments);
    const char *message = lr_arena_copy(&cx->arena, lr_text_of(cx->fault.message));
    *error = (lr_expression_error){ kind, span.start, span.end, message, NULL };
    return message ? LR_INVALID : LR_NOMEM;
}

lr_status lr_lexemes_add(lr_context *cx, lr_lexemes *lexemes, lr_lexeme lexeme)
{
    return LR_APPEND(&cx->arena, lexemes->items, lexemes->count, lexemes->capacity, lexeme);
}
