/* RecordSplitter and CloneRecord, which make copies of a row. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/text/regex.h"

typedef struct splitter {
    lr_text field;
    const lr_regex *delimiter;
    const lr_schema *output;
    uint32_t slot;
} splitter;

static lr_status set_piece(lr_call *call, const void *pieces, uint32_t index, lr_row *copy)
{
    const splitter *self = call->prepared;
    copy->cells[self->slot] = lr_string(lr_text_trim(lr_chars(((const lr_value *)pieces)[index])));
    return LR_OK;
}

static lr_status split_record(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const splitter *self = call->prepared;
    lr_value text;
    lr_value pieces = { 0 };
    LR_TRY(lr_read_field(cx, row, self->field, LR_A(STRING), &text));
    if (text.type != LR_NULL)
        LR_TRY(lr_regex_split(cx, self->delimiter, lr_chars(text), 0, &pieces));
    if (pieces.length == 0)
        return lr_reject_lost_row(cx, "field `%.*s` holds %s, which gives no row",
                                  LR_SHOW(self->field),
                                  text.type == LR_NULL ? "null" : "only delimiters");
    LR_TRY(lr_start_row_without(cx, self->output, self->field, row));
    row->cells[self->slot] = text;
    LR_TRY(lr_finish_row(cx, self->output, row, row));
    return lr_emit_copies(call, row, pieces.length, set_piece, pieces.items);
}

static lr_status lower_record_splitter(lr_lowering *l)
{
    static const lr_directive step = { "split-record", .traits = LR_EXPANDS, .run = split_record };
    splitter self = { 0 };
    lr_text target;
    const lr_text delimiter = lr_property_text(l, "delimiter");
    LR_TRY(lr_input_property(l, "fieldToSplit", LR_A(STRING), &self.field));
    LR_TRY(lr_property_required(l, "outputField", &target));
    LR_TRY(lr_output_schema(l, "schema", &self.output));
    LR_TRY(lr_output_slot(l, "outputField", self.output, target, LR_A(STRING), &self.slot));
    if (delimiter.length == 0)
        return lr_stage_error(l, "delimiter", "it needs `delimiter`");
    if (delimiter.length == 1 && strchr("|.^$", delimiter.data[0]))
        lr_stage_warn(l, "delimiter",
                      "`delimiter` is a regular expression; for the character itself, write `\\%c`",
                      delimiter.data[0]);
    LR_TRY(lr_blame_property(l, "delimiter",
                             lr_regex_compile(l->plan->cx, delimiter, 0, &self.delimiter)));
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(self.output));
}

static lr_status leave_unchanged(lr_call *call, const void *items, uint32_t index, lr_row *copy)
{
    (void)call, (void)items, (void)index, (void)copy;
    return LR_OK;
}

static lr_status clone_record(lr_call *call, lr_row *row)
{
    const int64_t *copies = call->prepared;
    return lr_emit_copies(call, row, (uint32_t)*copies, leave_unchanged, NULL);
}

static lr_status lower_clone_record(lr_lowering *l)
{
    static const lr_directive step = { "clone-record", .traits = LR_EXPANDS, .run = clone_record };
    int64_t copies = 0;
    LR_TRY(lr_property_integer(l, "copies", &copies));
    if (copies < 1 || copies > INT32_MAX)
        return lr_stage_error(l, "copies", "`copies` must be from 1 to %d", INT32_MAX);
    return lr_add_transform(l, &step, &copies, sizeof copies, lr_transform_node(l->input));
}

const lr_plugin lr_copy_plugins[] = {
    { "RecordSplitter", .lower = lower_record_splitter,
      .properties =
          LR_PROPERTIES({ "fieldToSplit" }, { "delimiter" }, { "outputField" }, { "schema" }) },
    { "CloneRecord", .lower = lower_clone_record, .properties = LR_PROPERTIES({ "copies" }) },
    { NULL },
};
