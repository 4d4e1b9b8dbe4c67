/* Lowering a small transform: reading its properties, and checking them against its schemas. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "compiler/infer/row_type.h"

lr_status lr_set_transform(lr_lowering *l, const lr_directive *step, const void *settings,
                           size_t size, lr_node *node)
{
    const void *kept = lr_arena_copy(l->arena, (lr_text){ settings, size });
    return kept ? lr_plan_built_in(l->plan, step, kept, &node->parts[LR_PART_BUILT_IN]) : LR_NOMEM;
}

lr_status lr_add_transform(lr_lowering *l, const lr_directive *step, const void *settings,
                           size_t size, lr_node node)
{
    LR_TRY(lr_set_transform(l, step, settings, size, &node));
    return lr_add_node(l, node);
}

lr_status lr_output_schema(lr_lowering *l, const char *property, const lr_schema **out)
{
    LR_TRY(lr_property_schema(l, property, out));
    if (!*out)
        *out = l->declared;
    if (*out)
        return LR_OK;
    (void)lr_stage_error(l, NULL, "it needs `%s`", property);
    return LR_INVALID;
}

lr_status lr_one_field_schema(lr_lowering *l, lr_types types, const lr_schema **out)
{
    LR_TRY(lr_output_schema(l, "schema", out));
    if ((*out)->count != 1)
        return lr_stage_error(l, "schema", "`schema` must have exactly one field");
    return lr_require_type(l, "schema", (*out)->fields, types);
}

lr_status lr_blame_property(lr_lowering *l, const char *property, lr_status status)
{
    return status == LR_REJECT ? lr_stage_error(l, property, "%s", l->plan->cx->fault.message)
                               : status;
}

lr_status lr_require_type(lr_lowering *l, const char *property, const lr_field *field,
                          lr_types types)
{
    if (!field || types == LR_ANY ||
        (!lr_schema_is_choice(field->type) && (types >> lr_schema_value_type(field->type) & 1)))
        return LR_OK;
    lr_buffer wanted = { .arena = l->arena };
    lr_write_type_names(types, &wanted);
    LR_TRY(lr_buffer_status(&wanted));
    const lr_schema *type =
        lr_schema_is_choice(field->type) ? field->type : lr_schema_plain(field->type);
    return lr_stage_error(l, property, "the field `%.*s` has the type %s, and must be %.*s",
                          LR_SHOW(field->name), lr_schema_kind_name(type->kind), (int)wanted.length,
                          wanted.data);
}

lr_status lr_check_input(lr_lowering *l, const char *property, lr_text name, lr_types types)
{
    const lr_field *field = NULL;
    LR_TRY(lr_input_field(l, property, name, &field));
    return lr_require_type(l, property, field, types);
}

lr_status lr_input_property(lr_lowering *l, const char *property, lr_types types, lr_text *out)
{
    LR_TRY(lr_property_required(l, property, out));
    return lr_check_input(l, property, *out, types);
}

lr_status lr_output_slot(lr_lowering *l, const char *property, const lr_schema *output,
                         lr_text name, lr_types types, uint32_t *out)
{
    const lr_field *field = lr_record_field(output, name);
    if (!field)
        return lr_stage_error(l, property, "the output schema has no field `%.*s`", LR_SHOW(name));
    *out = (uint32_t)(field - output->fields);
    return lr_require_type(l, property, field, types);
}

const lr_schema *lr_simple_type_named(lr_text name)
{
    static const lr_schema types[] = { { LR_SCHEMA_BOOLEAN }, { LR_SCHEMA_INT },
                                       { LR_SCHEMA_LONG },    { LR_SCHEMA_FLOAT },
                                       { LR_SCHEMA_DOUBLE },  { LR_SCHEMA_BYTES },
                                       { LR_SCHEMA_STRING } };
    for (size_t i = 0; i < LR_COUNT(types); i++)
        if (lr_text_is_word(name, lr_schema_kind_name(types[i].kind)))
            return &types[i];
    return NULL;
}

static bool cut_entry(lr_text item, const char *form, lr_entry *out)
{
    for (lr_text *part = out->parts; form; part++) {
        form = strchr(form + 1, ':');
        *part = form ? lr_cut_item(&item, ':') : lr_text_trim(item);
        if (part->length == 0)
            return false;
    }
    return true;
}

lr_status lr_property_entries(lr_lowering *l, const char *property, const char *form,
                              lr_entry_list *out)
{
    lr_text_list items = { 0 };
    LR_TRY(lr_property_list(l, property, ',', &items));
    for (uint32_t i = 0; i < items.count; i++) {
        lr_entry entry = { 0 };
        if (!cut_entry(items.items[i], form, &entry))
            return lr_stage_error(l, property, "`%.*s` in `%s` does not have the form `%s`",
                                  LR_SHOW(items.items[i]), property, form);
        LR_TRY(LR_PUSH(l->arena, *out, entry));
    }
    return LR_OK;
}

lr_status lr_required_entries(lr_lowering *l, const char *property, const char *form,
                              lr_entry_list *out)
{
    LR_TRY(lr_property_entries(l, property, form, out));
    for (uint32_t i = 0; i < out->count; i++)
        if (lr_find_entry(out, out->items[i].parts[0]) != &out->items[i])
            return lr_stage_error(l, property, "`%s` has `%.*s` twice", property,
                                  LR_SHOW(out->items[i].parts[0]));
    return out->count > 0 ? LR_OK : lr_stage_error(l, property, "it needs `%s`", property);
}

const lr_entry *lr_find_entry(const lr_entry_list *entries, lr_text name)
{
    for (uint32_t i = 0; i < entries->count; i++)
        if (lr_text_equal(entries->items[i].parts[0], name))
            return &entries->items[i];
    return NULL;
}

lr_status lr_replace_field(lr_lowering *l, const char *property, const lr_field *field,
                           lr_text name, const lr_schema *type, const lr_schema **schema)
{
    lr_field_list fields = { 0 };
    for (uint32_t i = 0; i < (*schema)->count; i++) {
        const lr_field *old = &(*schema)->fields[i];
        LR_TRY(old == field ? lr_add_field(l, &fields, name, type)
                            : lr_add_field(l, &fields, old->name, old->type));
    }
    return lr_record_of(l, property, &fields, schema);
}
