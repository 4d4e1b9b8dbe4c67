#include "stdlib/text/edits.h"

#include "runtime/text/utf8.h"

#include <unicode/utf16.h>

enum { PAIRS_PER_STEP = 16 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t maximum(size_t a, size_t b)
{
    return a > b ? a : b;
}

static lr_status charge(lr_context *cx, lr_code_points a, lr_code_points b)
{
    return lr_spend(cx, (uint64_t)a.count * b.count / PAIRS_PER_STEP);
}

lr_status lr_symbols_of(lr_context *cx, lr_text text, lr_symbol_kind kind, lr_code_points *out)
{
    uint32_t *items = lr_arena_alloc(&cx->arena, text.length * sizeof *items);
    if (!items)
        return LR_NOMEM;
    size_t count = 0;
    for (size_t at = 0; at < text.length;) {
        const uint32_t code_point = lr_utf8_next(text, &at);
        if (kind == LR_UTF16_UNITS)
            U16_APPEND_UNSAFE(items, count, code_point);
        else
            items[count++] = code_point;
    }
    *out = (lr_code_points){ items, count };
    return LR_OK;
}

lr_status lr_edit_distance(lr_context *cx, lr_code_points a, lr_code_points b, bool swaps,
                           size_t *out)
{
    enum { ROWS_KEPT = 3 };
    LR_TRY(charge(cx, a, b));
    const size_t width = b.count + 1;
    size_t *rows = LR_NEW_ARRAY(&cx->arena, size_t, ROWS_KEPT * width);
    if (!rows)
        return LR_NOMEM;
    for (size_t j = 0; j < width; j++)
        rows[j] = j;
    for (size_t i = 1; i <= a.count; i++) {
        size_t *row = rows + i % ROWS_KEPT * width;
        const size_t *above = rows + (i - 1) % ROWS_KEPT * width;
        const size_t *two_above = rows + (i + 1) % ROWS_KEPT * width;
        row[0] = i;
        for (size_t j = 1; j < width; j++) {
            const size_t replaced = above[j - 1] + (a.items[i - 1] != b.items[j - 1]);
            row[j] = least(replaced, least(above[j], row[j - 1]) + 1);
            if (swaps && i > 1 && j > 1 && a.items[i - 1] == b.items[j - 2] &&
                a.items[i - 2] == b.items[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    *out = rows[a.count % ROWS_KEPT * width + b.count];
    return LR_OK;
}

lr_status lr_longest_common(lr_context *cx, lr_code_points a, lr_code_points b, bool contiguous,
                            size_t *out)
{
    LR_TRY(charge(cx, a, b));
    size_t *row = LR_NEW_ARRAY(&cx->arena, size_t, b.count + 1);
    if (!row)
        return LR_NOMEM;
    size_t longest = 0;
    for (size_t i = 0; i < a.count; i++) {
        size_t diagonal = 0;
        for (size_t j = 1; j <= b.count; j++) {
            const size_t above = row[j];
            if (a.items[i] == b.items[j - 1])
                row[j] = diagonal + 1;
            else
                row[j] = contiguous ? 0 : maximum(above, row[j - 1]);
            longest = maximum(longest, row[j]);
            diagonal = above;
        }
    }
    *out = longest;
    return LR_OK;
}

/* The symbols of `a` that find an unused equal near their place in `b`. */
static lr_status matched_nearby(lr_context *cx, lr_code_points a, lr_code_points b,
                                lr_code_points *out)
{
    const size_t reach = maximum(maximum(a.count, b.count) / 2, 1) - 1;
    uint32_t *matched = LR_NEW_ARRAY(&cx->arena, uint32_t, a.count);
    bool *used = LR_NEW_ARRAY(&cx->arena, bool, b.count);
    if (!matched || !used)
        return LR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = i - least(i, reach); j <= i + reach && j < b.count; j++) {
            if (!used[j] && a.items[i] == b.items[j]) {
                used[j] = true;
                matched[count++] = a.items[i];
                break;
            }
        }
    }
    *out = (lr_code_points){ matched, count };
    return LR_OK;
}

lr_status lr_jaro(lr_context *cx, lr_code_points a, lr_code_points b, float *out)
{
    lr_code_points in_a;
    lr_code_points in_b;
    LR_TRY(charge(cx, a, b));
    LR_TRY(matched_nearby(cx, a, b, &in_a));
    LR_TRY(matched_nearby(cx, b, a, &in_b));
    const size_t count = least(in_a.count, in_b.count);
    size_t misplaced = 0;
    for (size_t i = 0; i < count; i++)
        misplaced += in_a.items[i] != in_b.items[i];
    *out = 0;
    if (count > 0) {
        const float matched = (float)count;
        const float in_order = (matched - (float)misplaced / 2) / matched;
        *out = (matched / (float)a.count + matched / (float)b.count + in_order) / 3;
    }
    return LR_OK;
}
