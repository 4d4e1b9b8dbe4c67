/* Directives that hide the characters of a value. */
#include "compiler/infer/hooks.h"
#include "runtime/text/utf8.h"
#include "stdlib/text/common.h"

#include <unicode/uchar.h>

enum { ARG_COLUMN, ARG_MASK };

#define MASKABLE (LR_STRING_OR_BYTES | LR_INTEGERS | LR_REALS | LR_A(NULL))

static void apply_mask(lr_text mask, lr_text text, lr_buffer *out)
{
    size_t cursor = 0;
    for (size_t at = 0; at < mask.length;) {
        const uint32_t sign = lr_utf8_next(mask, &at);
        const bool hides = sign == 'x' || sign == 'X';
        size_t next = cursor;
        const bool same = cursor < text.length && lr_utf8_next(text, &next) == sign;
        if (sign == '#')
            lr_buffer_text(out, lr_text_slice(text, cursor, next));
        else
            lr_buffer_code_point(out, hides ? 'x' : sign);
        if (sign == '#' || hides || same)
            cursor = next;
    }
}

static lr_status run_mask_number(lr_call *call, lr_row *row)
{
    lr_column *column = call->args[ARG_COLUMN].column;
    if (lr_row_find(call->cx, row, column) == LR_MISSING)
        return lr_row_add(call->cx, row, column, lr_string(LR_TEXT("")));
    lr_value value;
    LR_TRY(lr_read_text(call, row, MASKABLE, &value));
    if (value.type == LR_NULL)
        return LR_OK;
    lr_text text;
    lr_buffer masked = lr_scratch(call->cx);
    LR_TRY(lr_value_text(call->cx, value, &text));
    apply_mask(call->args[ARG_MASK].text, text, &masked);
    LR_TRY(lr_string_from(&masked, &value));
    return lr_row_set(call->cx, row, column, value);
}

/* The generator is java.util.Random's, which Wrangler seeds with 0 for each value. */
#define MULTIPLIER UINT64_C(0x5DEECE66D)
enum { INCREMENT = 11, STATE_BITS = 48, DRAWN_BITS = 31 };

static uint32_t draw_below(uint64_t *state, uint32_t bound)
{
    const uint32_t fair_end = (1U << DRAWN_BITS) / bound * bound;
    uint32_t drawn;
    do {
        *state = (*state * MULTIPLIER + INCREMENT) % (UINT64_C(1) << STATE_BITS);
        drawn = (uint32_t)(*state >> (STATE_BITS - DRAWN_BITS));
    } while (drawn >= fair_end);
    return drawn % bound;
}

static uint32_t shuffle(uint64_t *state, UChar32 original)
{
    static const char *const sets[] = { "bcdfghjklmnpqrstvwxz", "aeiouy", "0123456789" };
    const UChar32 lower = u_tolower(original);
    for (size_t i = 0; i < LR_COUNT(sets) && lower > 0 && lower < LR_ASCII_END; i++) {
        if (strchr(sets[i], lower)) {
            const UChar32 drawn = (uint8_t)sets[i][draw_below(state, (uint32_t)strlen(sets[i]))];
            return (uint32_t)(lower == original ? drawn : u_toupper(drawn));
        }
    }
    return (uint32_t)original;
}

static lr_status map_mask_shuffle(lr_call *call, lr_value *cell)
{
    if (cell->type == LR_NULL)
        return LR_OK;
    LR_TRY(lr_expect_text(call, *cell, LR_A(STRING)));
    lr_buffer masked = lr_scratch(call->cx);
    uint64_t state = MULTIPLIER;
    for (size_t at = 0; at < cell->length;)
        lr_buffer_code_point(&masked, shuffle(&state, (UChar32)lr_utf8_next(lr_chars(*cell), &at)));
    return lr_string_from(&masked, cell);
}

const lr_directive lr_masking_directives[] = {
    {
        .name = "mask-number",
        .doc = "Lay a mask over a value: `#` shows a character, `x` hides one, and anything else "
               "is written as it is.",
        .params = { LR_BARE_COLUMN("column", .effects = LR_READS | LR_WRITES | LR_MAY_ADD,
                                   .accepts = MASKABLE, .gives = LR_STRING_OR_NULL),
                    { "mask", LR_ARG_TEXT, LR_BARE_WORD } },
        .examples = { { "mask-number :card 'xxxx-####'", "{\"card\":\"12345678\"}",
                        "{\"card\":\"xxxx-5678\"}" } },
        .run = run_mask_number,
        .infer = lr_infer_as_declared,
    },
    {
        .name = "mask-shuffle",
        .doc = "Replace each ASCII consonant, vowel and digit by another of its kind. Values of "
               "the same shape give the same result.",
        .params = { LR_BARE_COLUMN("column", .effects = LR_READS | LR_WRITES | LR_REQUIRES,
                                   .accepts = LR_STRING_OR_NULL, .gives = LR_STRING_OR_NULL) },
        .traits = LR_REJECTS_BY_TYPE,
        .examples = { { "mask-shuffle :street", "{\"street\":\"12 Elm\"}",
                        "{\"street\":\"08 Ekt\"}" } },
        .map = map_mask_shuffle,
        .infer = lr_infer_conversion,
    },
    { 0 },
};
