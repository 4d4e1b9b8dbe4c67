#include "compiler/diagnostic.h"

#include "runtime/base/vector.h"
#include "runtime/text/utf8.h"

#include <stdlib.h>

void lr_diagnostics_release(lr_diagnostics *diagnostics)
{
    lr_arena_release(&diagnostics->arena);
    *diagnostics = (lr_diagnostics){ 0 };
}

/* Going through a fault keeps the text short and valid, wherever LR_SHOW cut it. */
LR_PRINTF(2, 0)
static const char *keep(lr_diagnostics *diagnostics, const char *format, va_list arguments)
{
    lr_fault fault;
    lr_fault_vset(&fault, LR_FAULT_FAILED, format, arguments);
    const char *text = lr_arena_copy(&diagnostics->arena, lr_text_of(fault.message));
    diagnostics->failed |= !text;
    return text ? text : "";
}

const char *lr_diagnostics_text(lr_diagnostics *diagnostics, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep(diagnostics, format, arguments);
    va_end(arguments);
    return text;
}

lr_diagnostic *lr_diagnose(lr_diagnostics *diagnostics, lr_diagnostic_code code, lr_span span,
                           const char *format, ...)
{
    if (LR_RESERVE(&diagnostics->arena, diagnostics->items, diagnostics->count,
                   diagnostics->capacity) != LR_OK) {
        diagnostics->failed = true;
        return &diagnostics->spare;
    }
    lr_diagnostic *added = &diagnostics->items[diagnostics->count++];
    *added =
        (lr_diagnostic){ .code = code, .severity = lr_codes[code].severity, .symptom = { span } };
    diagnostics->error_count += added->severity == LR_SEVERITY_ERROR;

    va_list arguments;
    va_start(arguments, format);
    added->message = keep(diagnostics, format, arguments);
    va_end(arguments);
    return added;
}

lr_status lr_diagnostics_status(const lr_diagnostics *diagnostics)
{
    return diagnostics->failed ? LR_NOMEM : diagnostics->error_count > 0 ? LR_INVALID : LR_OK;
}

static int compare_places(const void *left, const void *right)
{
    const lr_diagnostic *a = left;
    const lr_diagnostic *b = right;
    if (a->symptom.span.start != b->symptom.span.start)
        return a->symptom.span.start < b->symptom.span.start ? -1 : 1;
    return a->code != b->code ? (int)a->code - (int)b->code : strcmp(a->message, b->message);
}

void lr_diagnostics_sort(lr_diagnostics *diagnostics)
{
    if (diagnostics->count > 1)
        qsort(diagnostics->items, diagnostics->count, sizeof *diagnostics->items, compare_places);
}

void lr_position_seek(lr_position *position, lr_text text, uint32_t offset)
{
    if (position->line == 0 || offset < position->offset)
        *position = (lr_position){ .offset = lr_first_character(text), .line = 1, .column = 1 };
    for (; position->offset < offset && position->offset < text.length; position->offset++) {
        const char byte = text.data[position->offset];
        position->line += byte == '\n';
        position->column = byte == '\n' ? 1 : position->column + !U8_IS_TRAIL(byte);
    }
}

void lr_set_severity(lr_diagnostics *diagnostics, lr_diagnostic *item, lr_severity severity)
{
    diagnostics->error_count -= item->severity == LR_SEVERITY_ERROR;
    diagnostics->error_count += severity == LR_SEVERITY_ERROR;
    item->severity = severity;
}

uint32_t lr_first_error(const lr_diagnostics *diagnostics)
{
    uint32_t offset = UINT32_MAX;
    for (size_t i = 0; i < diagnostics->count; i++) {
        const lr_diagnostic *item = &diagnostics->items[i];
        if (item->severity == LR_SEVERITY_ERROR && item->symptom.span.start < offset)
            offset = item->symptom.span.start;
    }
    return offset;
}

void lr_blame_first_error(const lr_diagnostics *diagnostics, lr_fault *fault)
{
    for (size_t i = diagnostics->count; i-- > 0;)
        if (diagnostics->items[i].severity == LR_SEVERITY_ERROR)
            lr_fault_set(fault, LR_FAULT_FAILED, "%s", diagnostics->items[i].message);
}
