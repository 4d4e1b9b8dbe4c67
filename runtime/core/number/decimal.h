/* Decimals as Java's BigDecimal has them: an integer of any size and a scale. They are immutable
 * and live in the record's arena. */
#ifndef LR_CORE_NUMBER_DECIMAL_H
#define LR_CORE_NUMBER_DECIMAL_H

#include "runtime/core/value.h"

typedef struct lr_decimal lr_decimal;

static inline lr_value lr_decimal_value(const lr_decimal *decimal)
{
    return (lr_value){ .type = LR_DECIMAL, .decimal = decimal };
}

/* An optional sign, digits with an optional point, an optional exponent. Rejects anything else. */
lr_status lr_decimal_parse(lr_context *cx, lr_text text, const lr_decimal **out);

/* Java's `toString`, which may use an exponent, and its `toPlainString`, which never does. */
lr_status lr_decimal_write(lr_context *cx, const lr_decimal *decimal, lr_buffer *out);
lr_status lr_decimal_write_plain(lr_context *cx, const lr_decimal *decimal, lr_buffer *out);

#endif
