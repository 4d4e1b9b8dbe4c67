/* Normalize, which turns some of a row's fields into rows of a name and a value. */
#include "compiler/fusion/plugins/transforms/transform.h"

enum { SOURCE, TARGET, VALUE_TARGET };

typedef struct moved_field {
    lr_text name;
    const lr_schema *type; /* in the input; may be NULL */
    uint32_t slot;         /* of the output, which takes its value */
} moved_field;

typedef LR_VECTOR(moved_field) moved_list;

typedef struct normalizer {
    const lr_schema *output;
    moved_list mapped;
    moved_list normalized;
    uint32_t name_slot;
} normalizer;

/* A row without the field counts as having null in it. */
static lr_status move_text(lr_context *cx, const moved_field *field, const lr_row *from, lr_row *to)
{
    const int32_t slot = lr_field_slot(from, field->name);
    to->cells[field->slot] = slot == LR_MISSING ? lr_null() : from->cells[slot];
    return lr_field_to_text(cx, field->type, &to->cells[field->slot]);
}

static lr_status normalize(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const normalizer *self = call->prepared;
    lr_row model;
    LR_TRY(lr_start_row(cx, self->output, NULL, &model));
    for (uint32_t i = 0; i < self->mapped.count; i++)
        LR_TRY(move_text(cx, &self->mapped.items[i], row, &model));
    bool has_rows = false;
    for (uint32_t i = 0; i < self->normalized.count; i++) {
        const moved_field *field = &self->normalized.items[i];
        LR_TRY(move_text(cx, field, row, &model));
        if (model.cells[field->slot].type == LR_NULL)
            continue;
        lr_row finished;
        model.cells[self->name_slot] = lr_string(field->name);
        LR_TRY(lr_finish_row(cx, self->output, &model, &finished));
        LR_TRY(lr_emit(call, &finished));
        has_rows = true;
    }
    return has_rows
               ? LR_DROP
               : lr_reject_lost_row(cx, "every field to normalize is null, which gives no row");
}

static lr_status add_moved(lr_lowering *l, const char *property, const lr_schema *output,
                           lr_text source, lr_text target, moved_list *list)
{
    const lr_field *from = NULL;
    LR_TRY(lr_input_field(l, property, source, &from));
    moved_field field = { source, from ? from->type : NULL };
    LR_TRY(lr_output_slot(l, property, output, target, LR_A(STRING), &field.slot));
    return LR_PUSH(l->arena, *list, field);
}

/* A mapped null stays null, so its field must be nullable whatever `outputSchema` says. */
static lr_status add_mapped(lr_lowering *l, const lr_text *parts, normalizer *self)
{
    LR_TRY(add_moved(l, "fieldMapping", self->output, parts[SOURCE], parts[TARGET], &self->mapped));
    const moved_field *added = &self->mapped.items[self->mapped.count - 1];
    const lr_field *target = &self->output->fields[added->slot];
    if (lr_schema_is_nullable(target->type) || (added->type && !lr_schema_is_nullable(added->type)))
        return LR_OK;
    return lr_replace_field(l, "outputSchema", target, target->name,
                            lr_schema_or_null(l->arena, target->type), &self->output);
}

static lr_status lower_normalize(lr_lowering *l)
{
    static const lr_directive step = { "normalize", .traits = LR_EXPANDS, .run = normalize };
    const char *property = "fieldNormalizing";
    normalizer self = { 0 };
    lr_entry_list mapped = { 0 };
    lr_entry_list normalized = { 0 };
    LR_TRY(lr_output_schema(l, "outputSchema", &self.output));
    LR_TRY(lr_property_entries(l, "fieldMapping", "input:output", &mapped));
    LR_TRY(lr_required_entries(l, property, "input:nameField:valueField", &normalized));
    for (uint32_t i = 0; i < mapped.count; i++)
        LR_TRY(add_mapped(l, mapped.items[i].parts, &self));
    for (uint32_t i = 0; i < normalized.count; i++) {
        const lr_text *first = normalized.items[0].parts;
        const lr_text *parts = normalized.items[i].parts;
        if (!lr_text_equal(parts[TARGET], first[TARGET]) ||
            !lr_text_equal(parts[VALUE_TARGET], first[VALUE_TARGET]))
            return lr_stage_error(l, property, "every entry must name the same two output fields");
        if (lr_find_entry(&mapped, parts[SOURCE]))
            return lr_stage_error(l, property, "`%.*s` is both mapped and normalized",
                                  LR_SHOW(parts[SOURCE]));
        LR_TRY(
            lr_output_slot(l, property, self.output, parts[TARGET], LR_A(STRING), &self.name_slot));
        LR_TRY(add_moved(l, property, self.output, parts[SOURCE], parts[VALUE_TARGET],
                         &self.normalized));
    }
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(self.output));
}

const lr_plugin lr_normalize_plugins[] = {
    { "Normalize", .lower = lower_normalize,
      .properties = LR_PROPERTIES({ "fieldMapping" }, { "fieldNormalizing" }, { "outputSchema" }) },
    { NULL },
};
