/* What is wrong with a recipe, as data. Text for people is one view of it. */
#pragma once

#include "compiler/codes.h"
#include "grammar/span.h"
#include "runtime/base/buffer.h"

typedef struct lr_source_file {
    const char *name; /* as messages show it */
    lr_text text;
} lr_source_file;

/* The offset of the first character, which is past any byte-order mark. */
static inline uint32_t lr_first_character(lr_text text)
{
    const lr_text mark = LR_TEXT("\xEF\xBB\xBF");
    return lr_text_starts_with(text, mark) ? (uint32_t)mark.length : 0;
}

typedef struct lr_label {
    lr_span span;
    const char *text; /* may be NULL */
} lr_label;

typedef struct lr_edit {
    lr_span span;
    const char *replacement; /* NULL if there is no edit */
    bool is_safe;            /* it cannot change what lariat makes of any record */
} lr_edit;

/* Every span is in the text as the user wrote it, before macros are filled. */
typedef struct lr_diagnostic {
    lr_diagnostic_code code;
    lr_severity severity;
    const char *message;
    lr_label symptom; /* where the diagnostic is said to be */
    lr_label cause;   /* shown if it has a text */
    const char *help; /* may be NULL */
    lr_edit edit;
} lr_diagnostic;

/* A zeroed list is ready. Running out of memory is remembered, so reporting needs no checks. */
typedef struct lr_diagnostics {
    lr_arena arena;
    lr_diagnostic *items;
    size_t count;
    size_t error_count;
    bool failed;
    lr_diagnostic spare; /* what lr_diagnose gives when memory has run out */
    uint32_t capacity;
} lr_diagnostics;

void lr_diagnostics_release(lr_diagnostics *diagnostics);

/* Adds one with its code's severity. The caller may fill in the rest until the next is added. */
lr_diagnostic *lr_diagnose(lr_diagnostics *diagnostics, lr_diagnostic_code code, lr_span span,
                           const char *format, ...) LR_PRINTF(4, 5);

/* Changes the severity of one that is in the list, and keeps the count of errors right. */
void lr_set_severity(lr_diagnostics *diagnostics, lr_diagnostic *item, lr_severity severity);

/* A text that lasts as long as the list, for a label, help or an edit. Never NULL. */
const char *lr_diagnostics_text(lr_diagnostics *diagnostics, const char *format, ...)
    LR_PRINTF(2, 3);

/* LR_NOMEM, LR_INVALID if there is an error, or LR_OK. */
lr_status lr_diagnostics_status(const lr_diagnostics *diagnostics);

/* The offset of the first error in the source, or UINT32_MAX if there is none. */
uint32_t lr_first_error(const lr_diagnostics *diagnostics);

/* Makes the message of the first error in the list the fault, if there is one. */
void lr_blame_first_error(const lr_diagnostics *diagnostics, lr_fault *fault);

/* Into the order of the source. */
void lr_diagnostics_sort(lr_diagnostics *diagnostics);

/* Both count from 1; a column is a character. A zeroed position is the start of the text. */
typedef struct lr_position {
    uint32_t offset;
    uint32_t line;
    uint32_t column;
} lr_position;

/* Moves to an offset. Going through a text in order costs one pass over it. */
void lr_position_seek(lr_position *position, lr_text text, uint32_t offset);

/* The view for people: the first hundred, each with its lines of the source. */
void lr_diagnostics_render(const lr_diagnostics *diagnostics, const lr_source_file *source,
                           bool colour, lr_buffer *out);
