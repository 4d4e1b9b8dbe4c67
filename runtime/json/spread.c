/* There are two ways to turn an object's members into columns, and they give the same result. The
 * first walks a parsed tree, and defines the rule. The second walks a document's index and leaves
 * the values undecoded, and the dead ones out. It gives up on the rare object that it cannot
 * handle, such as one that repeats a key, which then goes the first way. */
#include "runtime/json/spread.h"

#include "runtime/json/document.h"
#include "runtime/json/keys.h"
#include "runtime/simd/kernels.h"

/* ---- From a tree ---- */

static lr_status spread_tree(lr_context *cx, lr_row *row, lr_buffer *name, const lr_json *object,
                             int64_t depth)
{
    if (depth < 1)
        return lr_row_set_named(cx, row, lr_buffer_view(name), lr_json_value(object));
    const size_t prefix = name->length;
    for (uint32_t i = 0; i < object->length; i++) {
        const lr_json_member *member = &object->members[i];
        name->length = prefix;
        lr_buffer_put(name, '_');
        lr_buffer_text(name, member->key);
        LR_TRY(lr_buffer_status(name));
        if (member->value.kind == LR_JSON_OBJECT) {
            LR_TRY(spread_tree(cx, row, name, &member->value, depth - 1));
        } else {
            lr_value value;
            LR_TRY(lr_json_unwrap(cx, &member->value, &value));
            LR_TRY(lr_row_add_named(cx, row, lr_buffer_view(name), value));
        }
    }
    return LR_OK;
}

lr_status lr_json_spread(lr_context *cx, lr_row *row, lr_text name, const lr_json *object,
                         int64_t depth)
{
    lr_buffer path = lr_scratch(cx);
    lr_buffer_text(&path, name);
    LR_TRY(lr_buffer_status(&path));
    return spread_tree(cx, row, &path, object, depth);
}

/* ---- From an index ---- */

/* Takes members from a mark on, for as long as the kernel can. Gives the mark at which it stops. */
static LR_ALWAYS_INLINE uint32_t take_guessed(lr_context *cx, lr_row_members *members,
                                              lr_value object, uint32_t at, int64_t depth)
{
    members->at = at;
    members->closer = object.document->partners[object.length];
    members->opens_objects = depth > 1;
    cx->kernels->take_guessed_members(object.document, members);
    return members->at;
}

static lr_status gather_rest(lr_context *cx, lr_row_members *members, lr_value object,
                             const lr_json_key *parent, int64_t depth);

/* Gives LR_MISMATCH for an object that needs the tree. */
static LR_ALWAYS_INLINE lr_status gather(lr_context *cx, lr_row_members *members, lr_value object,
                                         lr_json_key *parent, int64_t depth)
{
    const uint32_t closer = object.document->partners[object.length];
    members->guess = &parent->first;
    return closer == object.length + 1 ||
                   take_guessed(cx, members, object, object.length, depth) == closer
               ? LR_OK
               : gather_rest(cx, members, object, parent, depth);
}

/* Deals with each member at which the kernel stops. */
static lr_status gather_rest(lr_context *cx, lr_row_members *members, lr_value object,
                             const lr_json_key *parent, int64_t depth)
{
    const lr_json_document *document = object.document;
    const char *text = document->text.data;
    const uint32_t closer = document->partners[object.length];
    for (uint32_t at = members->at; at < closer;) {
        const uint32_t start = lr_json_after(text, document->marks[at++], document->has_blanks);
        const uint32_t end = lr_json_before(text, document->marks[at], document->has_blanks);
        LR_TRY(lr_json_find_key(cx, parent, members->guess,
                                lr_text_slice(document->text, start, end)));
        lr_json_key *key = members->guess->latest;
        if (key->last_seen == members->stamp)
            return LR_MISMATCH;
        key->last_seen = members->stamp;
        const lr_value value = lr_lazy_next(document, &at, document->has_blanks);
        if (depth > 1 && lr_lazy_is(value, '{'))
            LR_TRY(gather(cx, members, value, key, depth - 1));
        else if (!key->is_dead)
            lr_row_members_add(members, key, value, lr_lazy_is(value, '{'));
        members->guess = &key->next;
        if (at < closer)
            at = take_guessed(cx, members, object, at, depth);
    }
    return LR_OK;
}

static uint32_t count_members(lr_value object, int64_t depth)
{
    const lr_json_document *document = object.document;
    uint32_t count = 0;
    for (uint32_t at = object.length + 1; at < document->partners[object.length]; at++) {
        const lr_value value = lr_lazy_next(document, &at, document->has_blanks);
        count += depth > 1 && lr_lazy_is(value, '{') ? count_members(value, depth - 1) : 1;
    }
    return count;
}

/* Leaves the row as it was if it gives LR_MISMATCH. */
static LR_ALWAYS_INLINE lr_status spread_index(lr_context *cx, lr_json_spreader *spreader,
                                               lr_row *row, lr_column *prefix, lr_value object,
                                               int64_t depth)
{
    const uint32_t width = lr_row_width(row);
    const uint64_t allowed = cx->limits.columns > width ? cx->limits.columns - width : 0;
    uint32_t room = (object.document->partners[object.length] - object.length) / 2;
    if (LR_UNLIKELY(room > allowed) && (room = count_members(object, depth)) > allowed)
        return LR_MISMATCH;
    LR_TRY(lr_json_find_root(cx, spreader, prefix, row->shape));
    LR_TRY(lr_row_reserve(cx, row, width + room));
    const lr_name **names =
        lr_arena_alloc(&cx->arena, room * (sizeof(const lr_name *) + sizeof(uint32_t)));
    if (!names)
        return LR_NOMEM;
    lr_row_members members = { .cells = room > 0 ? row->cells + width : NULL,
                               .names = names,
                               .objects = (uint32_t *)(names + room) };
    lr_status status = LR_AGAIN;
    while (status == LR_AGAIN) {
        members.stamp = ++cx->shapes.last_id;
        members.count = members.object_count = 0;
        status = gather(cx, &members, object, spreader->root, depth);
    }
    LR_TRY(status);

    const lr_shape *shape = lr_shape_extended(&cx->shapes, row->shape, names, members.count);
    if (!shape)
        return LR_NOMEM;
    /* A spread object is set, not appended, which differs when its name is taken. */
    for (uint32_t i = 0; prefix && i < members.object_count; i++)
        if (!lr_shape_is_first(&cx->shapes, shape, width + members.objects[i],
                               names[members.objects[i]]))
            return LR_MISMATCH;
    row->shape = shape;
    return LR_OK;
}

lr_status lr_json_spread_value(lr_context *cx, lr_json_spreader *spreader, lr_row *row,
                               lr_column *column, lr_value object, int64_t depth)
{
    if (depth < 1)
        return lr_row_set(cx, row, column, object);
    if (object.type == LR_LAZY_CONTAINER) {
        const lr_status status = spread_index(cx, spreader, row, column, object, depth);
        if (LR_LIKELY(status != LR_MISMATCH))
            return status;
        LR_TRY(lr_value_resolve_lazy(cx, &object));
    }
    return lr_json_spread(cx, row, column->text, object.json, depth);
}

/* ---- Records ---- */

static lr_status read_row_from_tree(lr_context *cx, lr_text text, lr_row *out)
{
    const lr_json *object = NULL;
    LR_TRY(lr_json_parse_unindexed(cx, text, LR_JSON_STRICT, &object));
    if (object->kind != LR_JSON_OBJECT)
        return lr_reject(cx, "a record must be a JSON object, not `%.*s`", LR_SHOW(text));
    for (uint32_t i = 0; i < object->length; i++) {
        lr_value value = lr_null();
        if (object->members[i].value.kind != LR_JSON_NULL)
            LR_TRY(lr_json_unwrap(cx, &object->members[i].value, &value));
        LR_TRY(lr_row_add_named(cx, out, object->members[i].key, value));
    }
    return LR_OK;
}

lr_status lr_json_read_row_with(lr_context *cx, lr_json_spreader *spreader, lr_text text,
                                lr_row *out)
{
    *out = lr_row_empty(cx);
    lr_value object;
    LR_TRY(lr_json_index(cx, text, &object));
    const lr_status status =
        lr_lazy_is(object, '{') ? spread_index(cx, spreader, out, NULL, object, 1) : LR_MISMATCH;
    if (status != LR_OK)
        return status == LR_MISMATCH ? read_row_from_tree(cx, text, out) : status;
    for (uint32_t slot = 0; slot < lr_row_width(out); slot++)
        if (out->cells[slot].type == LR_LAZY_SCALAR && out->cells[slot].chars[0] == 'n')
            out->cells[slot] = lr_null();
    return LR_OK;
}
