/* Following a path through a document. */
#include "runtime/base/vector.h"
#include "stdlib/paths/nodes.h"
#include "stdlib/paths/steps.h"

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
        LR_TRY(lr_spend(walk->cx, (uint64_t)step->count * node->length / MEMBERS_PER_STEP));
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
    return lr_path_select_from(cx, path, root, root, out);
}
