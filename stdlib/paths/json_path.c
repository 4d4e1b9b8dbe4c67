/* json-path. */
#include "compiler/infer/hooks.h"
#include "runtime/json/nodes.h"
#include "runtime/json/path/path.h"

enum { ARG_SOURCE, ARG_DESTINATION, ARG_PATH };

static lr_status prepare_path(lr_setup *setup)
{
    const lr_path *path = NULL;
    const lr_status status = lr_path_compile(setup->cx, setup->args[ARG_PATH].text, &path);
    setup->prepared = path;
    return lr_blame(setup, ARG_PATH, status);
}

static lr_status run_path(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    lr_column *column = call->args[ARG_SOURCE].column;
    lr_value value;
    LR_TRY(lr_read_required(call, row, column, &value));
    const lr_json *node = &lr_json_null;
    if (lr_is(value, LR_A(JSON) | LR_A(STRING)))
        LR_TRY(lr_json_document_of(cx, value, &node));
    if (node->kind != LR_JSON_OBJECT && node->kind != LR_JSON_ARRAY)
        return lr_reject_type(call, column, value, "a JSON object or array");
    LR_TRY(lr_path_select(cx, call->prepared, node, &node));
    if (!node)
        return lr_reject(cx, "the path `%.*s` finds nothing in column `%.*s`",
                         LR_SHOW(call->args[ARG_PATH].text), LR_SHOW(column->text));
    LR_TRY(lr_json_unwrap(cx, node, &value));
    return lr_row_set(cx, row, call->args[ARG_DESTINATION].column, value);
}

const lr_directive lr_json_path_directives[] = {
    { .name = "json-path",
      .doc = "Set a column to what a path selects from a JSON value or from JSON text.",
      .params = { [ARG_SOURCE] = { "source", LR_ARG_COLUMN, LR_BARE_WORD,
                                   .effects = LR_READS | LR_REQUIRES,
                                   .accepts = LR_A(JSON) | LR_A(STRING) },
                  [ARG_DESTINATION] = { "destination", LR_ARG_COLUMN, LR_BARE_WORD,
                                        .effects = LR_WRITES | LR_MAY_ADD },
                  [ARG_PATH] = { "path", LR_ARG_TEXT, LR_BARE_REST } },
      .traits = LR_PARSES_TEXT,
      .examples = { { "json-path :pots :big '$[?(@.size > 2)].herb'\ndrop :pots",
                      "{\"pots\":[{\"herb\":\"dill\",\"size\":1},{\"herb\":\"sage\",\"size\":3}]}",
                      "{\"big\":[\"sage\"]}" } },
      .prepare = prepare_path,
      .run = run_path,
      .infer = lr_infer_as_declared },
    { NULL },
};
