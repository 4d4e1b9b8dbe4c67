/* A key is values as bytes that compare, by memcmp, as the values do. Equal values have equal keys,
 * whatever their types: the int 2, the double 2.0 and the decimal 2.00 are one key. No key of some
 * values is the start of another key of as many values. Keys last for one run and are never stored
 * beyond it. */
#pragma once

#include "runtime/data/row.h"

/* The first byte of a value's key. Values of different kinds are never equal, and sort this way. */
typedef enum lr_key_kind {
    LR_KEY_NULL = 1, /* JSON's null too */
    LR_KEY_BOOLEAN,
    LR_KEY_NUMBER, /* NaN equals itself, and is the greatest */
    LR_KEY_TEXT,   /* in the order of code points */
    LR_KEY_BYTES,
    LR_KEY_DATE,
    LR_KEY_TIME,
    LR_KEY_DATETIME,
    LR_KEY_TIMESTAMP, /* by its instant, whatever its zone */
    LR_KEY_LIST,
    LR_KEY_OBJECT, /* a map, a record or a JSON object, by its members in order */
} lr_key_kind;

/* For messages: "a number". */
const char *lr_key_kind_name(lr_key_kind kind);

/* Appends the key of a value, which may be lazy. */
lr_status lr_key_add(lr_context *cx, lr_value value, lr_buffer *key);

/* Appends the key of a whole row: of its names and values, in whichever order its columns are. */
lr_status lr_key_add_row(lr_context *cx, const lr_row *row, lr_buffer *key);

/* Makes what has been appended since `start` sort the other way. */
void lr_key_reverse(lr_buffer *key, size_t start);

/* As memcmp, with the shorter first if it is the start of the other. */
int32_t lr_key_compare(lr_text a, lr_text b);
