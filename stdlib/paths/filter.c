/* The tests of a path's filters, and its trailing functions. */
#include "runtime/number/parse.h"
#include "runtime/text/utf8.h"
#include "stdlib/paths/nodes.h"
#include "stdlib/paths/steps.h"

#include <math.h>

enum { UNORDERED = 2 };

/* Comparing texts costs a step for this many bytes. */
enum { BYTES_PER_STEP = 64 };

static int32_t compare_numbers(lr_text a, lr_text b)
{
    int64_t whole_a = 0;
    int64_t whole_b = 0;
    if (lr_parse_long(a, &whole_a) && lr_parse_long(b, &whole_b))
        return (whole_a > whole_b) - (whole_a < whole_b);
    double real_a = 0;
    double real_b = 0;
    if (!lr_parse_double(a, &real_a) || !lr_parse_double(b, &real_b) || isunordered(real_a, real_b))
        return UNORDERED;
    return (real_a > real_b) - (real_a < real_b);
}

static bool has_chars(const lr_json *node)
{
    return node->kind == LR_JSON_NUMBER || node->kind == LR_JSON_STRING;
}

/* -1, 0, 1 or UNORDERED. Beside a number, a string counts as the number that it spells. */
static lr_status compare(lr_context *cx, const lr_json *a, const lr_json *b, int32_t *order)
{
    *order = UNORDERED;
    if (!has_chars(a) || !has_chars(b))
        return lr_spend(cx, 1);
    LR_TRY(lr_spend(cx, 1 + ((uint64_t)a->length + b->length) / BYTES_PER_STEP));
    if (a->kind == LR_JSON_NUMBER || b->kind == LR_JSON_NUMBER) {
        *order = compare_numbers(lr_json_chars(a), lr_json_chars(b));
    } else {
        const int32_t difference = lr_utf16_compare(lr_json_chars(a), lr_json_chars(b));
        *order = (difference > 0) - (difference < 0);
    }
    return LR_OK;
}

static lr_status are_equal(lr_context *cx, const lr_json *a, const lr_json *b, bool *out)
{
    int32_t order = UNORDERED;
    LR_TRY(compare(cx, a, b, &order));
    if (has_chars(a)) {
        *out = order == 0;
        return LR_OK;
    }
    *out = a->kind == b->kind && (a->kind < LR_JSON_ARRAY || a->length == b->length);
    for (uint32_t i = 0; *out && a->kind == LR_JSON_ARRAY && i < a->length; i++)
        LR_TRY(are_equal(cx, &a->items[i], &b->items[i], out));
    for (uint32_t i = 0; *out && a->kind == LR_JSON_OBJECT && i < a->length; i++) {
        LR_TRY(lr_spend(cx, b->length));
        const lr_json *counterpart = lr_json_get(b, a->members[i].key);
        *out = counterpart != NULL;
        if (counterpart)
            LR_TRY(are_equal(cx, &a->members[i].value, counterpart, out));
    }
    return LR_OK;
}

static lr_status is_among(lr_context *cx, const lr_json *node, const lr_json *list, bool *out)
{
    *out = false;
    for (uint32_t i = 0; !*out && list->kind == LR_JSON_ARRAY && i < list->length; i++)
        LR_TRY(are_equal(cx, node, &list->items[i], out));
    return LR_OK;
}

static lr_status has_size(lr_context *cx, const lr_json *node, const lr_json *size, bool *out)
{
    int64_t wanted = 0;
    if (size->kind != LR_JSON_NUMBER || !lr_parse_long(lr_json_chars(size), &wanted))
        return LR_OK;
    if (node->kind == LR_JSON_STRING) {
        LR_TRY(lr_spend(cx, node->length / BYTES_PER_STEP));
        *out = (int64_t)lr_utf16_length(lr_json_chars(node)) == wanted;
    } else {
        *out = node->kind == LR_JSON_ARRAY && node->length == wanted;
    }
    return LR_OK;
}

static lr_status are_in_order(lr_context *cx, lr_test_kind kind, const lr_json *left,
                              const lr_json *right, bool *out)
{
    int32_t order = UNORDERED;
    LR_TRY(compare(cx, left, right, &order));
    if (order == 0)
        *out = kind == LR_TEST_AT_MAX || kind == LR_TEST_AT_LEAST;
    else if (order < 0)
        *out = kind == LR_TEST_AT_MAX || kind == LR_TEST_LESS;
    else
        *out = order != UNORDERED && (kind == LR_TEST_AT_LEAST || kind == LR_TEST_MORE);
    return LR_OK;
}

static lr_status relate(lr_context *cx, const lr_test *test, const lr_json *left,
                        const lr_json *right, bool *out)
{
    switch (test->kind) {
    case LR_TEST_EXISTS:
        *out = test->left.path->is_definite || left->length > 0;
        return LR_OK;
    case LR_TEST_MATCHES:
        return has_chars(left) ? lr_regex_matches(cx, test->regex, lr_json_chars(left), out)
                               : LR_OK;
    case LR_TEST_EQUAL:
    case LR_TEST_UNEQUAL:
        LR_TRY(are_equal(cx, left, right, out));
        *out = *out == (test->kind == LR_TEST_EQUAL);
        return LR_OK;
    case LR_TEST_IN:
    case LR_TEST_NOT_IN:
        LR_TRY(is_among(cx, left, right, out));
        *out = *out == (test->kind == LR_TEST_IN);
        return LR_OK;
    case LR_TEST_SIZE:
        return has_size(cx, left, right, out);
    case LR_TEST_EMPTY:
        *out = (left->kind == LR_JSON_STRING || left->kind == LR_JSON_ARRAY) &&
               (left->length == 0) == (right->kind == LR_JSON_TRUE);
        return LR_OK;
    default:
        return are_in_order(cx, test->kind, left, right, out);
    }
}

static lr_status evaluate(lr_context *cx, const lr_path_operand *operand, const lr_json *root,
                          const lr_json *node, const lr_json **out)
{
    *out = &operand->constant;
    return operand->path ? lr_path_select_from(cx, operand->path, root, node, out) : LR_OK;
}

lr_status lr_test_passes(lr_context *cx, const lr_test *test, const lr_json *root,
                         const lr_json *node, bool *out)
{
    *out = false;
    if (test->first) {
        const bool settling = test->kind == LR_TEST_ANY;
        *out = !settling;
        for (const lr_test *part = test->first; part && *out != settling; part = part->next)
            LR_TRY(lr_test_passes(cx, part, root, node, out));
        *out = *out != (test->kind == LR_TEST_NOT);
        return LR_OK;
    }
    const lr_json *left = NULL;
    const lr_json *right = NULL;
    LR_TRY(evaluate(cx, &test->left, root, node, &left));
    LR_TRY(evaluate(cx, &test->right, root, node, &right));
    return left && right ? relate(cx, test, left, right, out) : LR_OK;
}

/* Of the numbers in an array; other elements are passed over. */
typedef struct statistics {
    double count;
    double sum;
    double least;
    double maximum;
    double mean;
    double squared_distance; /* from the mean, summed */
} statistics;

static statistics measure(const lr_json *array)
{
    statistics all = { .least = INFINITY, .maximum = -INFINITY };
    for (uint32_t i = 0; i < array->length; i++) {
        double number = 0;
        if (array->items[i].kind != LR_JSON_NUMBER ||
            !lr_parse_double(lr_json_chars(&array->items[i]), &number))
            continue;
        const double from_old_mean = number - all.mean;
        all.count++;
        all.sum += number;
        all.least = fmin(all.least, number);
        all.maximum = fmax(all.maximum, number);
        all.mean += from_old_mean / all.count;
        all.squared_distance += from_old_mean * (number - all.mean);
    }
    return all;
}

lr_status lr_path_apply(lr_context *cx, lr_path_function function, const lr_json *node,
                        lr_json *out)
{
    *out = lr_json_null;
    if (function == LR_PATH_LENGTH &&
        (node->kind == LR_JSON_ARRAY || node->kind == LR_JSON_OBJECT)) {
        LR_TRY(lr_json_of_value(cx, lr_long(node->length), out));
        out->prefers_int = true;
        return LR_OK;
    }
    if (node->kind != LR_JSON_ARRAY)
        return LR_OK;
    LR_TRY(lr_spend(cx, node->length));
    const statistics all = measure(node);
    if (all.count == 0)
        return function == LR_PATH_SUM ? lr_json_of_value(cx, lr_double(0), out) : LR_OK;
    const double results[] = { [LR_PATH_SUM] = all.sum,
                               [LR_PATH_MIN] = all.least,
                               [LR_PATH_MAX] = all.maximum,
                               [LR_PATH_AVERAGE] = all.sum / all.count,
                               [LR_PATH_DEVIATION] = sqrt(all.squared_distance / all.count) };
    return lr_json_of_value(cx, lr_double(results[function]), out);
}
