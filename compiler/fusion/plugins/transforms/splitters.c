/* NullFieldSplitter and UnionSplitter. Each port is a node that drops the rows of the others. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/view.h"

typedef struct port {
    lr_text field;
    bool takes_null;         /* of NullFieldSplitter */
    const lr_schema *choice; /* of UnionSplitter, with the branch that the port takes */
    const lr_field *branch;
} port;

/* A row without the field counts as having null in it. */
static lr_status read_value(lr_call *call, const lr_row *row, lr_value *out)
{
    const int32_t slot = lr_field_slot(row, ((const port *)call->prepared)->field);
    *out = slot == LR_MISSING ? lr_null() : row->cells[slot];
    return lr_view_plain(call->cx, out);
}

static lr_status choose_by_null(lr_call *call, lr_row *row)
{
    const port *self = call->prepared;
    lr_value value;
    LR_TRY(read_value(call, row, &value));
    return (value.type == LR_NULL) == self->takes_null ? LR_OK : LR_DROP;
}

/* Without a branch of its own, the step passes every value that has one. */
static lr_status choose_by_branch(lr_call *call, lr_row *row)
{
    const port *self = call->prepared;
    lr_value value;
    LR_TRY(read_value(call, row, &value));
    const lr_field *branch = lr_union_branch(self->choice, value);
    if (branch)
        return !self->branch || branch == self->branch ? LR_OK : LR_DROP;
    return lr_transform_error(call, row, LR_ERROR_BAD_FIELD,
                              lr_reject(call->cx,
                                        "field `%.*s` holds %s, which is not in its union",
                                        LR_SHOW(self->field), lr_value_describe(call->cx, value)));
}

/* The port's schema gives the field that type, unless it is NULL or `modifySchema` is false. */
static lr_status make_port(lr_lowering *l, const lr_directive *step, port self,
                           const lr_schema *type, lr_node *out)
{
    *out = lr_transform_node(l->input);
    if (type && lr_property_flag(l, "modifySchema", true))
        LR_TRY(lr_replace_field(l, NULL, lr_record_field(l->input, self.field), self.field, type,
                                &out->schema));
    return lr_set_transform(l, step, &self, sizeof self, out);
}

static lr_status lower_null_splitter(lr_lowering *l)
{
    static const lr_directive step = { "choose-by-null", .run = choose_by_null };
    lr_text name;
    LR_TRY(lr_input_property(l, "field", LR_ANY, &name));
    const lr_field *field = lr_record_field(l->input, name);
    const bool can_narrow = field && !lr_schema_is_choice(field->type);
    lr_node node;
    LR_TRY(make_port(l, &step, (port){ name, true }, NULL, &node));
    LR_TRY(lr_add_port(l, LR_TEXT("null"), node));
    LR_TRY(make_port(l, &step, (port){ name, false },
                     can_narrow ? lr_schema_plain(field->type) : NULL, &node));
    return lr_add_port(l, LR_TEXT("nonnull"), node);
}

static lr_status check_union(lr_lowering *l, const lr_field *field)
{
    if (field->type->kind != LR_SCHEMA_UNION)
        return lr_stage_error(l, "unionField", "the field `%.*s` is not a union",
                              LR_SHOW(field->name));
    for (uint32_t i = 0; i < field->type->count; i++) {
        const lr_schema_kind kind = field->type->fields[i].type->kind;
        if (kind == LR_SCHEMA_ENUM || kind == LR_SCHEMA_MAP || kind == LR_SCHEMA_ARRAY)
            return lr_stage_error(l, "unionField",
                                  "the union `%.*s` has a branch of the type %s, which has no port",
                                  LR_SHOW(field->name), lr_schema_kind_name(kind));
    }
    return LR_OK;
}

static lr_text port_name(const lr_schema *branch)
{
    const bool is_named = branch->kind == LR_SCHEMA_RECORD && branch->name;
    return lr_text_of(is_named ? branch->name : lr_type_name(lr_schema_stored_type(branch)));
}

/* The ports follow a node that takes out the values of no branch, so that each is one error. */
static lr_status lower_union_splitter(lr_lowering *l)
{
    static const lr_directive step = { "choose-by-branch", .run = choose_by_branch };
    port self = { 0 };
    LR_TRY(lr_require_input_schema(l));
    LR_TRY(lr_input_property(l, "unionField", LR_ANY, &self.field));
    const lr_field *field = lr_record_field(l->input, self.field);
    LR_TRY(check_union(l, field));
    self.choice = field->type;
    lr_node node;
    LR_TRY(make_port(l, &step, self, NULL, &node));
    node.emits_errors = true;
    LR_TRY(lr_add_node(l, node));
    const lr_edge checked = { lr_last_node(l) };
    for (uint32_t i = 0; i < self.choice->count; i++) {
        self.branch = &self.choice->fields[i];
        LR_TRY(make_port(l, &step, self, self.branch->type, &node));
        LR_TRY(LR_PUSH(l->arena, node.inputs, checked));
        LR_TRY(lr_add_port(l, port_name(self.branch->type), node));
    }
    return LR_OK;
}

const lr_plugin lr_splitter_plugins[] = {
    { "NullFieldSplitter", .has_ports = true, .lower = lower_null_splitter,
      .properties = LR_PROPERTIES({ "field" }, { "modifySchema" }) },
    { "UnionSplitter", .has_ports = true, .lower = lower_union_splitter,
      .properties = LR_PROPERTIES({ "unionField" }, { "modifySchema" }) },
    { NULL },
};
