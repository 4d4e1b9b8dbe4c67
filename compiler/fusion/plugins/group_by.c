/* GroupByAggregate, and RowDenormalizer, which keeps the last value of each name in a group. */
#include "compiler/aggregates.h"
#include "compiler/fusion/plugin.h"
#include "runtime/json/print.h"

/* ---- GroupByAggregate ---- */

static const lr_schema *array_of(lr_arena *arena, const lr_schema *items)
{
    lr_schema *array = lr_schema_new(arena, LR_SCHEMA_ARRAY);
    if (array)
        array->items = items;
    return array;
}

/* A sum of decimals has more digits than its terms. */
static const lr_schema *widened(lr_arena *arena, const lr_schema *number)
{
    if (number->kind != LR_SCHEMA_DECIMAL || number->precision >= LR_NUMERIC_PRECISION)
        return number;
    lr_schema *wide = lr_schema_new(arena, LR_SCHEMA_DECIMAL);
    if (wide) {
        wide->precision = LR_NUMERIC_PRECISION;
        wide->scale = number->scale;
    }
    return wide;
}

/* `values` is NULL for `Count(*)`. */
static const lr_schema *result_type(lr_arena *arena, const lr_aggregate *aggregate,
                                    const lr_schema *values)
{
    const lr_types gives = lr_aggregate_declarations[aggregate->function].gives;
    if (gives == LR_A(LIST))
        return array_of(arena, values);
    const lr_schema *type = values;
    if (aggregate->function == LR_AGGREGATE_SUM && values && !lr_schema_is_choice(values))
        type = widened(arena, lr_schema_plain(values));
    else if (gives)
        type = lr_schema_new(arena, gives == LR_A(LONG)     ? LR_SCHEMA_LONG
                                    : gives == LR_A(INT)    ? LR_SCHEMA_INT
                                    : gives == LR_A(DOUBLE) ? LR_SCHEMA_DOUBLE
                                    : gives == LR_A(STRING) ? LR_SCHEMA_STRING
                                                            : LR_SCHEMA_BOOLEAN);
    const bool may_be_null =
        lr_may_give_null(aggregate, values && lr_schema_is_nullable(values), false);
    return type && may_be_null && !lr_schema_is_nullable(type) ? lr_schema_or_null(arena, type)
                                                               : type;
}

static lr_status add_aggregate_field(lr_lowering *l, lr_aggregate *aggregate, lr_field_list *fields)
{
    const lr_aggregate_declaration *declared = &lr_aggregate_declarations[aggregate->function];
    const lr_field *field = NULL;
    if (aggregate->column.length > 0)
        LR_TRY(lr_input_field(l, "aggregates", aggregate->column, &field));
    const lr_schema *plain = field ? lr_schema_plain(field->type) : NULL;
    if (plain && !(declared->takes >> lr_schema_value_type(plain) & 1))
        return lr_stage_error(l, "aggregates", "`%s` cannot take the field `%.*s`, which is %s",
                              declared->name, LR_SHOW(field->name),
                              lr_schema_kind_name(plain->kind));
    aggregate->gives_int =
        aggregate->function == LR_AGGREGATE_SUM && plain && plain->kind == LR_SCHEMA_INT;
    return lr_add_field(l, fields, aggregate->name,
                        result_type(l->arena, aggregate, field ? field->type : NULL));
}

static lr_status check_conditions(lr_lowering *l, const lr_program *conditions)
{
    const lr_field *field = NULL;
    for (uint32_t i = 0; conditions && i < conditions->code.name_count; i++)
        LR_TRY(lr_input_field(l, "aggregates", conditions->code.names[i], &field));
    return LR_OK;
}

static lr_status describe_groups(lr_lowering *l, lr_grouping *grouping, const lr_schema **out)
{
    lr_group_settings *settings = &grouping->settings;
    lr_field_list fields = { 0 };
    for (uint32_t i = 0; i < settings->keys.count; i++) {
        const lr_field *key = NULL;
        LR_TRY(lr_input_field(l, "groupByFields", settings->keys.items[i], &key));
        LR_TRY(lr_add_field(l, &fields, key->name, key->type));
    }
    for (uint32_t i = 0; i < settings->aggregates.count; i++)
        LR_TRY(add_aggregate_field(l, &settings->aggregates.items[i], &fields));
    LR_TRY(check_conditions(l, grouping->conditions));
    return lr_record_of(l, "aggregates", &fields, out);
}

static lr_status add_grouping(lr_lowering *l, const lr_grouping *grouping, const lr_schema *schema,
                              lr_error_policy on_bad_row)
{
    if (grouping->conditions)
        LR_TRY(lr_add_node(l, (lr_node){ LR_NODE_STEPS, .on_error = on_bad_row,
                                         .parts[LR_PART_BUILT_IN] = grouping->conditions }));
    lr_node node = { LR_NODE_OPERATOR, .schema = schema, .on_error = LR_ON_ERROR_STOP };
    lr_make_group_node(&node, &grouping->settings);
    return lr_add_node(l, node);
}

static lr_status lower_group_by(lr_lowering *l)
{
    lr_context *cx = l->plan->cx;
    lr_grouping *grouping = LR_NEW(l->arena, lr_grouping);
    lr_text_list keys;
    lr_text aggregates;
    LR_TRY(grouping ? lr_property_list(l, "groupByFields", ',', &keys) : LR_NOMEM);
    if (keys.count == 0)
        return lr_stage_error(l, "groupByFields", "it has no `groupByFields`");
    grouping->settings.keys = (lr_column_list){ keys.items, keys.count };
    LR_TRY(lr_property_required(l, "aggregates", &aggregates));
    const lr_status status = lr_read_aggregates(cx, l->options, aggregates, grouping);
    LR_TRY(status == LR_REJECT ? lr_stage_error(l, "aggregates", "%s", cx->fault.message) : status);
    if (grouping->has_unused_condition)
        lr_stage_warn(l, "aggregates",
                      "a condition is ignored, because its function's name does not end in `If`");
    const lr_schema *schema = NULL;
    if (l->input)
        LR_TRY(describe_groups(l, grouping, &schema));
    return add_grouping(l, grouping, schema, LR_ON_ERROR_STOP);
}

/* ---- RowDenormalizer ---- */

enum { KEY_FIELD, NAME_FIELD, VALUE_FIELD, FIELD_COUNT };

typedef struct denormalizer {
    lr_grouping grouping;
    lr_column_list fields; /* in the order of that enum */
    lr_text_list names;    /* that fill each aggregate, besides the aggregate's own */
} denormalizer;

/* Adds each aggregate's condition, which is that the row has its name. */
static lr_status mark_name(lr_call *call, lr_row *row)
{
    const denormalizer *self = call->prepared;
    const lr_group_settings *settings = &self->grouping.settings;
    LR_TRY(lr_column_list_select(call->cx, &self->fields, row, row));
    if (row->cells[KEY_FIELD].type == LR_NULL)
        return lr_reject(call->cx, "the key field `%.*s` is null",
                         LR_SHOW(self->fields.items[KEY_FIELD]));
    lr_text name = LR_TEXT("");
    if (row->cells[NAME_FIELD].type != LR_NULL)
        LR_TRY(lr_value_text(call->cx, row->cells[NAME_FIELD], &name));
    for (uint32_t i = 0; i < settings->aggregates.count; i++) {
        const lr_aggregate *each = &settings->aggregates.items[i];
        if (lr_text_equal(name, self->names.items[i]) || lr_text_equal(name, each->name))
            LR_TRY(lr_row_add_named(call->cx, row, each->condition, lr_boolean(true)));
    }
    return LR_OK;
}

static lr_status read_string_field(lr_lowering *l, const char *property, lr_column_list *fields)
{
    lr_text name;
    const lr_field *field = NULL;
    LR_TRY(lr_property_required(l, property, &name));
    LR_TRY(lr_input_field(l, property, name, &field));
    if (field && lr_schema_plain(field->type)->kind != LR_SCHEMA_STRING)
        return lr_stage_error(l, property, "the field `%.*s` is not a string", LR_SHOW(name));
    return LR_PUSH(l->arena, *fields, name);
}

static lr_text alias_of(const lr_lowering *l, lr_text name)
{
    for (lr_text rest = lr_property_text(l, "fieldAliases"); rest.length > 0;) {
        lr_text alias = lr_cut_item(&rest, ',');
        if (lr_text_equal(lr_cut_item(&alias, ':'), name) && alias.length > 0)
            return lr_text_trim(alias);
    }
    return name;
}

static lr_status lower_denormalizer(lr_lowering *l)
{
    static const lr_directive marker = { "mark-name", .run = mark_name };
    static const char *const properties[FIELD_COUNT] = { "keyField", "nameField", "valueField" };
    denormalizer *self = LR_NEW(l->arena, denormalizer);
    const lr_schema *string = lr_schema_new(l->arena, LR_SCHEMA_STRING);
    LR_TRY(self && string ? lr_property_list(l, "outputFields", ',', &self->names) : LR_NOMEM);
    if (self->names.count == 0)
        return lr_stage_error(l, "outputFields", "it has no `outputFields`");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        LR_TRY(read_string_field(l, properties[i], &self->fields));

    lr_group_settings *settings = &self->grouping.settings;
    settings->keys = (lr_column_list){ &self->fields.items[KEY_FIELD], 1 };
    lr_field_list fields = { 0 };
    LR_TRY(lr_add_field(l, &fields, self->fields.items[KEY_FIELD], string));
    for (uint32_t i = 0; i < self->names.count; i++) {
        lr_aggregate last = { alias_of(l, self->names.items[i]), LR_AGGREGATE_LAST,
                              self->fields.items[VALUE_FIELD] };
        LR_TRY(lr_name_condition(l->arena, i, &last));
        LR_TRY(LR_PUSH(l->arena, settings->aggregates, last));
        LR_TRY(lr_add_field(l, &fields, last.name, lr_schema_or_null(l->arena, string)));
    }
    const lr_schema *schema = NULL;
    LR_TRY(lr_record_of(l, "outputFields", &fields, &schema));
    LR_TRY(lr_group_settings_complete(settings, l->arena));
    LR_TRY(lr_plan_built_in(l->plan, &marker, self, &self->grouping.conditions));
    return add_grouping(l, &self->grouping, schema, LR_ON_ERROR_REJECT);
}

const lr_plugin lr_group_by_plugins[] = {
    { "GroupByAggregate", .lower = lower_group_by,
      .properties =
          LR_PROPERTIES({ "groupByFields" }, { "aggregates" }, { "numPartitions", LR_HARMLESS }) },
    { "RowDenormalizer", .lower = lower_denormalizer,
      .properties =
          LR_PROPERTIES({ "keyField" }, { "nameField" }, { "valueField" }, { "outputFields" },
                        { "fieldAliases" }, { "numPartitions", LR_HARMLESS }) },
    { NULL },
};
