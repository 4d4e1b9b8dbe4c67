#include "runtime/number/natural.h"

#include "runtime/number/powers.h"

#include <math.h>

_Static_assert(GMP_NUMB_BITS == 64, "a limb must hold LR_WORD_DIGITS digits");

/* About as much work as one instruction of an expression. */
enum { LIMB_PRODUCTS_PER_STEP = 16 };

static const mp_limb_t one = 1;
const lr_natural lr_natural_one = { &one, 1 };

static lr_status charge(lr_context *cx, mp_size_t limbs, mp_size_t passes)
{
    uint64_t products;
    if (__builtin_mul_overflow(limbs, passes, &products))
        return lr_reject_limit(cx, steps);
    return lr_spend(cx, products / LIMB_PRODUCTS_PER_STEP);
}

/* Room for a result that takes that many passes over its limbs to work out. */
static lr_status allocate(lr_context *cx, mp_size_t size, mp_size_t passes, mp_limb_t **out)
{
    LR_TRY(charge(cx, size, passes));
    *out = lr_arena_alloc(&cx->arena, (size_t)size * sizeof(mp_limb_t));
    return *out ? LR_OK : LR_NOMEM;
}

/* A copy that may be changed, with `spare` limbs after it. */
static lr_status copy(lr_context *cx, lr_natural n, mp_size_t spare, mp_size_t passes,
                      mp_limb_t **out)
{
    LR_TRY(allocate(cx, n.size + spare, passes, out));
    for (mp_size_t i = 0; i < n.size; i++)
        (*out)[i] = n.limbs[i];
    return LR_OK;
}

static lr_natural trimmed(const mp_limb_t *limbs, mp_size_t size)
{
    while (size > 0 && limbs[size - 1] == 0)
        size--;
    return (lr_natural){ limbs, size };
}

/* Writes up to LR_WORD_DIGITS more digits after a number, in place, and gives its new size. */
static mp_size_t append_digits(mp_limb_t *limbs, mp_size_t size, mp_limb_t digits, int64_t count)
{
    limbs[size] = size > 0 ? mpn_mul_1(limbs, limbs, size, lr_power_of_ten(count)) : 0;
    mpn_add_1(limbs, limbs, size + 1, digits);
    return size + (limbs[size] != 0);
}

lr_status lr_natural_of(lr_context *cx, uint64_t number, lr_natural *out)
{
    mp_limb_t *limbs;
    LR_TRY(allocate(cx, 1, 1, &limbs));
    limbs[0] = number;
    *out = trimmed(limbs, 1);
    return LR_OK;
}

/* ---- Digits and bytes ---- */

lr_status lr_natural_parse(lr_context *cx, lr_text digits, lr_natural *out)
{
    const mp_size_t maximum = (mp_size_t)(digits.length / LR_WORD_DIGITS) + 1;
    mp_limb_t *limbs;
    LR_TRY(allocate(cx, maximum, maximum, &limbs));
    mp_size_t size = 0;
    mp_limb_t word = 0;
    int64_t count = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (digits.data[i] == '.')
            continue;
        word = word * 10 + (mp_limb_t)(digits.data[i] - '0');
        if (++count == LR_WORD_DIGITS) {
            size = append_digits(limbs, size, word, count);
            word = 0;
            count = 0;
        }
    }
    *out = (lr_natural){ limbs, append_digits(limbs, size, word, count) };
    return LR_OK;
}

lr_status lr_natural_digits(lr_context *cx, lr_natural n, lr_text *out)
{
    mp_limb_t *rest;
    LR_TRY(copy(cx, n, 0, n.size, &rest));
    const size_t room = (size_t)n.size * (LR_WORD_DIGITS + 1) + 1;
    char *chars = lr_arena_alloc(&cx->arena, room);
    if (!chars)
        return LR_NOMEM;
    memset(chars, '0', room);

    size_t end = room;
    for (; n.size > 1; n = trimmed(rest, n.size), end -= LR_WORD_DIGITS) {
        mp_limb_t word = mpn_divrem_1(rest, 0, rest, n.size, lr_power_of_ten(LR_WORD_DIGITS));
        for (size_t at = end; word > 0; word /= 10)
            chars[--at] = (char)('0' + word % 10);
    }
    mp_limb_t first = n.size > 0 ? rest[0] : 0;
    do {
        chars[--end] = (char)('0' + first % 10);
        first /= 10;
    } while (first > 0);
    *out = (lr_text){ chars + end, room - end };
    return LR_OK;
}

lr_status lr_natural_count_digits(lr_context *cx, lr_natural n, int64_t *out)
{
    *out = 1;
    if (n.size == 0)
        return LR_OK;
    /* The number of bits leaves two candidates. */
    const int64_t bits = n.size * GMP_NUMB_BITS - __builtin_clzll(n.limbs[n.size - 1]);
    const int64_t fewer = (int64_t)((double)bits * (M_LN2 / M_LN10));
    if (n.size == 1) {
        *out = fewer + (n.limbs[0] >= lr_power_of_ten(fewer));
        return LR_OK;
    }
    lr_natural power;
    LR_TRY(lr_natural_append_zeros(cx, lr_natural_one, fewer, &power));
    *out = fewer + (lr_natural_compare(n, power) >= 0);
    return LR_OK;
}

lr_status lr_natural_from_bytes(lr_context *cx, lr_text bytes, lr_natural *out, bool *negated)
{
    const mp_size_t size = (mp_size_t)(bytes.length / sizeof(mp_limb_t)) + 1;
    mp_limb_t *limbs;
    LR_TRY(allocate(cx, size, 1, &limbs));
    *negated = bytes.length > 0 && (int8_t)bytes.data[0] < 0;
    limbs[size - 1] = *negated ? GMP_NUMB_MAX : 0;
    for (size_t i = 0; i < bytes.length; i++)
        ((char *)limbs)[i] = bytes.data[bytes.length - 1 - i];
    if (*negated)
        mpn_neg(limbs, limbs, size);
    *out = trimmed(limbs, size);
    return LR_OK;
}

lr_status lr_natural_to_bytes(lr_context *cx, lr_natural n, bool negated, lr_text *out)
{
    mp_limb_t *limbs;
    LR_TRY(copy(cx, n, 1, 1, &limbs));
    limbs[n.size] = 0;
    if (negated)
        mpn_neg(limbs, limbs, n.size + 1);

    /* A leading byte is needless if it only repeats the sign of the next. */
    int8_t *bytes = (int8_t *)limbs;
    size_t length = (size_t)(n.size + 1) * sizeof(mp_limb_t);
    while (length > 1 && bytes[length - 1] == (bytes[length - 2] < 0 ? -1 : 0))
        length--;
    for (size_t i = 0; i < length / 2; i++) {
        const int8_t low = bytes[i];
        bytes[i] = bytes[length - 1 - i];
        bytes[length - 1 - i] = low;
    }
    *out = (lr_text){ (const char *)bytes, length };
    return LR_OK;
}

/* ---- Arithmetic ---- */

int32_t lr_natural_compare(lr_natural a, lr_natural b)
{
    const mp_size_t order = a.size == b.size ? mpn_cmp(a.limbs, b.limbs, a.size) : a.size - b.size;
    return (order > 0) - (order < 0);
}

lr_status lr_natural_add(lr_context *cx, lr_natural a, lr_natural b, lr_natural *out)
{
    if (a.size < b.size)
        return lr_natural_add(cx, b, a, out);
    mp_limb_t *sum;
    LR_TRY(allocate(cx, a.size + 1, 1, &sum));
    sum[a.size] = mpn_add(sum, a.limbs, a.size, b.limbs, b.size);
    *out = trimmed(sum, a.size + 1);
    return LR_OK;
}

lr_status lr_natural_subtract(lr_context *cx, lr_natural larger, lr_natural smaller,
                              lr_natural *out)
{
    mp_limb_t *difference;
    LR_TRY(allocate(cx, larger.size, 1, &difference));
    mpn_sub(difference, larger.limbs, larger.size, smaller.limbs, smaller.size);
    *out = trimmed(difference, larger.size);
    return LR_OK;
}

lr_status lr_natural_multiply(lr_context *cx, lr_natural a, lr_natural b, lr_natural *out)
{
    if (a.size < b.size)
        return lr_natural_multiply(cx, b, a, out);
    if (b.size == 0) {
        *out = b;
        return LR_OK;
    }
    const mp_size_t size = a.size + b.size;
    mp_limb_t *product;
    LR_TRY(allocate(cx, size + mpn_sec_mul_itch(a.size, b.size), b.size, &product));
    mpn_sec_mul(product, a.limbs, a.size, b.limbs, b.size, product + size);
    *out = trimmed(product, size);
    return LR_OK;
}

lr_status lr_natural_divide(lr_context *cx, lr_natural a, lr_natural b, lr_natural *quotient,
                            lr_natural *remainder)
{
    if (a.size < b.size) {
        *remainder = a;
        *quotient = trimmed(a.limbs, 0);
        return LR_OK;
    }
    const mp_size_t size = a.size - b.size + 1;
    mp_limb_t *whole, *rest;
    LR_TRY(allocate(cx, size, 2 * b.size, &whole));
    if (b.size == 1) {
        LR_TRY(allocate(cx, 1, 1, &rest));
        rest[0] = mpn_divrem_1(whole, 0, a.limbs, a.size, b.limbs[0]);
    } else {
        LR_TRY(copy(cx, a, mpn_sec_div_qr_itch(a.size, b.size), 1, &rest));
        whole[size - 1] = mpn_sec_div_qr(whole, rest, a.size, b.limbs, b.size, rest + a.size);
    }
    *quotient = trimmed(whole, size);
    *remainder = trimmed(rest, b.size);
    return LR_OK;
}

lr_status lr_natural_append_zeros(lr_context *cx, lr_natural n, int64_t count, lr_natural *out)
{
    *out = n;
    if (count <= 0 || n.size == 0)
        return LR_OK;
    const mp_size_t words = count / LR_WORD_DIGITS + 1;
    mp_limb_t *limbs;
    LR_TRY(copy(cx, n, words, words, &limbs));
    for (; count > 0; count -= LR_WORD_DIGITS)
        n.size = append_digits(limbs, n.size, 0, count < LR_WORD_DIGITS ? count : LR_WORD_DIGITS);
    *out = (lr_natural){ limbs, n.size };
    return LR_OK;
}

lr_status lr_natural_remove_zeros(lr_context *cx, lr_natural *n, int64_t maximum, int64_t *removed)
{
    mp_limb_t *limbs;
    LR_TRY(copy(cx, *n, 0, 1, &limbs));
    *removed = 0;
    for (int64_t step = 16; step > 0; step /= 2) {
        const mp_limb_t power = lr_power_of_ten(step);
        while (*removed + step <= maximum && mpn_mod_1(limbs, n->size, power) == 0) {
            LR_TRY(charge(cx, n->size, 2));
            mpn_divrem_1(limbs, 0, limbs, n->size, power);
            *n = trimmed(limbs, n->size);
            *removed += step;
        }
    }
    return LR_OK;
}
