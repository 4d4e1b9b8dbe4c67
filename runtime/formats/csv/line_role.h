/* Tells a header from a row of data, by comparing each field with those below it. */
#pragma once

#include "runtime/formats/csv/sample.h"

typedef enum lr_line_role {
    LR_ROLE_UNKNOWN,     /* nothing speaks either way, as in a table of words */
    LR_ROLE_HEADER,      /* it has names above numbers or dates, and nothing like those */
    LR_ROLE_LIKELY_DATA, /* it has numbers above numbers, which could also be their names */
    LR_ROLE_DATA,        /* it has a date above dates, and no name above numbers or dates */
} lr_line_role;

lr_line_role lr_csv_line_role(const lr_csv_sample *sample, uint32_t line);

typedef enum lr_field_kind {
    LR_FIELD_BLANK,
    LR_FIELD_TEXT,
    LR_FIELD_NUMBER, /* also an amount of money or a time of day */
    LR_FIELD_YEAR,
    LR_FIELD_DATE,
} lr_field_kind;

/* A field that the line lacks is blank. */
lr_field_kind lr_csv_field_kind(const lr_csv_line *line, uint32_t column);

static inline bool lr_is_value_kind(lr_field_kind kind)
{
    return kind >= LR_FIELD_NUMBER;
}

/* Whether any field is a number or a date. */
bool lr_csv_has_value(const lr_csv_line *line);
