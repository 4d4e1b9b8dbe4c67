/* write-as-csv. */
#include "compiler/infer/hooks.h"
#include "runtime/formats/csv/commons.h"

enum { ARG_DESTINATION };

static lr_status write_field(lr_context *cx, const lr_row *row, uint32_t slot, lr_buffer *line)
{
    lr_value value;
    LR_TRY(lr_row_read(cx, row, slot, &value));
    if (value.type == LR_NULL || lr_is_json(value, LR_JSON_NULL))
        return LR_OK;
    if (value.type == LR_BYTES)
        return lr_reject(cx, "column `%.*s` holds bytes; decode them with set-charset, or drop it",
                         LR_SHOW(lr_row_name(row, slot)));
    lr_text field;
    LR_TRY(lr_value_text(cx, value, &field));
    lr_commons_write(&(lr_commons_dialect){ LR_TEXT(",") }, field, slot == 0, line);
    return LR_OK;
}

static lr_status write_csv(lr_call *call, lr_row *row)
{
    lr_buffer line = lr_scratch(call->cx);
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        if (slot > 0)
            lr_buffer_put(&line, ',');
        LR_TRY(write_field(call->cx, row, slot, &line));
    }
    lr_value joined;
    LR_TRY(lr_string_from(&line, &joined));
    return lr_row_add(call->cx, row, call->args[ARG_DESTINATION].column, joined);
}

const lr_directive lr_csv_writer_directives[] = {
    { .name = "write-as-csv",
      .doc = "Append a column that holds the whole row as one line of CSV.",
      .params = { [ARG_DESTINATION] = { "destination", LR_ARG_COLUMN, LR_BARE_WORD,
                                        .effects = LR_APPENDS, .gives = LR_A(STRING) } },
      .traits = LR_READS_ALL,
      .examples = { { "write-as-csv :line", "{\"id\":4,\"size\":\"2,5\"}",
                      "{\"id\":4,\"size\":\"2,5\",\"line\":\"4,\\\"2,5\\\"\"}" } },
      .run = write_csv,
      .infer = lr_infer_as_declared },
    { NULL },
};
