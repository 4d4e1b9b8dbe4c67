/* Encoder and Decoder. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/base64.h"
#include "runtime/text/hex.h"

enum { ENCODE, DECODE };

typedef void coder(lr_text from, lr_buffer *out);

static void copy_bytes(lr_text from, lr_buffer *out)
{
    lr_buffer_text(out, from);
}

/* Hexadecimal has no decoder here, because it is the only one that can fail. */
static const struct {
    const char *name;
    coder *coders[2]; /* by variant */
} kinds[] = {
    { "BASE64", { lr_base64_encode, lr_base64_decode } },
    { "STRING_BASE64", { lr_base64_encode, lr_base64_decode } },
    { "BASE32", { lr_base32_encode, lr_base32_decode } },
    { "STRING_BASE32", { lr_base32_encode, lr_base32_decode } },
    { "HEX", { lr_hex_encode } },
    { "NONE", { copy_bytes, copy_bytes } },
};

typedef struct coded_field {
    uint32_t slot;
    coder *code;
} coded_field;

typedef struct coding {
    const lr_schema *output;
    LR_VECTOR(coded_field) fields;
} coding;

static lr_status code_value(lr_context *cx, coder *code, lr_type type, lr_value *value)
{
    const lr_text from = lr_chars(*value);
    lr_buffer result = lr_scratch(cx);
    if (code)
        code(from, &result);
    else if (!lr_hex_decode(from, &result))
        return lr_reject(cx, "`%.*s` is not pairs of hexadecimal digits", LR_SHOW(from));
    LR_TRY(lr_string_from(&result, value));
    if (type == LR_STRING && !cx->kernels->is_utf8(lr_chars(*value)))
        return lr_reject(cx, "the result is not UTF-8 text, so the field must be bytes");
    value->type = (uint8_t)type;
    return LR_OK;
}

static lr_status code_fields(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const coding *self = call->prepared;
    LR_TRY(lr_start_row(cx, self->output, row, row));
    for (uint32_t i = 0; i < self->fields.count; i++) {
        const coded_field *coded = &self->fields.items[i];
        const lr_field *field = &self->output->fields[coded->slot];
        lr_value *cell = &row->cells[coded->slot];
        LR_TRY(lr_read_field(cx, row, field->name, LR_TEXT_OR_BYTES, cell));
        if (cell->type != LR_NULL)
            LR_TRY(lr_blame_field(
                cx, field->name,
                code_value(cx, coded->code, lr_schema_value_type(field->type), cell)));
    }
    return lr_finish_row(cx, self->output, row, row);
}

static lr_status add_field(lr_lowering *l, const char *property, const lr_entry *entry,
                           coding *self)
{
    const lr_text name = entry->parts[0];
    size_t kind = 0;
    while (!lr_text_is_word(entry->parts[1], kinds[kind].name))
        if (++kind == LR_COUNT(kinds))
            return lr_stage_error(l, property, "`%.*s` is not BASE64, BASE32, HEX or NONE",
                                  LR_SHOW(entry->parts[1]));
    const lr_field *from = lr_record_field(l->input, name);
    const lr_field *to = lr_record_field(self->output, name);
    if (!to || (l->input && !from)) {
        lr_stage_warn(l, property, "`%.*s` is not in %s, so its entry does nothing", LR_SHOW(name),
                      to ? "the input" : "`schema`");
        return LR_OK;
    }
    LR_TRY(lr_require_type(l, property, from, LR_TEXT_OR_BYTES));
    LR_TRY(lr_require_type(l, "schema", to, LR_TEXT_OR_BYTES));
    return LR_PUSH(l->arena, self->fields,
                   (coded_field){ (uint32_t)(to - self->output->fields),
                                  kinds[kind].coders[l->plugin->variant] });
}

static lr_status lower_coding(lr_lowering *l)
{
    static const lr_directive steps[] = { [ENCODE] = { "encode-fields", .run = code_fields },
                                          [DECODE] = { "decode-fields", .run = code_fields } };
    const char *property = l->plugin->variant == ENCODE ? "encode" : "decode";
    coding self = { 0 };
    lr_entry_list entries = { 0 };
    LR_TRY(lr_output_schema(l, "schema", &self.output));
    LR_TRY(lr_required_entries(l, property, "field:KIND", &entries));
    for (uint32_t i = 0; i < entries.count; i++)
        LR_TRY(add_field(l, property, &entries.items[i], &self));
    return lr_add_transform(l, &steps[l->plugin->variant], &self, sizeof self,
                            lr_transform_node(self.output));
}

const lr_plugin lr_encoder_plugins[] = {
    { "Encoder", .variant = ENCODE, .lower = lower_coding,
      .properties = LR_PROPERTIES({ "encode" }, { "schema" }) },
    { "Decoder", .variant = DECODE, .lower = lower_coding,
      .properties = LR_PROPERTIES({ "decode" }, { "schema" }) },
    { NULL },
};
