/* JSONParser and JSONFormatter. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/data/schema/stored_json.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/nodes.h"
#include "runtime/json/path/path.h"

typedef struct mapping {
    uint32_t slot;
    lr_text text;
    const lr_path *path;
} mapping;

typedef struct parser {
    lr_text field;
    const lr_schema *output;
    bool has_mapping;
    LR_VECTOR(mapping) mappings; /* those whose fields are in the output */
} parser;

/* A string field takes any JSON as its text. */
static lr_status convert_found(lr_context *cx, const lr_schema *declared, lr_value *value)
{
    const lr_schema *type = lr_schema_is_choice(declared) ? declared : lr_schema_plain(declared);
    const lr_json *found = value->json;
    if (found->kind == LR_JSON_NULL)
        return lr_view_plain(cx, value);
    if (type->kind != LR_SCHEMA_STRING || found->kind == LR_JSON_STRING)
        return lr_stored_json_read_value(cx, type, value);
    lr_buffer text = lr_scratch(cx);
    lr_json_write(cx, found, LR_JSON_PLAIN, &text);
    return lr_string_from(&text, value);
}

static lr_status follow_path(lr_context *cx, const mapping *by, const lr_field *field,
                             const lr_json *root, lr_value *out)
{
    const lr_json *found = NULL;
    LR_TRY(lr_path_select(cx, by->path, root, &found));
    if (!found && !lr_schema_is_nullable(field->type))
        return lr_reject_lost_row(cx, "field `%.*s` is not nullable, and `%.*s` finds nothing",
                                  LR_SHOW(field->name), LR_SHOW(by->text));
    *out = lr_json_value(found ? found : &lr_json_null);
    return lr_blame_field(cx, field->name, convert_found(cx, field->type, out));
}

static lr_status parse_json(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const parser *self = call->prepared;
    lr_value text;
    LR_TRY(lr_read_field(cx, row, self->field, LR_A(STRING), &text));
    if (text.type == LR_NULL)
        return lr_reject(cx, "field `%.*s` is null, not JSON", LR_SHOW(self->field));
    if (!self->has_mapping)
        return lr_stored_json_read(cx, self->output, lr_chars(text), row);
    const lr_json *root = NULL;
    LR_TRY(lr_json_document_of(cx, text, &root));
    if (root->kind != LR_JSON_OBJECT && root->kind != LR_JSON_ARRAY)
        return lr_reject(cx, "`%.*s` is not a JSON object or array", LR_SHOW(lr_chars(text)));
    LR_TRY(lr_start_row(cx, self->output, row, row));
    for (uint32_t i = 0; i < self->mappings.count; i++) {
        const mapping *by = &self->mappings.items[i];
        LR_TRY(follow_path(cx, by, &self->output->fields[by->slot], root, &row->cells[by->slot]));
    }
    return lr_finish_row(cx, self->output, row, row);
}

static lr_status add_mapping(lr_lowering *l, lr_text name, lr_text path, parser *self)
{
    const lr_field *field = lr_record_field(self->output, name);
    if (!field) {
        lr_stage_warn(l, "mapping", "`%.*s` is not in `schema`, so its path is not used",
                      LR_SHOW(name));
        return LR_OK;
    }
    mapping by = { (uint32_t)(field - self->output->fields), path };
    LR_TRY(lr_blame_property(l, "mapping", lr_path_compile(l->plan->cx, path, &by.path)));
    return LR_PUSH(l->arena, self->mappings, by);
}

static lr_status lower_parser(lr_lowering *l)
{
    static const lr_directive step = { "parse-json", .run = parse_json };
    parser self = { 0 };
    lr_entry_list entries = { 0 };
    LR_TRY(lr_input_property(l, "field", LR_A(STRING), &self.field));
    LR_TRY(lr_output_schema(l, "schema", &self.output));
    LR_TRY(lr_property_entries(l, "mapping", "field:path", &entries));
    self.has_mapping = entries.count > 0;
    for (uint32_t i = 0; i < entries.count; i++)
        LR_TRY(add_mapping(l, entries.items[i].parts[0], entries.items[i].parts[1], &self));
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(self.output));
}

typedef struct formatter {
    const lr_schema *input; /* may be NULL */
    const lr_schema *output;
} formatter;

static lr_status format_json(lr_call *call, lr_row *row)
{
    const formatter *self = call->prepared;
    lr_buffer json = lr_scratch(call->cx);
    LR_TRY(lr_stored_json_write(call->cx, self->input, row, false, &json));
    LR_TRY(lr_start_row(call->cx, self->output, NULL, row));
    LR_TRY(lr_string_from(&json, &row->cells[0]));
    row->cells[0].type = (uint8_t)lr_schema_value_type(self->output->fields[0].type);
    return LR_OK;
}

static lr_status lower_formatter(lr_lowering *l)
{
    static const lr_directive step = { "format-json", .run = format_json };
    formatter self = { l->input };
    LR_TRY(lr_one_field_schema(l, LR_TEXT_OR_BYTES, &self.output));
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(self.output));
}

const lr_plugin lr_json_plugins[] = {
    { "JSONParser", .lower = lower_parser,
      .properties = LR_PROPERTIES({ "field" }, { "mapping" }, { "schema" }) },
    { "JSONFormatter", .lower = lower_formatter, .properties = LR_PROPERTIES({ "schema" }) },
    { NULL },
};
