/* The host pairs the rows of two inputs by their keys. It also gathers the kinds of value that each
 * key column holds, to tell keys that can never be equal from keys that merely are not. */
#include "api/exchange.h"

#include "runtime/engine/operators/join.h"
#include "runtime/engine/operators/join_lookup.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/number/parse.h"

static json_t *describe_keys(const lr_column_list *columns)
{
    json_t *keys = json_array();
    for (uint32_t i = 0; i < columns->count; i++)
        lr_json_push(&keys, json_stringn(columns->items[i].data, columns->items[i].length));
    return keys;
}

/* A row that can match nothing gets no `key`. */
static lr_status give_key(lr_context *cx, const lr_column_list *columns, bool nulls_match,
                          const lr_row *row, lr_row *out)
{
    lr_row chosen;
    lr_text key;
    LR_TRY(lr_column_list_select(cx, columns, row, &chosen));
    LR_TRY(lr_join_key(cx, chosen.cells, columns->count, nulls_match, &key));
    if (key.length > 0)
        LR_TRY(lr_row_add_named(cx, out, LR_TEXT("key"), lr_bytes(key)));
    for (uint32_t i = 0; i < columns->count; i++) {
        lr_key_kinds kinds = 0;
        LR_TRY(lr_key_kinds_add(cx, chosen.cells[i], &kinds));
        LR_TRY(lr_row_add_numbered(cx, out, LR_TEXT("kind"), i, lr_long(kinds)));
    }
    return LR_OK;
}

/* ---- A Joiner ---- */

static json_t *describe_join(const lr_node *node)
{
    const lr_join_settings *settings = node->settings;
    const bool keeps_left = settings->inputs[0].keeps_unmatched;
    const char *type = settings->inputs[1].keeps_unmatched ? (keeps_left ? "full" : "right")
                                                           : (keeps_left ? "left" : "inner");
    return json_pack("{ss so}", "type", type, "keys", describe_keys(&settings->inputs[0].keys));
}

static lr_status give_join_row(lr_context *cx, const lr_node *node, uint32_t input, lr_row *row,
                               lr_row *out)
{
    const lr_join_settings *settings = node->settings;
    LR_TRY(give_key(cx, &settings->inputs[input].keys, settings->nulls_match, row, out));
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_join_pack_columns(cx, &settings->inputs[input], row, &packed));
    return lr_exchange_add(cx, out, "row", &packed);
}

static lr_status take_pair(lr_context *cx, const lr_node *node, const lr_json *result,
                           lr_buffer *packed)
{
    const lr_text sides[2] = { LR_TEXT("left"), LR_TEXT("right") };
    lr_text rows[2];
    const lr_text *given[2] = { NULL, NULL };
    for (uint32_t i = 0; i < 2; i++) {
        const lr_json *side = lr_json_get(result, sides[i]);
        if (!side || side->kind == LR_JSON_NULL)
            continue;
        LR_TRY(lr_exchange_bytes(cx, side, &rows[i]));
        given[i] = &rows[i];
    }
    const lr_status status = lr_join_pack_pair(cx, node->settings, given, packed);
    return status == LR_REJECT ? LR_MISMATCH : status;
}

const lr_exchange lr_join_exchange = { lr_join_open, "join", describe_join, give_join_row,
                                       take_pair };

/* ---- The directive `join` ----
 *
 * Every row gets all the columns that any row of the table has. So the host gathers their names
 * too, and gives them with each result. */

static json_t *describe_lookup(const lr_node *node)
{
    const lr_join_lookup *lookup = node->settings;
    return json_pack("{so}", "keys", describe_keys(&lookup->table_keys));
}

static lr_status give_lookup_row(lr_context *cx, const lr_node *node, uint32_t input, lr_row *row,
                                 lr_row *out)
{
    const lr_join_lookup *lookup = node->settings;
    LR_TRY(give_key(cx, input == 0 ? &lookup->keys : &lookup->table_keys, false, row, out));
    LR_TRY(lr_exchange_add_row(cx, out, row));
    if (input == 0)
        return LR_OK;
    lr_value *names = LR_NEW_ARRAY(&cx->arena, lr_value, lr_row_width(row));
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < lr_row_width(row); i++)
        names[i] = lr_string(lr_row_name(row, i));
    return lr_row_add_named(cx, out, LR_TEXT("names"),
                            lr_sequence(LR_LIST, names, lr_row_width(row)));
}

static bool is_array(const lr_json *node)
{
    return node && node->kind == LR_JSON_ARRAY;
}

/* Makes a row of nulls under the table's names. */
static lr_status read_names(lr_context *cx, const lr_json *names, lr_row *out)
{
    *out = lr_row_empty(cx);
    for (uint32_t i = 0; is_array(names) && i < names->length; i++)
        LR_TRY(names->items[i].kind == LR_JSON_STRING
                   ? lr_row_add_named(cx, out, lr_json_chars(&names->items[i]), lr_null())
                   : LR_MISMATCH);
    return is_array(names) ? LR_OK : LR_MISMATCH;
}

/* Gives the lookup the columns and kinds that the host has gathered. */
static lr_status read_table(lr_context *cx, const lr_join_lookup *settings, const lr_json *result,
                            lr_join_lookup *lookup)
{
    const lr_column_list *keys = &settings->table_keys;
    const lr_json *kinds = lr_json_get(result, LR_TEXT("kinds"));
    lr_row all;
    LR_TRY(read_names(cx, lr_json_get(result, LR_TEXT("names")), &all));
    if (!is_array(kinds) || kinds->length != keys->count)
        return LR_MISMATCH;
    lookup->kinds = LR_NEW_ARRAY(&cx->arena, lr_key_kinds, keys->count);
    const int32_t *key_slots = lr_column_list_slots(cx, keys, &all);
    if (!lookup->kinds || !key_slots)
        return LR_NOMEM;
    for (uint32_t i = 0; i < keys->count; i++) {
        if (key_slots[i] == LR_MISSING && lr_row_width(&all) > 0)
            return lr_fail(&cx->fault, LR_IO, "the input `%.*s` has no column `%.*s`",
                           LR_SHOW(settings->name), LR_SHOW(keys->items[i]));
        int64_t bits = 0;
        if (kinds->items[i].kind == LR_JSON_NUMBER &&
            lr_parse_long(lr_json_chars(&kinds->items[i]), &bits))
            lookup->kinds[i] = (lr_key_kinds)bits;
    }
    for (uint32_t slot = 0; slot < lr_row_width(&all); slot++) {
        bool is_key = false;
        for (uint32_t i = 0; i < keys->count; i++)
            is_key |= key_slots[i] == (int32_t)slot;
        if (!is_key)
            LR_TRY(LR_PUSH(&cx->arena, lookup->columns, lr_row_name(&all, slot)));
    }
    return LR_OK;
}

/* The values of the table's row, in the order of the lookup's columns. */
static lr_status read_match(lr_context *cx, const lr_join_lookup *lookup, const lr_json *match,
                            lr_buffer *values)
{
    lr_text packed;
    lr_row row;
    LR_TRY(lr_exchange_bytes(cx, match, &packed));
    LR_TRY(lr_unpack_row(cx, packed, &row));
    /* Rows mostly have the columns in one order, so each search starts where the last one ended. */
    const uint32_t width = lr_row_width(&row);
    for (uint32_t i = 0, slot = 0; i < lookup->columns.count; i++) {
        uint32_t tried = 0;
        for (; tried < width && !lr_text_equal(lr_row_name(&row, slot), lookup->columns.items[i]);
             tried++)
            slot = (slot + 1) % width;
        LR_TRY(lr_pack_value(cx, tried < width ? row.cells[slot] : lr_null(), values));
    }
    return LR_OK;
}

static lr_status extend_row(lr_context *cx, const lr_node *node, const lr_json *result, lr_row *row)
{
    const lr_join_lookup *settings = node->settings;
    lr_join_lookup lookup = *settings;
    LR_TRY(read_table(cx, settings, result, &lookup));
    const lr_json *match = lr_json_get(result, LR_TEXT("right"));
    lr_buffer values = lr_scratch(cx);
    if (match && match->kind != LR_JSON_NULL) {
        LR_TRY(read_match(cx, &lookup, match, &values));
    } else {
        lr_row keys;
        LR_TRY(lr_column_list_select(cx, &settings->keys, row, &keys));
        LR_TRY(lr_join_lookup_check(cx, &lookup, keys.cells));
        if (lookup.is_inner)
            return LR_DROP;
    }
    return lr_join_lookup_extend(cx, &lookup, lr_buffer_view(&values), row);
}

static lr_status take_lookup(lr_context *cx, const lr_node *node, const lr_json *result,
                             lr_buffer *packed)
{
    lr_text left;
    lr_row row;
    LR_TRY(lr_exchange_bytes(cx, lr_json_get(result, LR_TEXT("left")), &left));
    lr_status status = lr_unpack_row(cx, left, &row);
    if (status == LR_OK)
        status = extend_row(cx, node, result, &row);
    if (status == LR_REJECT)
        lr_buffer_text(packed, left);
    return status == LR_OK ? lr_pack_row(cx, &row, packed) : status;
}

const lr_exchange lr_lookup_exchange = { lr_join_lookup_open, "lookup", describe_lookup,
                                         give_lookup_row, take_lookup };
