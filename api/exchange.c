#include "api/exchange.h"

#include "runtime/engine/operators/deduplicate.h"
#include "runtime/engine/operators/join.h"
#include "runtime/engine/operators/join_key.h"
#include "runtime/engine/operators/join_lookup.h"
#include "runtime/engine/operators/window_functions.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/text/base64.h"

lr_status lr_exchange_add(lr_context *cx, lr_row *out, const char *name, const lr_buffer *bytes)
{
    lr_value value;
    LR_TRY(lr_string_from(bytes, &value));
    return lr_row_add_named(cx, out, lr_text_of(name), lr_bytes(lr_chars(value)));
}

lr_status lr_exchange_bytes(lr_context *cx, const lr_json *base64, lr_text *out)
{
    if (!base64 || base64->kind != LR_JSON_STRING)
        return LR_MISMATCH;
    lr_buffer bytes = lr_scratch(cx);
    lr_base64_decode(lr_json_chars(base64), &bytes);
    *out = lr_buffer_view(&bytes);
    return lr_buffer_status(&bytes);
}

/* ---- Operators that are given whole rows ---- */

/* If `keys` is NULL, the key is that of the whole row. */
static lr_status give_keyed_row(lr_context *cx, const lr_column_list *keys, const lr_row *row,
                                lr_row *out)
{
    lr_buffer key = lr_scratch(cx);
    LR_TRY(keys ? lr_column_list_key(cx, keys, row, &key) : lr_key_add_row(cx, row, &key));
    LR_TRY(lr_exchange_add(cx, out, "key", &key));
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_pack_row(cx, row, &packed));
    return lr_exchange_add(cx, out, "row", &packed);
}

static lr_status take_row(lr_context *cx, const lr_node *node, const lr_json *result,
                          lr_buffer *packed)
{
    (void)node;
    lr_text row;
    LR_TRY(lr_exchange_bytes(cx, lr_json_get(result, LR_TEXT("row")), &row));
    lr_buffer_text(packed, row);
    return LR_OK;
}

static json_t *describe_deduplicate(const lr_node *node)
{
    static const char *const choices[] = { [LR_CHOOSE_FIRST] = "first",
                                           [LR_CHOOSE_LAST] = "last",
                                           [LR_CHOOSE_ANY] = "first-ranked",
                                           [LR_CHOOSE_MIN] = "highest",
                                           [LR_CHOOSE_MAX] = "highest" };
    const lr_deduplicate_settings *settings = node->settings;
    return json_pack("{ss}", "keeps", choices[settings->choice]);
}

static lr_status give_duplicate(lr_context *cx, const lr_node *node, uint32_t input, lr_row *row,
                                lr_row *out)
{
    (void)input;
    const lr_deduplicate_settings *settings = node->settings;
    LR_TRY(give_keyed_row(cx, settings->keys.count > 0 ? &settings->keys : NULL, row, out));
    lr_buffer rank = lr_scratch(cx);
    LR_TRY(lr_column_list_key(cx, &settings->deciding_column, row, &rank));
    if (rank.length == 0 || rank.data[0] == LR_KEY_NULL)
        return LR_OK;
    if (settings->choice == LR_CHOOSE_MIN)
        lr_key_reverse(&rank, 0);
    return lr_exchange_add(cx, out, "rank", &rank);
}

static json_t *describe_nothing(const lr_node *node)
{
    (void)node;
    return json_object();
}

static lr_status give_partition_row(lr_context *cx, const lr_node *node, uint32_t input,
                                    lr_row *row, lr_row *out)
{
    (void)input;
    const lr_window_function_settings *settings = node->settings;
    return give_keyed_row(cx, &settings->partition, row, out);
}

/* ---- Joins ---- */

static json_t *describe_join(const lr_node *node)
{
    const lr_join_settings *settings = node->settings;
    const bool keeps_left = settings->inputs[0].keeps_unmatched;
    const char *type = settings->inputs[1].keeps_unmatched ? (keeps_left ? "full" : "right")
                                                           : (keeps_left ? "left" : "inner");
    const lr_column_list *columns = &settings->inputs[0].keys;
    json_t *keys = json_array();
    for (uint32_t i = 0; i < columns->count; i++)
        lr_json_push(&keys, json_stringn(columns->items[i].data, columns->items[i].length));
    return json_pack("{ss so}", "type", type, "keys", keys);
}

static lr_status give_join_row(lr_context *cx, const lr_node *node, uint32_t input, lr_row *row,
                               lr_row *out)
{
    const lr_join_settings *settings = node->settings;
    lr_row chosen;
    lr_text key;
    LR_TRY(lr_column_list_select(cx, &settings->inputs[input].keys, row, &chosen));
    LR_TRY(lr_join_key(cx, chosen.cells, lr_row_width(&chosen), settings->nulls_match, &key));
    if (key.length > 0)
        LR_TRY(lr_row_add_named(cx, out, LR_TEXT("key"), lr_bytes(key)));
    for (uint32_t i = 0; i < lr_row_width(&chosen); i++) {
        lr_key_kinds kinds = 0;
        LR_TRY(lr_key_kinds_add(cx, chosen.cells[i], &kinds));
        LR_TRY(lr_row_add_numbered(cx, out, LR_TEXT("kind"), i, lr_long(kinds)));
    }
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

/* ---- Choosing ---- */

static bool has_condition(const lr_node *node)
{
    return node->open == lr_join_open && ((const lr_join_settings *)node->settings)->condition;
}

const lr_exchange *lr_exchange_for(const lr_node *node)
{
    static const lr_exchange deduplicate = { lr_deduplicate_open, "deduplicate",
                                             describe_deduplicate, give_duplicate, take_row };
    static const lr_exchange join = { lr_join_open, "join", describe_join, give_join_row,
                                      take_pair };
    static const lr_exchange partition = { lr_window_functions_open, "partition", describe_nothing,
                                           give_partition_row,       take_row,    true };
    static const lr_exchange *const all[] = { &deduplicate, &lr_group_exchange, &join, &partition };
    for (size_t i = 0; i < LR_COUNT(all) && !has_condition(node); i++)
        if (all[i]->open == node->open)
            return all[i];
    return NULL;
}

const char *lr_why_no_exchange(const lr_node *node)
{
    if (has_condition(node))
        return "it joins by a condition, and not by keys";
    return node->open == lr_join_lookup_open ? "its table does not fit in `max-memory`"
                                             : "only `lariat run` has its operation";
}
