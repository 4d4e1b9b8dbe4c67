/* What sources and sinks share, and those of no service: Trash and the resolved ends. */
#include "compiler/fusion/plugins/ends.h"

#include "compiler/fusion/plugins/source_step.h"
#include "runtime/connectors/address.h"
#include "runtime/data/schema/fit.h"

lr_text lr_choose_format(lr_lowering *l, const char *choices)
{
    const lr_text given = lr_property_word(l, "format");
    for (lr_text rest = lr_text_of(choices); rest.length > 0;) {
        const lr_text choice = lr_cut_item(&rest, '|');
        if (given.length == 0 || lr_text_equal_ignoring_case(given, choice))
            return choice;
    }
    (void)lr_stage_unsupported(l, "format", "lariat does not run the format `%.*s` here",
                               LR_SHOW(given));
    return LR_TEXT("");
}

/* ---- Sinks ---- */

static const lr_node *node_before(const lr_lowering *l)
{
    return l->inputs.count == 1 ? &l->plan->nodes.items[l->inputs.items->edge.from] : NULL;
}

const lr_schema *lr_schema_of_rows(const lr_lowering *l)
{
    const lr_node *before = node_before(l);
    return before && before->kind != LR_NODE_SOURCE ? before->schema : NULL;
}

/* The schema that a recipe's rows were given still names the columns of an empty output. */
lr_status lr_add_plain_sink(lr_lowering *l, lr_node_address address)
{
    lr_node node = { LR_NODE_SINK, .address = address };
    const lr_node *before = node_before(l);
    if (before && (l->inputs.items->is_fitted || before->parts[LR_PART_RECIPE])) {
        node.schema = l->inputs.items->schema;
        node.is_fitted = l->inputs.items->is_fitted;
    }
    return lr_add_node(l, node);
}

static lr_status fit_to_branches(lr_call *call, lr_row *row)
{
    return lr_schema_fit(call->cx, call->prepared, LR_FIT_INPUT, row, row);
}

/* A sink's own fitting is Wrangler's, which forces every value into a union's first branch. */
static lr_status keep_branches(lr_lowering *l, lr_node *sink)
{
    static const lr_directive step = { "fit-unions", .run = fit_to_branches };
    for (uint32_t i = 0; i < sink->schema->count; i++)
        sink->is_fitted |= lr_schema_is_choice(sink->schema->fields[i].type);
    if (!sink->is_fitted)
        return LR_OK;
    lr_node node = { LR_NODE_STEPS, .schema = sink->schema };
    LR_TRY(lr_plan_built_in(l->plan, &step, sink->schema, &node.parts[LR_PART_BUILT_IN]));
    return lr_add_node(l, node);
}

lr_status lr_add_sink_with_schema(lr_lowering *l, lr_node_address address, const lr_schema *schema)
{
    lr_node node = { LR_NODE_SINK, .schema = schema, .address = address };
    if (!node.schema && l->inputs.count == 1 && !l->inputs.items->is_fitted)
        node.schema = lr_schema_of_rows(l);
    if (!node.schema)
        return lr_add_plain_sink(l, address);
    LR_TRY(keep_branches(l, &node));
    return lr_add_node(l, node);
}

lr_status lr_add_typed_sink(lr_lowering *l, lr_node_address address)
{
    const lr_schema *schema = NULL;
    LR_TRY(lr_go_on(lr_property_schema(l, "schema", &schema)));
    return lr_add_sink_with_schema(l, address, schema);
}

static lr_status lower_trash(lr_lowering *l)
{
    return lr_add_plain_sink(l, (lr_node_address){ LR_TRASH_ADDRESS });
}

/* ---- Resolved ends: see LR_RESOLVED_END ---- */

static lr_status read_address(lr_lowering *l, lr_node_address *out)
{
    const char *const unnamed = "://" LR_UNNAMED_PROJECT "/";
    const lr_text obstacle = lr_property_text(l, "obstacle");
    const lr_text address = lr_property_text(l, "address");
    *out = (lr_node_address){ address.length > 0 ? address.data : NULL };
    if (obstacle.length > 0)
        (void)lr_stage_error(l, NULL, "%s", obstacle.data);
    const char *place = strstr(address.data, unnamed);
    if (!place || obstacle.length > 0 || lr_text_starts_with(address, LR_TEXT("gs:")))
        return LR_OK;
    const char *project = NULL;
    LR_TRY(lr_choose_project(l, &project));
    out->text = lr_arena_printf(l->arena, "%.*s://%s/%s", (int)(place - address.data), address.data,
                                project, place + strlen(unnamed));
    return out->text ? LR_OK : LR_NOMEM;
}

static lr_status lower_resolved_source(lr_lowering *l)
{
    lr_node_address address;
    LR_TRY(read_address(l, &address));
    return lr_add_source(l, lr_property_text(l, "format"), address);
}

static lr_status lower_resolved_sink(lr_lowering *l)
{
    const lr_text format = lr_property_text(l, "format");
    lr_node_address address;
    LR_TRY(read_address(l, &address));
    if (address.text && format.length > 0)
        LR_TRY(lr_name_output_file(l, format, &address));
    return lr_add_typed_sink(l, address);
}

static const lr_known_property resolved_properties[] = {
    { "address", LR_LITERAL },
    { "obstacle", LR_LITERAL },
    { "schema", LR_LITERAL },
    { "format", LR_LITERAL },
    { "delimiter", LR_LITERAL },
    { "skipHeader", LR_LITERAL },
    { "fileEncoding", LR_LITERAL },
    { "enableQuotedValues", LR_LITERAL },
    { "pathField", LR_LITERAL },
    { "filenameOnly", LR_LITERAL },
    { "writeHeader", LR_LITERAL },
    { "suffix", LR_LITERAL },
    { NULL },
};

const lr_plugin lr_end_plugins[] = {
    { "Trash", LR_ROLE_SINK, .lower = lower_trash },
    { LR_RESOLVED_END, LR_ROLE_SOURCE, .properties = resolved_properties,
      .lower = lower_resolved_source },
    { LR_RESOLVED_END, LR_ROLE_SINK, .properties = resolved_properties,
      .lower = lower_resolved_sink },
    { NULL },
};
