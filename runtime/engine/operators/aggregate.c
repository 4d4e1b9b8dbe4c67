#include "runtime/engine/operators/aggregate.h"

#include "runtime/engine/operators/key.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/text/utf8.h"

#include <math.h>

#define LR_EXACT_NUMBERS (LR_A(BIGINT) | LR_A(DECIMAL))

#define AS_DECLARATION(tag, ...) { __VA_ARGS__ },
const lr_aggregate_declaration lr_aggregate_declarations[] = { LR_AGGREGATE_FUNCTIONS(
    AS_DECLARATION) };

lr_types lr_aggregate_types(lr_aggregate_function function, lr_types values)
{
    const lr_aggregate_declaration *declared = &lr_aggregate_declarations[function];
    values &= declared->takes & ~LR_A(NULL);
    if (function != LR_AGGREGATE_SUM)
        return declared->gives ? declared->gives : values;
    const bool mixes_reals = values & LR_REALS && values != LR_A(FLOAT);
    return (values & LR_INTEGERS ? LR_A(LONG) : 0) |
           (values & LR_EXACT_NUMBERS ? LR_A(DECIMAL) : 0) | (values & LR_A(FLOAT)) |
           (mixes_reals ? LR_A(DOUBLE) : 0);
}

bool lr_aggregate_grows(lr_aggregate_function function)
{
    return function == LR_AGGREGATE_COUNT_DISTINCT || function == LR_AGGREGATE_COLLECT_LIST ||
           function == LR_AGGREGATE_COLLECT_SET || function == LR_AGGREGATE_CONCAT ||
           function == LR_AGGREGATE_CONCAT_DISTINCT;
}

/* ---- One value that is kept ---- */

static lr_status keep(lr_context *cx, lr_accumulator *sum, lr_value value)
{
    lr_buffer_clear(&sum->kept);
    return lr_pack_value(cx, value, &sum->kept);
}

static lr_status kept_value(lr_context *cx, const lr_accumulator *sum, lr_value *out)
{
    lr_text packed = lr_buffer_view(&sum->kept);
    *out = lr_null();
    return packed.length > 0 ? lr_unpack_value(cx, &packed, out) : LR_OK;
}

static bool is_nan(lr_value value)
{
    return lr_is(value, LR_REALS) && isnan(value.real);
}

lr_status lr_rank_extreme(lr_context *cx, lr_value value, bool wants_max, lr_buffer *rank)
{
    enum { NOT_A_NUMBER, OTHER, TEXT };
    lr_buffer_put(rank, is_nan(value) ? NOT_A_NUMBER : lr_is(value, LR_TEXTS) ? TEXT : OTHER);
    const size_t start = rank->length;
    LR_TRY(lr_key_add(cx, value, rank));
    if (wants_max)
        lr_key_reverse(rank, start);
    return LR_OK;
}

static lr_status beats(lr_context *cx, lr_value value, lr_value best, bool wants_max, bool *out)
{
    if (value.type == LR_STRING && best.type == LR_STRING) {
        const int32_t order = lr_key_compare(lr_chars(value), lr_chars(best));
        *out = wants_max ? order > 0 : order < 0;
        return LR_OK;
    }
    lr_buffer ranks[] = { lr_scratch(cx), lr_scratch(cx) };
    LR_TRY(lr_rank_extreme(cx, value, wants_max, &ranks[0]));
    LR_TRY(lr_rank_extreme(cx, best, wants_max, &ranks[1]));
    *out = lr_key_compare(lr_buffer_view(&ranks[0]), lr_buffer_view(&ranks[1])) < 0;
    return LR_OK;
}

/* Most values lose to a kept number of their own type, which `whole` and `real` repeat. */
static bool surely_loses(const lr_accumulator *sum, lr_value value, bool wants_max)
{
    if (!lr_is(value, sum->types))
        return false;
    if (lr_is(value, LR_INTEGERS))
        return wants_max ? value.integer <= sum->whole : value.integer >= sum->whole;
    return lr_is(value, LR_REALS) &&
           (wants_max ? value.real <= sum->real : value.real >= sum->real);
}

static lr_status keep_extreme(lr_context *cx, lr_accumulator *sum, lr_value value, bool wants_max)
{
    if (surely_loses(sum, value, wants_max))
        return LR_OK;
    lr_value best;
    LR_TRY(kept_value(cx, sum, &best));
    bool wins = true;
    if (best.type != LR_NULL)
        LR_TRY(beats(cx, value, best, wants_max, &wins));
    if (!wins)
        return LR_OK;
    sum->types = (lr_types)1 << value.type;
    sum->whole = value.integer;
    sum->real = value.real;
    return keep(cx, sum, value);
}

static lr_status keep_by_length(lr_context *cx, lr_accumulator *sum, lr_value value,
                                bool wants_longest)
{
    lr_text text;
    LR_TRY(lr_value_text(cx, value, &text));
    const int64_t length = (int64_t)lr_utf16_length(text);
    if (sum->kept.length > 0 && (wants_longest ? length <= sum->whole : length >= sum->whole))
        return LR_OK;
    sum->whole = length;
    return keep(cx, sum, lr_string(text));
}

/* ---- Numbers ---- */

static lr_status as_double(lr_context *cx, lr_value number, double *out)
{
    if (lr_is(number, LR_EXACT_NUMBERS))
        return lr_decimal_to_double(cx, number.decimal, out);
    *out = lr_is(number, LR_REALS) ? number.real : (double)number.integer;
    return LR_OK;
}

/* Integers, reals and decimals are added up apart, so that only reals are ever rounded. */
static lr_status add_number(lr_context *cx, lr_accumulator *sum, lr_value number)
{
    sum->count++;
    sum->types |= (lr_types)1 << number.type;
    if (lr_is(number, LR_INTEGERS)) {
        if (__builtin_add_overflow(sum->whole, number.integer, &sum->whole))
            sum->carry += number.integer < 0 ? -1 : 1;
        return LR_OK;
    }
    if (lr_is(number, LR_REALS)) {
        sum->real += number.real;
        return LR_OK;
    }
    lr_value total;
    LR_TRY(kept_value(cx, sum, &total));
    if (total.type != LR_NULL)
        LR_TRY(lr_decimal_add(cx, total.decimal, number.decimal, LR_EXACT, &number.decimal));
    return keep(cx, sum, lr_decimal_value(number.decimal));
}

/* Of the integers and the decimals. */
static lr_status exact_total(lr_context *cx, const lr_accumulator *sum, const lr_decimal **out)
{
    const uint64_t high_first[] = { __builtin_bswap64((uint64_t)(sum->carry - (sum->whole < 0))),
                                    __builtin_bswap64((uint64_t)sum->whole) };
    LR_TRY(lr_decimal_from_bytes(cx, (lr_text){ (const char *)high_first, sizeof high_first }, 0,
                                 out));
    lr_value decimals;
    LR_TRY(kept_value(cx, sum, &decimals));
    return decimals.type == LR_NULL ? LR_OK
                                    : lr_decimal_add(cx, *out, decimals.decimal, LR_EXACT, out);
}

static lr_status real_total(lr_context *cx, const lr_accumulator *sum, double *out)
{
    *out = (double)sum->whole;
    if (sum->carry != 0 || sum->types & LR_EXACT_NUMBERS) {
        const lr_decimal *exact = NULL;
        LR_TRY(exact_total(cx, sum, &exact));
        LR_TRY(lr_decimal_to_double(cx, exact, out));
    }
    *out += sum->real;
    return LR_OK;
}

static lr_status total(lr_context *cx, const lr_accumulator *sum, lr_value *out)
{
    if (sum->types & LR_REALS) {
        double real = 0;
        LR_TRY(real_total(cx, sum, &real));
        *out = sum->types == LR_A(FLOAT) ? lr_float((float)real) : lr_double(real);
        return LR_OK;
    }
    *out = lr_long(sum->whole);
    if (sum->carry == 0 && !(sum->types & LR_EXACT_NUMBERS))
        return LR_OK;
    const lr_decimal *exact = NULL;
    LR_TRY(exact_total(cx, sum, &exact));
    *out = lr_decimal_value(exact);
    return sum->types & LR_EXACT_NUMBERS
               ? LR_OK
               : lr_reject(cx, "the sum is too large for a long; make the column a decimal");
}

/* Welford's method, which loses no digits when the values are far from zero. */
static lr_status add_to_spread(lr_context *cx, lr_accumulator *sum, lr_value number)
{
    double real = 0;
    LR_TRY(as_double(cx, number, &real));
    const double distance = real - sum->real;
    sum->real += distance / (double)++sum->count;
    sum->spread += distance * (real - sum->real);
    return LR_OK;
}

static lr_status add_square(lr_context *cx, lr_accumulator *sum, lr_value number)
{
    double real = 0;
    LR_TRY(as_double(cx, number, &real));
    sum->real += real * real;
    return LR_OK;
}

/* ---- Many values that are kept ---- */

static lr_buffer start_seen_key(lr_context *cx, const lr_accumulator *sum)
{
    lr_buffer key = lr_scratch(cx);
    lr_buffer_append(&key, &sum->id, sizeof sum->id);
    return key;
}

lr_status lr_count_unless_seen(lr_context *cx, lr_accumulator *sum, lr_text key,
                               const lr_key_table *seen)
{
    lr_buffer whole = start_seen_key(cx, sum);
    lr_buffer_text(&whole, key);
    sum->count += !lr_key_table_find(seen, lr_buffer_view(&whole));
    return lr_buffer_status(&whole);
}

/* Gives LR_DROP for a value that the accumulator has met before. */
static lr_status take_once(lr_context *cx, const lr_accumulator *sum, lr_value value,
                           lr_seen_values seen)
{
    lr_buffer buffer = start_seen_key(cx, sum);
    LR_TRY(lr_key_add(cx, value, &buffer));
    const lr_text key = lr_buffer_view(&buffer);
    if (lr_key_table_find(seen.table, key) ||
        (seen.earlier && lr_key_table_find(seen.earlier, key)))
        return LR_DROP;
    return lr_key_table_add(seen.table, key) ? LR_OK : LR_NOMEM;
}

static lr_status concatenate(lr_context *cx, lr_accumulator *sum, lr_value value, bool separates)
{
    if (separates)
        lr_buffer_string(&sum->kept, ", ");
    sum->count++;
    LR_TRY(lr_value_write_text(cx, value, &sum->kept));
    return lr_buffer_status(&sum->kept);
}

static lr_status kept_list(lr_context *cx, const lr_accumulator *sum, lr_value *out)
{
    lr_text packed = lr_buffer_view(&sum->kept);
    lr_value *items = LR_NEW_ARRAY(&cx->arena, lr_value, (size_t)sum->count);
    if (!items || sum->count > UINT32_MAX)
        return LR_NOMEM;
    for (int64_t i = 0; i < sum->count; i++)
        LR_TRY(lr_unpack_value(cx, &packed, &items[i]));
    *out = lr_sequence(LR_LIST, items, (uint32_t)sum->count);
    return LR_OK;
}

/* ---- Each function ---- */

static lr_status accumulate_value(lr_context *cx, lr_aggregate_function function,
                                  lr_accumulator *sum, lr_value value, lr_seen_values seen)
{
    switch (function) {
    case LR_AGGREGATE_SUM:
    case LR_AGGREGATE_AVG:
        return add_number(cx, sum, value);
    case LR_AGGREGATE_MIN:
    case LR_AGGREGATE_MAX:
        return keep_extreme(cx, sum, value, function == LR_AGGREGATE_MAX);
    case LR_AGGREGATE_VARIANCE:
    case LR_AGGREGATE_STDDEV:
    case LR_AGGREGATE_CORRECTED_SUM_OF_SQUARES:
        return add_to_spread(cx, sum, value);
    case LR_AGGREGATE_SUM_OF_SQUARES:
        return add_square(cx, sum, value);
    case LR_AGGREGATE_CONCAT:
        return concatenate(cx, sum, value, sum->kept.length > 0);
    case LR_AGGREGATE_CONCAT_DISTINCT:
        LR_TRY(take_once(cx, sum, value, seen));
        return concatenate(cx, sum, value, sum->count > 0);
    case LR_AGGREGATE_LONGEST_STRING:
    case LR_AGGREGATE_SHORTEST_STRING:
        return keep_by_length(cx, sum, value, function == LR_AGGREGATE_LONGEST_STRING);
    case LR_AGGREGATE_LOGICAL_AND:
    case LR_AGGREGATE_LOGICAL_OR:
        sum->count += value.integer == (function == LR_AGGREGATE_LOGICAL_OR);
        return LR_OK;
    default:
        sum->count++;
        return LR_OK;
    }
}

static lr_status accumulate(lr_context *cx, lr_aggregate_function function, lr_accumulator *sum,
                            lr_value value, lr_seen_values seen)
{
    switch (function) {
    case LR_AGGREGATE_COUNT_NULLS:
        sum->count += value.type == LR_NULL;
        return LR_OK;
    case LR_AGGREGATE_COUNT_DISTINCT:
        LR_TRY(take_once(cx, sum, value, seen));
        sum->count++;
        return LR_OK;
    case LR_AGGREGATE_FIRST:
        return sum->kept.length > 0 ? LR_OK : keep(cx, sum, value);
    case LR_AGGREGATE_LAST:
        return keep(cx, sum, value);
    case LR_AGGREGATE_COLLECT_SET:
        LR_TRY(take_once(cx, sum, value, seen));
        /* fall through */
    case LR_AGGREGATE_COLLECT_LIST:
        sum->count++;
        return lr_pack_value(cx, value, &sum->kept);
    default:
        return value.type == LR_NULL ? LR_OK : accumulate_value(cx, function, sum, value, seen);
    }
}

lr_status lr_accumulate_any(lr_context *cx, lr_aggregate_function function, lr_accumulator *sum,
                            lr_value value, lr_seen_values seen)
{
    const lr_status status = accumulate(cx, function, sum, value, seen);
    return status == LR_DROP ? LR_OK : status;
}

static lr_status statistic(lr_context *cx, lr_aggregate_function function,
                           const lr_accumulator *sum, lr_value *out)
{
    *out = lr_null();
    if (sum->count == 0)
        return LR_OK;
    if (function == LR_AGGREGATE_SUM)
        return total(cx, sum, out);
    double real = sum->spread;
    if (function == LR_AGGREGATE_AVG)
        LR_TRY(real_total(cx, sum, &real));
    real /= (double)sum->count;
    *out = lr_double(function == LR_AGGREGATE_STDDEV ? sqrt(real) : real);
    return LR_OK;
}

lr_status lr_aggregate_result(lr_context *cx, lr_aggregate_function function,
                              const lr_accumulator *sum, lr_value *out)
{
    switch (function) {
    case LR_AGGREGATE_COUNT:
    case LR_AGGREGATE_COUNT_NULLS:
        *out = lr_long(sum->count);
        return LR_OK;
    case LR_AGGREGATE_COUNT_DISTINCT:
        *out = sum->count <= INT32_MAX ? lr_int((int32_t)sum->count) : lr_long(sum->count);
        return out->type == LR_INT ? LR_OK : lr_reject(cx, "the count is too large for an int");
    case LR_AGGREGATE_SUM:
    case LR_AGGREGATE_AVG:
    case LR_AGGREGATE_VARIANCE:
    case LR_AGGREGATE_STDDEV:
        return statistic(cx, function, sum, out);
    case LR_AGGREGATE_SUM_OF_SQUARES:
        *out = lr_double(sum->real);
        return LR_OK;
    case LR_AGGREGATE_CORRECTED_SUM_OF_SQUARES:
        *out = lr_double(sum->spread);
        return LR_OK;
    case LR_AGGREGATE_COLLECT_LIST:
    case LR_AGGREGATE_COLLECT_SET:
        return kept_list(cx, sum, out);
    case LR_AGGREGATE_CONCAT:
    case LR_AGGREGATE_CONCAT_DISTINCT:
        return lr_string_from(&sum->kept, out);
    case LR_AGGREGATE_LOGICAL_AND:
    case LR_AGGREGATE_LOGICAL_OR:
        *out = lr_boolean((sum->count > 0) == (function == LR_AGGREGATE_LOGICAL_OR));
        return LR_OK;
    default:
        return kept_value(cx, sum, out);
    }
}
