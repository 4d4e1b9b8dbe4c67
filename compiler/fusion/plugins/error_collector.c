/* An ErrorCollector stage gives the rows that its inputs reject, with the reasons as columns. */
#include "compiler/fusion/plugin.h"

static lr_status extend_schema(lr_lowering *l, lr_error_columns columns, const lr_schema **out)
{
    const struct {
        lr_text name;
        lr_schema_kind kind;
    } added[] = { { columns.message, LR_SCHEMA_STRING },
                  { columns.code, LR_SCHEMA_INT },
                  { columns.node, LR_SCHEMA_STRING } };
    lr_field_list fields = { 0 };
    for (uint32_t i = 0; i < l->input->count; i++)
        LR_TRY(LR_PUSH(l->arena, fields, l->input->fields[i]));
    for (size_t i = 0; i < LR_COUNT(added); i++) {
        /* Rows with two columns of one name have no schema. */
        if (lr_record_field(l->input, added[i].name))
            return LR_OK;
        if (added[i].name.length > 0)
            LR_TRY(lr_add_field(l, &fields, added[i].name, lr_schema_new(l->arena, added[i].kind)));
    }
    return lr_record_of(l, NULL, &fields, out);
}

static lr_status lower_collector(lr_lowering *l)
{
    lr_node node = { LR_NODE_STEPS, .error_columns = { lr_property_text(l, "messageField"),
                                                       lr_property_text(l, "codeField"),
                                                       lr_property_text(l, "stageField") } };
    if (l->input)
        LR_TRY(extend_schema(l, node.error_columns, &node.schema));
    return lr_add_node(l, node);
}

const lr_plugin lr_error_collector_plugins[] = {
    { "ErrorCollector", .takes_errors = true, .lower = lower_collector,
      .properties = LR_PROPERTIES({ "messageField" }, { "codeField" }, { "stageField" }) },
    { NULL },
};
