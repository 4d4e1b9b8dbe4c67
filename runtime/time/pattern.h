/* Date patterns such as `yyyy-MM-dd`, in both languages. docs/dates.md describes them. */
#pragma once

#include "runtime/data/value.h"

typedef enum lr_date_language {
    LR_DATE_LENIENT, /* Java's SimpleDateFormat */
    LR_DATE_STRICT,  /* Java's DateTimeFormatter */
} lr_date_language;

enum { LR_DATE_LITERAL = '\'', LR_DATE_OPTIONAL = '[' };

typedef struct lr_date_item {
    char letter;      /* of a field; or LR_DATE_LITERAL, or LR_DATE_OPTIONAL */
    bool is_number;   /* a field of digits */
    uint32_t count;   /* of letters; for an optional section, of the items in it, which follow */
    uint32_t at;      /* where it starts in the pattern's text */
    uint32_t padding; /* the number of `p`s before a field */
    uint32_t spared;  /* digits that a strict number leaves for the fixed ones right after it */
    lr_text literal;  /* without quotes */
} lr_date_item;

/* Read-only once compiled, so threads may share it. */
typedef struct lr_date_pattern {
    lr_text text;
    const lr_date_item *items;
    uint32_t count;
    int64_t century_start; /* the earliest moment that a lenient two-digit year can mean */
    bool is_exact;
    const struct lr_fixed_width *fixed_width;
} lr_date_pattern;

/* Into cx->arena. Rejects a bad pattern. */
lr_status lr_date_pattern_compile(lr_context *cx, lr_text text, lr_date_language language,
                                  const lr_date_pattern **out);

/* The same for `#pragma strict;`. In either language, reading by this pattern rejects a date or a
 * time that does not exist, where it would otherwise move it, and a text that it reads in part. */
lr_status lr_date_pattern_compile_exact(lr_context *cx, lr_text text, lr_date_language language,
                                        const lr_date_pattern **out);

/* The first field with one of the letters, or NULL. */
static inline const lr_date_item *lr_date_pattern_find(const lr_date_pattern *pattern,
                                                       const char *letters)
{
    for (uint32_t i = 0; i < pattern->count; i++)
        if (strchr(letters, pattern->items[i].letter))
            return &pattern->items[i];
    return NULL;
}

/* Eighty years ago, in seconds since 1970, and the first year from then on that ends so. */
int64_t lr_date_century_start(void);
int64_t lr_date_full_year(int64_t century_start, int64_t last_two_digits);

/* With a lenient pattern: gives a timestamp in UTC, or rejects. */
lr_status lr_date_parse_lenient(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                                lr_value *out);

/* With a lenient pattern: whether it takes the whole text, and every field is in its range. */
bool lr_date_fits_exactly(const lr_date_pattern *pattern, lr_text text);

/* With a strict pattern: gives a datetime, or rejects. */
lr_status lr_date_parse_strict(lr_context *cx, const lr_date_pattern *pattern, lr_text text,
                               lr_value *out);

/* With a strict pattern. Rejects if a field needs a zone and the value is not a timestamp. */
lr_status lr_date_format(lr_context *cx, const lr_date_pattern *pattern, lr_value temporal,
                         lr_buffer *out);

/* With a lenient pattern, for a timestamp. */
lr_status lr_date_format_lenient(lr_context *cx, const lr_date_pattern *pattern, lr_value timestamp,
                                 lr_buffer *out);
