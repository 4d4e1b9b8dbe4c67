/* XMLParser and XMLToJSON. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/formats/xml/to_json.h"
#include "runtime/formats/xml/xpath.h"

/* ---- XMLParser ---- */

typedef struct parser {
    lr_text field;
    const lr_schema *output;
    LR_VECTOR(lr_xpath) paths; /* one for each of the output's fields */
    bool refuses_several;
    bool refuses_doctype;
    bool emits_errors;
} parser;

static bool has_elements(const xmlNode *node)
{
    const xmlNode *first = node->children;
    return first && (first->type == XML_ELEMENT_NODE ||
                     (first->next && first->next->type == XML_ELEMENT_NODE));
}

static lr_status read_node(lr_context *cx, const lr_field *field, const xmlNode *node,
                           lr_value *out)
{
    lr_buffer text = lr_scratch(cx);
    if (!has_elements(node))
        lr_xml_write_text(node, &text);
    else if (lr_schema_value_type(field->type) == LR_STRING)
        lr_xml_write(node, &text);
    else
        return lr_reject(cx, "field `%.*s` is not a string, and its node has elements in it",
                         LR_SHOW(field->name));
    LR_TRY(lr_buffer_status(&text));
    return lr_field_from_text(cx, field, lr_buffer_view(&text), out);
}

static lr_status read_document(lr_context *cx, const parser *self, const lr_row *input, lr_row *out)
{
    lr_value text;
    xmlDoc *document = NULL;
    LR_TRY(lr_read_field(cx, input, self->field, LR_A(STRING), &text));
    if (text.type == LR_NULL)
        return lr_reject(cx, "field `%.*s` is null, not XML", LR_SHOW(self->field));
    if (self->refuses_doctype && lr_xml_has_doctype(lr_chars(text)))
        return lr_reject(cx, "the XML has a DOCTYPE, which `disallowDocTypeDTD` forbids");
    LR_TRY(lr_xml_parse(cx, lr_chars(text), &document));
    LR_TRY(lr_start_row(cx, self->output, NULL, out));
    for (uint32_t i = 0; i < self->output->count; i++) {
        const lr_field *field = &self->output->fields[i];
        const xmlNode *node = NULL;
        uint32_t count = 0;
        LR_TRY(lr_xpath_select(cx, &self->paths.items[i], document, &node, &count));
        if (count > 1 && self->refuses_several)
            return lr_reject(cx, "field `%.*s` has several nodes, which `failOnArray` forbids",
                             LR_SHOW(field->name));
        if (node)
            LR_TRY(read_node(cx, field, node, &out->cells[i]));
    }
    return LR_OK;
}

static lr_status parse_xml(lr_call *call, lr_row *row)
{
    const parser *self = call->prepared;
    const lr_row input = *row;
    const lr_status status = read_document(call->cx, self, &input, row);
    return self->emits_errors ? lr_transform_error(call, &input, LR_ERROR_BAD_TEXT, status)
                              : status;
}

static lr_status decode_as_form(lr_lowering *l, lr_text *text)
{
    char *decoded = lr_arena_copy(l->arena, *text);
    if (!decoded)
        return LR_NOMEM;
    for (char *plus = decoded; (plus = strchr(plus, '+'));)
        *plus = ' ';
    *text = (lr_text){ decoded, lr_percent_decode((lr_text){ decoded, text->length }, decoded) };
    return LR_OK;
}

static lr_status add_path(lr_lowering *l, const lr_entry_list *paths, lr_text name, parser *self)
{
    const lr_entry *entry = lr_find_entry(paths, name);
    if (!entry)
        return lr_stage_error(l, "xPathMappings", "`xPathMappings` has no path for `%.*s`",
                              LR_SHOW(name));
    lr_xpath path;
    LR_TRY(lr_blame_property(l, "xPathMappings",
                             lr_xpath_compile(l->plan->cx, entry->parts[1], &path)));
    if (!path.selects_nodes)
        lr_stage_warn(l, "xPathMappings", "`%.*s` does not select nodes, so every row is an error",
                      LR_SHOW(entry->parts[1]));
    return LR_PUSH(l->arena, self->paths, path);
}

static lr_status read_mappings(lr_lowering *l, parser *self)
{
    lr_entry_list paths = { 0 };
    lr_entry_list types = { 0 };
    LR_TRY(lr_property_entries(l, "xPathMappings", "field:xpath", &paths));
    LR_TRY(lr_required_entries(l, "fieldTypeMapping", "field:type", &types));
    for (uint32_t i = 0; i < paths.count; i++) {
        LR_TRY(decode_as_form(l, &paths.items[i].parts[0]));
        LR_TRY(decode_as_form(l, &paths.items[i].parts[1]));
    }
    lr_field_list fields = { 0 };
    for (uint32_t i = 0; i < types.count; i++) {
        const lr_text *parts = types.items[i].parts;
        const lr_schema *type = lr_simple_type_named(parts[1]);
        if (!type)
            return lr_stage_error(l, "fieldTypeMapping", "`%.*s` is not a simple type",
                                  LR_SHOW(parts[1]));
        LR_TRY(lr_add_field(l, &fields, parts[0], lr_schema_or_null(l->arena, type)));
        LR_TRY(add_path(l, &paths, parts[0], self));
    }
    return lr_record_of(l, "fieldTypeMapping", &fields, &self->output);
}

static lr_status lower_parser(lr_lowering *l)
{
    static const lr_directive step = { "parse-xml", .run = parse_xml };
    parser self = {
        .refuses_several = lr_property_flag(l, "failOnArray", false),
        .refuses_doctype = lr_property_flag(l, "disallowDocTypeDTD", false),
        .emits_errors = lr_property_is(l, "processOnError", "Write to error dataset"),
    };
    LR_TRY(lr_input_property(l, "input", LR_A(STRING), &self.field));
    LR_TRY(read_mappings(l, &self));
    lr_node node = lr_transform_node(self.output);
    node.emits_errors = self.emits_errors;
    if (!lr_property_is(l, "processOnError", "Exit on error"))
        node.on_error = LR_ON_ERROR_REJECT;
    return lr_add_transform(l, &step, &self, sizeof self, node);
}

/* ---- XMLToJSON ---- */

typedef struct converter {
    lr_text field;
    const lr_schema *output;
    uint32_t slot;
} converter;

static lr_status convert_xml(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const converter *self = call->prepared;
    lr_value value;
    LR_TRY(lr_read_field(cx, row, self->field, LR_A(STRING), &value));
    if (value.type != LR_NULL) {
        lr_json document;
        lr_buffer json = lr_scratch(cx);
        LR_TRY(lr_xml_to_json(cx, lr_chars(value), false, &document));
        lr_json_write(cx, &document, LR_JSON_PLAIN, &json);
        LR_TRY(lr_string_from(&json, &value));
    }
    LR_TRY(lr_start_row_without(cx, self->output, self->field, row));
    row->cells[self->slot] = value;
    return lr_finish_row(cx, self->output, row, row);
}

static lr_status lower_converter(lr_lowering *l)
{
    static const lr_directive step = { "xml-to-json", .run = convert_xml };
    converter self = { 0 };
    lr_text target;
    LR_TRY(lr_input_property(l, "inputField", LR_A(STRING), &self.field));
    LR_TRY(lr_property_required(l, "outputField", &target));
    LR_TRY(lr_output_schema(l, "schema", &self.output));
    LR_TRY(lr_output_slot(l, "outputField", self.output, target, LR_A(STRING), &self.slot));
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(self.output));
}

const lr_plugin lr_xml_plugins[] = {
    { "XMLParser", .lower = lower_parser,
      .properties = LR_PROPERTIES({ "input" }, { "xPathMappings" }, { "fieldTypeMapping" },
                                  { "processOnError" }, { "failOnArray" }, { "disallowDocTypeDTD" },
                                  { "encoding", LR_HARMLESS },
                                  { "enableExternalGeneralEntities", LR_REFUSED, "false" },
                                  { "enableExternalParameterEntities", LR_REFUSED, "false" },
                                  { "loadExternalDTD", LR_REFUSED, "false" }) },
    { "XMLToJSON", .lower = lower_converter,
      .properties = LR_PROPERTIES({ "inputField" }, { "outputField" }, { "schema" }) },
    { NULL },
};
