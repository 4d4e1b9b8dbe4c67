/* A value as the world outside sees it, whether it came from JSON or from a directive. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/json/tree.h"

/* Resolves a lazy value, and makes JSON's null and scalars plain. */
lr_status lr_view_plain(lr_context *cx, lr_value *value);

static inline bool lr_has_items(lr_value value)
{
    return lr_is(value, LR_SEQUENCES) || lr_is_json(value, LR_JSON_ARRAY);
}

static inline bool lr_has_members(lr_value value)
{
    return lr_is(value, LR_A(RECORD) | LR_A(MAP)) || lr_is_json(value, LR_JSON_OBJECT);
}

/* A value with items as a list, in cells of its own. */
lr_status lr_view_items(lr_context *cx, lr_value value, lr_value *out);

/* A value with members as a row, which may share its cells. */
lr_status lr_view_members(lr_context *cx, lr_value value, lr_row *out);

/* What `--to jsonl` writes, but with null empty and a string neither quoted nor escaped. */
lr_status lr_view_text(lr_context *cx, lr_value value, lr_text *out);
