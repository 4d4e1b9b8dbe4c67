#include "api/exchange.h"

#include "runtime/engine/operators/deduplicate.h"
#include "runtime/engine/operators/join.h"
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

lr_status lr_exchange_add_row(lr_context *cx, lr_row *out, const lr_row *row)
{
    lr_buffer packed = lr_scratch(cx);
    LR_TRY(lr_pack_row(cx, row, &packed));
    return lr_exchange_add(cx, out, "row", &packed);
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
    return lr_exchange_add_row(cx, out, row);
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

/* ---- Choosing ---- */

static bool has_condition(const lr_node *node)
{
    return node->open == lr_join_open && ((const lr_join_settings *)node->settings)->condition;
}

static bool has_own_table(const lr_node *node)
{
    return node->open == lr_join_lookup_open &&
           !((const lr_join_lookup *)node->settings)->is_hosted;
}

const lr_exchange *lr_exchange_for(const lr_node *node)
{
    static const lr_exchange deduplicate = { lr_deduplicate_open, "deduplicate",
                                             describe_deduplicate, give_duplicate, take_row };
    static const lr_exchange partition = { lr_window_functions_open, "partition", describe_nothing,
                                           give_partition_row,       take_row,    true };
    static const lr_exchange *const all[] = { &deduplicate, &lr_group_exchange, &lr_join_exchange,
                                              &lr_lookup_exchange, &partition };
    for (size_t i = 0; i < LR_COUNT(all) && !has_condition(node) && !has_own_table(node); i++)
        if (all[i]->open == node->open)
            return all[i];
    return NULL;
}

const char *lr_why_no_exchange(const lr_node *node)
{
    if (has_condition(node))
        return "it joins by a condition, and not by keys";
    return has_own_table(node) ? "its resource does not fit in `max-memory`; give it as an input"
                               : "only `lariat run` has its operation";
}
