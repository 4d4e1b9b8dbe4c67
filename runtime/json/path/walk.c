/* Follows a path through a document, and evaluates its filters and trailing functions. */
#include "runtime/base/vector.h"
#include "runtime/json/nodes.h"
#include "runtime/json/path/steps.h"
#include "runtime/number/parse.h"
#include "runtime/text/utf8.h"
#include <math.h>

/* Looking a name up costs a step for this many members. */
enum { MEMBERS_PER_STEP = 32 };

typedef struct path_walk {
    lr_context *cx;
    const lr_json *root;
    lr_json *found;
    uint32_t count;
    uint32_t capacity;
} path_walk;

static lr_status follow(path_walk *walk, const lr_path_step *step, const lr_json *node);

static lr_json child_at(const lr_json *node, uint32_t position)
{
    if (node->kind == LR_JSON_ARRAY)
        return node->items[position];
    lr_json value = node->members[position].value;
    value.prefers_int = true;
    return value;
}

static uint32_t child_count(const lr_json *node)
{
    return node->kind == LR_JSON_ARRAY || node->kind == LR_JSON_OBJECT ? node->length : 0;
}

static lr_status follow_child(path_walk *walk, const lr_path_step *step, const lr_json *node,
                              uint32_t position)
{
    const lr_json child = child_at(node, position);
    return follow(walk, step, &child);
}

static lr_status follow_members(path_walk *walk, const lr_path_step *step, const lr_json *object)
{
    for (uint32_t i = 0; i < step->count; i++) {
        const lr_json *found = lr_json_get(object, step->names[i]);
        if (found) {
            lr_json value = *found;
            value.prefers_int = true;
            LR_TRY(follow(walk, step->next, &value));
        }
    }
    return LR_OK;
}

/* Several names in last place give one object. */
static lr_status pick_members(path_walk *walk, const lr_path_step *step, const lr_json *object)
{
    lr_json_member *members = LR_NEW_ARRAY(&walk->cx->arena, lr_json_member, step->count);
    if (!members)
        return LR_NOMEM;
    uint32_t count = 0;
    for (uint32_t i = 0; i < step->count; i++) {
        const lr_json *value = lr_json_get(object, step->names[i]);
        if (value)
            members[count++] = (lr_json_member){ step->names[i], *value };
    }
    if (count == 0 && step->scans)
        return LR_OK;
    lr_json picked;
    LR_TRY(lr_json_object(walk->cx, members, count, &picked));
    return follow(walk, NULL, &picked);
}

static uint32_t clamp_bound(int64_t bound, uint32_t length)
{
    const int64_t position = bound < 0 ? bound + length : bound;
    return position < 0 ? 0 : position > length ? length : (uint32_t)position;
}

static lr_status follow_range(path_walk *walk, const lr_path_step *step, const lr_json *node,
                              uint32_t from, uint32_t to)
{
    for (uint32_t position = from; position < to; position++)
        LR_TRY(follow_child(walk, step->next, node, position));
    return LR_OK;
}

static lr_status follow_elements(path_walk *walk, const lr_path_step *step, const lr_json *array)
{
    for (uint32_t i = 0; i < step->count; i++)
        if (step->indexes[i] >= 0 && step->indexes[i] < array->length)
            LR_TRY(follow_child(walk, step->next, array, (uint32_t)step->indexes[i]));
    return LR_OK;
}

static lr_status follow_if_passes(path_walk *walk, const lr_path_step *step, const lr_json *node)
{
    bool passes = false;
    LR_TRY(lr_test_passes(walk->cx, step->test, walk->root, node, &passes));
    return passes ? follow(walk, step->next, node) : LR_OK;
}

static lr_status follow_filter(path_walk *walk, const lr_path_step *step, const lr_json *node)
{
    if (node->kind == LR_JSON_OBJECT)
        return follow_if_passes(walk, step, node);
    for (uint32_t i = 0; i < child_count(node); i++) {
        /* A scan reaches each object itself, and must not find it twice. */
        if (!step->scans || node->items[i].kind != LR_JSON_OBJECT)
            LR_TRY(follow_if_passes(walk, step, &node->items[i]));
    }
    return LR_OK;
}

static lr_status take_step(path_walk *walk, const lr_path_step *step, const lr_json *node)
{
    const bool is_array = node->kind == LR_JSON_ARRAY;
    lr_json result;
    switch (step->kind) {
    case LR_STEP_MEMBERS:
        if (node->kind != LR_JSON_OBJECT)
            return LR_OK;
        LR_TRY(lr_spend(walk->cx,
                        (uint64_t)step->count * lr_json_search_cost(node) / MEMBERS_PER_STEP));
        return step->count > 1 && !step->next ? pick_members(walk, step, node)
                                              : follow_members(walk, step, node);
    case LR_STEP_ELEMENTS:
        return is_array ? follow_elements(walk, step, node) : LR_OK;
    case LR_STEP_SLICE:
        return is_array ? follow_range(walk, step, node, clamp_bound(step->from, node->length),
                                       clamp_bound(step->to, node->length))
                        : LR_OK;
    case LR_STEP_EVERY:
        return follow_range(walk, step, node, 0, child_count(node));
    case LR_STEP_FILTER:
        return follow_filter(walk, step, node);
    default:
        LR_TRY(lr_path_apply(walk->cx, step->function, node, &result));
        return follow(walk, step->next, &result);
    }
}

static lr_status follow(path_walk *walk, const lr_path_step *step, const lr_json *node)
{
    LR_TRY(lr_spend(walk->cx, 1));
    if (!step) {
        if (walk->count == UINT32_MAX)
            return LR_NOMEM;
        LR_TRY(LR_APPEND(&walk->cx->arena, walk->found, walk->count, walk->capacity, *node));
        return LR_OK;
    }
    LR_TRY(take_step(walk, step, node));
    for (uint32_t i = 0; step->scans && i < child_count(node); i++)
        LR_TRY(follow_child(walk, step, node, i));
    return LR_OK;
}

lr_status lr_path_select_from(lr_context *cx, const lr_path *path, const lr_json *root,
                              const lr_json *current, const lr_json **out)
{
    path_walk walk = { .cx = cx, .root = root };
    LR_TRY(follow(&walk, path->first, path->is_relative ? current : root));
    if (path->is_definite) {
        *out = walk.found;
        return LR_OK;
    }
    return lr_json_keep(cx, lr_json_array(walk.found, walk.count), out);
}

lr_status lr_path_select(lr_context *cx, const lr_path *path, const lr_json *root,
                         const lr_json **out)
{
    LR_TRY(lr_path_select_from(cx, path, root, root, out));
    return path->is_definite ? LR_OK : lr_json_check_size(cx, *out);
}

/* ---- The tests of a path's filters, and its trailing functions ---- */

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
        LR_TRY(lr_spend(cx, lr_json_search_cost(b)));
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
