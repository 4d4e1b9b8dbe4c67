/* write-as-json-map and write-as-json-object. */
#include "compiler/infer/hooks.h"
#include "runtime/json/nodes.h"

enum { ARG_DESTINATION, ARG_COLUMNS };

static lr_status write_map(lr_call *call, lr_row *row)
{
    lr_buffer written = lr_scratch(call->cx);
    lr_value text;
    LR_TRY(lr_json_map_write(call->cx, (lr_value){ .type = LR_RECORD, .record = row }, &written));
    LR_TRY(lr_string_from(&written, &text));
    return lr_row_set(call->cx, row, call->args[ARG_DESTINATION].column, text);
}

static lr_status write_object(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const lr_arg *columns = &call->args[ARG_COLUMNS];
    lr_json_member *members = LR_NEW_ARRAY(&cx->arena, lr_json_member, columns->count);
    if (!members)
        return LR_NOMEM;
    uint32_t count = 0;
    lr_value value;
    for (uint32_t i = 0; i < columns->count; i++) {
        LR_TRY(lr_row_get(cx, row, &columns->column[i], &value));
        if (value.type == LR_NULL)
            continue;
        members[count].key = columns->column[i].text;
        LR_TRY(lr_json_of_value(cx, value, &members[count++].value));
    }
    lr_json object;
    LR_TRY(lr_json_object(cx, members, count, &object));
    LR_TRY(lr_json_check_size(cx, &object));
    LR_TRY(lr_json_keep_value(cx, object, &value));
    return lr_row_set(cx, row, call->args[ARG_DESTINATION].column, value);
}

const lr_directive lr_json_writer_directives[] = {
    { .name = "write-as-json-map",
      .doc = "Set a column to the whole row as JSON text, leaving nulls out.",
      .params = { [ARG_DESTINATION] = { "destination", LR_ARG_COLUMN, LR_BARE_WORD,
                                        .effects = LR_WRITES | LR_MAY_ADD,
                                        .gives = LR_A(STRING) } },
      .traits = LR_READS_ALL,
      .examples = { { "write-as-json-map :text", "{\"id\":4,\"note\":null}",
                      "{\"id\":4,\"note\":null,\"text\":\"{\\\"id\\\":4}\"}" } },
      .run = write_map,
      .infer = lr_infer_as_declared },
    { .name = "write-as-json-object",
      .doc = "Set a column to a JSON object of the listed columns, leaving nulls out.",
      .params = { [ARG_DESTINATION] = { "destination", LR_ARG_COLUMN, LR_BARE_WORD,
                                        .effects = LR_WRITES | LR_MAY_ADD, .gives = LR_A(JSON) },
                  [ARG_COLUMNS] = { "columns", LR_ARG_COLUMNS, LR_BARE_REST,
                                    .effects = LR_READS } },
      .examples = { { "write-as-json-object :at :x,:y", "{\"x\":1,\"y\":2}",
                      "{\"x\":1,\"y\":2,\"at\":{\"x\":1,\"y\":2}}" } },
      .run = write_object,
      .infer = lr_infer_as_declared },
    { NULL },
};
