/* ValueMapper. Its tables live inside CDAP, so `--resource` gives each as a CSV file. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/formats/csv/lookup_table.h"
#include "runtime/vm/resource.h"

enum { SOURCE, TABLE, TARGET };

typedef struct mapping {
    lr_text source;
    lr_text target;
    const lr_lookup_table *table; /* NULL only while the pipeline is merely checked */
    lr_value fallback;            /* null if there is no default */
} mapping;

typedef LR_VECTOR(mapping) mapping_list;

static lr_value look_up(const mapping *by, lr_value key)
{
    if (key.type == LR_NULL || key.length == 0)
        return by->fallback.type == LR_NULL ? key : by->fallback;
    const lr_value *entry = lr_lookup_find(by->table, lr_chars(key));
    return entry && entry[1].length > 0 ? entry[1] : by->fallback;
}

static lr_status map_values(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const mapping_list *mappings = call->prepared;
    lr_row output = lr_row_empty(cx);
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        lr_text name = lr_row_name(row, slot);
        lr_value value = row->cells[slot];
        for (uint32_t i = 0; i < mappings->count; i++) {
            const mapping *by = &mappings->items[i];
            if (!lr_text_equal(by->source, lr_row_name(row, slot)))
                continue;
            LR_TRY(lr_read_field(cx, row, by->source, LR_A(STRING), &value));
            name = by->target;
            value = look_up(by, value);
        }
        LR_TRY(lr_row_add_named(cx, &output, name, value));
    }
    *row = output;
    return LR_OK;
}

static lr_status read_table(lr_setup *setup, lr_text bytes)
{
    lr_lookup_table *table = LR_NEW(&setup->cx->arena, lr_lookup_table);
    setup->prepared = table;
    LR_TRY(table ? lr_lookup_read_table(setup->cx, bytes, table) : LR_NOMEM);
    return table->width == 2 ? LR_OK
                             : lr_reject(setup->cx, "it must have two columns: keys and values");
}

static lr_status load_table(lr_lowering *l, lr_text name, const lr_lookup_table **out)
{
    lr_setup setup = { l->plan->cx, l->options->environment, &(lr_arg){ .text = name } };
    LR_TRY(lr_blame_property(l, "mapping", lr_resource_load(&setup, 0, read_table)));
    *out = setup.prepared;
    return LR_OK;
}

/* Gives the field its new name and type in `*schema`, unless that is NULL. */
static lr_status retype(lr_lowering *l, const mapping *by, const lr_schema **schema)
{
    if (!*schema)
        return LR_OK;
    const lr_schema *type = lr_schema_new(l->arena, LR_SCHEMA_STRING);
    const lr_field *field =
        (*schema)->fields + (lr_record_field(l->input, by->source) - l->input->fields);
    return lr_replace_field(l, "mapping", field, by->target,
                            by->fallback.type == LR_NULL ? lr_schema_or_null(l->arena, type) : type,
                            schema);
}

static lr_status lower_value_mapper(lr_lowering *l)
{
    static const lr_directive step = { "map-values", .run = map_values };
    lr_entry_list entries = { 0 };
    lr_entry_list defaults = { 0 };
    LR_TRY(lr_required_entries(l, "mapping", "source:table:target", &entries));
    LR_TRY(lr_property_entries(l, "defaults", "source:value", &defaults));
    mapping_list mappings = { 0 };
    lr_node node = lr_transform_node(l->input);
    for (uint32_t i = 0; i < entries.count; i++) {
        const lr_text *parts = entries.items[i].parts;
        const lr_entry *fallback = lr_find_entry(&defaults, parts[SOURCE]);
        mapping by = { parts[SOURCE], parts[TARGET],
                       .fallback = fallback ? lr_string(fallback->parts[1]) : lr_null() };
        LR_TRY(lr_check_input(l, "mapping", by.source, LR_A(STRING)));
        LR_TRY(load_table(l, parts[TABLE], &by.table));
        LR_TRY(retype(l, &by, &node.schema));
        LR_TRY(LR_PUSH(l->arena, mappings, by));
    }
    return lr_add_transform(l, &step, &mappings, sizeof mappings, node);
}

const lr_plugin lr_value_mapper_plugins[] = {
    { "ValueMapper", .lower = lower_value_mapper,
      .properties = LR_PROPERTIES({ "mapping" }, { "defaults" }) },
    { NULL },
};
