/* The host sees each aggregate as one of a few reductions, whose members have the aggregate's
 * number after their names. What it makes of a group is put into an accumulator: totals directly,
 * and the values that it has picked or listed by accumulating them. So a result has the type, and
 * an empty group the value, that it has in `lariat run`.
 *
 * A host's decimals have a bounded precision. So a decimal is split into a whole part and a
 * fraction, each of which a long holds, and the rare one that is too long for that is listed. */
#include "api/exchange.h"

#include "runtime/data/schema/convert.h"
#include "runtime/engine/operators/group.h"
#include "runtime/engine/operators/key.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/number/parse.h"

#include <inttypes.h>

enum { FRACTION_DIGITS = 18 };

typedef enum reduction { COUNT, SUM, SPREAD, LOWEST, LAST, LIST, SET, DISTINCT } reduction;

static const char *const reduction_names[] = {
    [COUNT] = "count", [SUM] = "sum",   [SPREAD] = "spread", [LOWEST] = "lowest",
    [LAST] = "last",   [LIST] = "list", [SET] = "set",       [DISTINCT] = "distinct",
};

static reduction reduction_of(lr_aggregate_function function)
{
    switch (function) {
    case LR_AGGREGATE_VARIANCE:
    case LR_AGGREGATE_STDDEV:
    case LR_AGGREGATE_CORRECTED_SUM_OF_SQUARES:
        return SPREAD;
    case LR_AGGREGATE_FIRST:
    case LR_AGGREGATE_MIN:
    case LR_AGGREGATE_MAX:
    case LR_AGGREGATE_LONGEST_STRING:
    case LR_AGGREGATE_SHORTEST_STRING:
        return LOWEST;
    case LR_AGGREGATE_LAST:
        return LAST;
    case LR_AGGREGATE_COLLECT_LIST:
    case LR_AGGREGATE_CONCAT:
        return LIST;
    case LR_AGGREGATE_COLLECT_SET:
    case LR_AGGREGATE_CONCAT_DISTINCT:
        return SET;
    case LR_AGGREGATE_COUNT_DISTINCT:
        return DISTINCT;
    case LR_AGGREGATE_SUM:
    case LR_AGGREGATE_AVG:
    case LR_AGGREGATE_SUM_OF_SQUARES:
        return SUM;
    case LR_AGGREGATE_COUNT:
    case LR_AGGREGATE_COUNT_NULLS:
    case LR_AGGREGATE_LOGICAL_AND:
    case LR_AGGREGATE_LOGICAL_OR:
    case LR_AGGREGATE_FUNCTION_COUNT:
        break;
    }
    return COUNT;
}

static json_t *describe(const lr_node *node)
{
    const lr_group_settings *settings = node->settings;
    json_t *reductions = json_array();
    for (uint32_t i = 0; i < settings->aggregates.count; i++)
        lr_json_push(
            &reductions,
            json_string(reduction_names[reduction_of(settings->aggregates.items[i].function)]));
    return json_pack("{sb so}", "has_keys", settings->keys.count > 0, "reductions", reductions);
}

/* ---- Giving a row ---- */

/* The members of one aggregate. */
typedef struct members {
    lr_context *cx;
    uint32_t number;
    lr_row *out;
} members;

static lr_status add(members m, const char *name, lr_value value)
{
    return lr_row_add_numbered(m.cx, m.out, lr_text_of(name), m.number, value);
}

static lr_status add_integer(members m, const char *name, int64_t integer)
{
    return integer != 0 ? add(m, name, lr_long(integer)) : LR_OK;
}

static lr_status add_value(members m, lr_value value)
{
    lr_buffer packed = lr_scratch(m.cx);
    LR_TRY(lr_pack_value(m.cx, value, &packed));
    return add(m, "value", lr_bytes(lr_buffer_view(&packed)));
}

static lr_status add_rank(members m, lr_value value, bool is_reversed)
{
    lr_buffer key = lr_scratch(m.cx);
    LR_TRY(lr_key_add(m.cx, value, &key));
    if (is_reversed)
        lr_key_reverse(&key, 0);
    return add(m, "rank", lr_bytes(lr_buffer_view(&key)));
}

/* Gives LR_MISMATCH if the decimal is too long. */
static lr_status split_decimal(lr_context *cx, const lr_decimal *decimal, int64_t *whole,
                               int64_t *fraction)
{
    lr_conversion_result fit = LR_FIT_OVERFLOW;
    if (lr_decimal_scale(decimal) <= FRACTION_DIGITS)
        LR_TRY(lr_decimal_to_long(cx, decimal, whole, &fit));
    if (fit == LR_FIT_OVERFLOW)
        return LR_MISMATCH;
    const lr_decimal *part = NULL;
    LR_TRY(lr_decimal_from_long(cx, *whole, 0, &part));
    LR_TRY(lr_decimal_subtract(cx, decimal, part, LR_EXACT, &part));
    LR_TRY(lr_decimal_with_scale(cx, part, lr_decimal_scale(part) - FRACTION_DIGITS, &part));
    return lr_decimal_to_long(cx, part, fraction, &fit);
}

/* `alone` has accumulated just this value. */
static lr_status give_summand(members m, lr_value value, lr_accumulator alone)
{
    if (alone.kept.length > 0) {
        int64_t fraction = 0;
        const lr_status status = split_decimal(m.cx, value.decimal, &alone.whole, &fraction);
        if (status != LR_OK)
            return status == LR_MISMATCH ? add_value(m, value) : status;
        LR_TRY(add_integer(m, "fraction", fraction));
        if (lr_decimal_scale(value.decimal) > 0)
            LR_TRY(add_integer(m, "scale", lr_decimal_scale(value.decimal)));
    }
    LR_TRY(add_integer(m, "count", alone.count));
    LR_TRY(add_integer(m, "whole", alone.whole));
    LR_TRY(add_integer(m, "types", alone.types));
    return alone.real != 0 ? add(m, "real", lr_double(alone.real)) : LR_OK;
}

/* The value that is to be kept gets the lowest rank. */
static lr_status give_candidate(members m, lr_aggregate_function function, lr_value value,
                                const lr_accumulator *alone)
{
    LR_TRY(add_value(m, value));
    if (function == LR_AGGREGATE_FIRST)
        return add_rank(m, lr_null(), false);
    if (function != LR_AGGREGATE_MIN && function != LR_AGGREGATE_MAX)
        return add_rank(m, lr_long(alone->whole), function == LR_AGGREGATE_LONGEST_STRING);
    lr_buffer rank = lr_scratch(m.cx);
    LR_TRY(lr_rank_extreme(m.cx, value, function == LR_AGGREGATE_MAX, &rank));
    return add(m, "rank", lr_bytes(lr_buffer_view(&rank)));
}

static lr_status give_value(members m, lr_aggregate_function function, lr_value value)
{
    const reduction how = reduction_of(function);
    if (how == SET || how == DISTINCT)
        LR_TRY(add_rank(m, value, false));
    if (how == DISTINCT)
        return LR_OK;
    if (how == SET || how == LIST || how == LAST)
        return add_value(m, value);
    lr_accumulator alone = { .kept = lr_scratch(m.cx) };
    LR_TRY(lr_accumulate(m.cx, function, &alone, value, (lr_seen_values){ 0 }));
    if (how == COUNT || how == SUM)
        return give_summand(m, value, alone);
    if (how == LOWEST)
        return alone.kept.length > 0 ? give_candidate(m, function, value, &alone) : LR_OK;
    return alone.count > 0 ? add(m, "real", lr_double(alone.real)) : LR_OK;
}

static lr_status give(lr_context *cx, const lr_node *node, uint32_t input, lr_row *row, lr_row *out)
{
    (void)input;
    const lr_group_settings *settings = node->settings;
    LR_TRY(lr_group_check_row(cx, settings, row));
    lr_buffer key = lr_scratch(cx);
    lr_buffer values = lr_scratch(cx);
    for (uint32_t i = 0; i < settings->keys.count; i++) {
        LR_TRY(lr_key_add(cx, row->cells[i], &key));
        LR_TRY(lr_pack_value(cx, row->cells[i], &values));
    }
    LR_TRY(lr_exchange_add(cx, out, "key", &key));
    LR_TRY(lr_exchange_add(cx, out, "row", &values));
    for (uint32_t i = 0; i < settings->aggregates.count; i++) {
        const lr_aggregate *each = &settings->aggregates.items[i];
        if (lr_aggregate_counts_row(each, row->cells))
            LR_TRY(give_value((members){ cx, i, out }, each->function,
                              lr_aggregate_value(each, row->cells)));
    }
    return LR_OK;
}

/* ---- Taking a result ---- */

/* A number's text, which is "0" if the object lacks it. NaN comes as a string. */
static lr_text number_in(const lr_json *object, const char *name)
{
    const lr_json *number = lr_json_get(object, lr_text_of(name));
    const bool is_there =
        number && (number->kind == LR_JSON_NUMBER || number->kind == LR_JSON_STRING);
    return is_there ? lr_json_chars(number) : LR_TEXT("0");
}

/* A total of longs may pass 64 bits. */
static lr_status read_whole(lr_text digits, lr_accumulator *sum)
{
    const bool is_negative = lr_text_starts_with(digits, LR_TEXT("-"));
    __uint128_t total = 0;
    for (size_t i = is_negative; i < digits.length; i++) {
        if (!lr_is_digit(digits.data[i]))
            return LR_MISMATCH;
        total = total * 10 + (uint8_t)(digits.data[i] - '0');
    }
    total = is_negative ? -total : total;
    sum->whole = (int64_t)total;
    sum->carry = (int64_t)((total - (__uint128_t)(__int128_t)sum->whole) >> 64);
    return LR_OK;
}

static lr_status read_fraction(lr_context *cx, const lr_json *totals, lr_accumulator *sum)
{
    int64_t scale = 0;
    const lr_decimal *fraction = NULL;
    if (!lr_parse_long(number_in(totals, "scale"), &scale))
        return LR_MISMATCH;
    if (scale == 0)
        return LR_OK;
    LR_TRY(lr_decimal_parse(cx, number_in(totals, "fraction"), &fraction));
    LR_TRY(lr_decimal_with_scale(cx, fraction, FRACTION_DIGITS, &fraction));
    LR_TRY(lr_decimal_rescale(cx, fraction, scale, LR_ROUND_UNNECESSARY, &fraction));
    return lr_pack_value(cx, lr_decimal_value(fraction), &sum->kept);
}

static lr_status read_accumulator(lr_context *cx, lr_aggregate_function function,
                                  const lr_json *totals, lr_key_table *seen, lr_accumulator *sum)
{
    int64_t types = 0;
    if (!totals || !lr_parse_long(number_in(totals, "count"), &sum->count) ||
        !lr_parse_long(number_in(totals, "types"), &types) ||
        !lr_parse_double(number_in(totals, "real"), &sum->real) ||
        !lr_parse_double(number_in(totals, "spread"), &sum->spread))
        return LR_MISMATCH;
    sum->types = (lr_types)types;
    LR_TRY(read_whole(number_in(totals, "whole"), sum));
    LR_TRY(read_fraction(cx, totals, sum));
    const lr_json *values = lr_json_get(totals, LR_TEXT("values"));
    for (uint32_t i = 0; values && values->kind == LR_JSON_ARRAY && i < values->length; i++) {
        lr_text packed;
        lr_value value;
        LR_TRY(lr_exchange_bytes(cx, &values->items[i], &packed));
        LR_TRY(lr_unpack_value(cx, &packed, &value));
        if (!lr_is(value, lr_aggregate_declarations[function].takes | LR_A(NULL)))
            return LR_MISMATCH;
        LR_TRY(lr_accumulate(cx, function, sum, value, (lr_seen_values){ seen }));
    }
    return LR_OK;
}

static lr_status take(lr_context *cx, const lr_node *node, const lr_json *result, lr_buffer *packed)
{
    const lr_group_settings *settings = node->settings;
    const uint32_t count = settings->aggregates.count;
    lr_text key_values = LR_TEXT("");
    if (settings->keys.count > 0)
        LR_TRY(lr_exchange_bytes(cx, lr_json_get(result, LR_TEXT("row")), &key_values));
    lr_accumulator *sums = LR_NEW_ARRAY(&cx->arena, lr_accumulator, count);
    lr_key_table seen = { 0 };
    lr_status status = sums ? LR_OK : LR_NOMEM;
    for (uint32_t i = 0; status == LR_OK && i < count; i++) {
        sums[i] = (lr_accumulator){ i, .kept = lr_scratch(cx) };
        const char *name = lr_arena_printf(&cx->arena, "totals_%" PRIu32, i);
        status = name ? read_accumulator(cx, settings->aggregates.items[i].function,
                                         lr_json_get(result, lr_text_of(name)), &seen, &sums[i])
                      : LR_NOMEM;
    }
    lr_key_table_release(&seen);
    LR_TRY(status == LR_REJECT ? LR_MISMATCH : status);
    LR_TRY(lr_group_pack_header(cx, settings, packed));
    lr_buffer_text(packed, key_values);
    return lr_group_pack_totals(cx, settings, sums, packed);
}

const lr_exchange lr_group_exchange = { lr_group_open, "group", describe, give, take };
