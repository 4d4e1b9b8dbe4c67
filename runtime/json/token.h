/* The small pieces of JSON's grammar that the scanner and the parser share. */
#pragma once

#include "runtime/base/slice.h"

#define LR_IS_JSON_BLANK(c) ((c) == ' ' || (c) == '\t' || (c) == '\n' || (c) == '\r')

static inline bool lr_json_is_opener(char c)
{
    return (c | 0x20) == '{';
}

static inline char lr_json_closer_of(char opener)
{
    return (char)(opener + '}' - '{');
}

typedef enum lr_json_number {
    LR_JSON_NOT_A_NUMBER,
    LR_JSON_INTEGER,
    LR_JSON_REAL,
} lr_json_number;

lr_json_number lr_json_number_kind(lr_text text);

/* Decodes the valid escape, or surrogate pair, at a backslash. Gives where the input goes on. */
const char *lr_json_decode_escape(const char *escape, char **out);
