/* AddField and MultiFieldAdder. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/text/utf8.h"
#include "runtime/text/uuid.h"

#include <stdlib.h>

typedef struct added_field {
    lr_text name;
    lr_value value;
} added_field;

typedef struct adder {
    LR_VECTOR(added_field) fields;
    bool adds_uuid;    /* in place of each value */
    bool emits_errors; /* a row that has one of the fields is an error, and does not fail */
} adder;

static lr_status check_names(lr_context *cx, const adder *self, const lr_row *row)
{
    for (uint32_t i = 0; i < self->fields.count; i++)
        if (lr_field_slot(row, self->fields.items[i].name) != LR_MISSING)
            return lr_reject(cx, "the row already has a field `%.*s`",
                             LR_SHOW(self->fields.items[i].name));
    return LR_OK;
}

static lr_status add_fields(lr_call *call, lr_row *row)
{
    const adder *self = call->prepared;
    const lr_status status = check_names(call->cx, self, row);
    LR_TRY(self->emits_errors ? lr_transform_error(call, row, LR_ERROR_BAD_FIELD, status) : status);
    for (uint32_t i = 0; i < self->fields.count; i++) {
        added_field field = self->fields.items[i];
        if (self->adds_uuid)
            LR_TRY(lr_random_uuid(call->cx, &field.value));
        LR_TRY(lr_row_add_named(call->cx, row, field.name, field.value));
    }
    return LR_OK;
}

static lr_status add_adder(lr_lowering *l, const char *property, const adder *self,
                           const lr_schema *type)
{
    static const lr_directive step = { "add-fields", .run = add_fields };
    lr_field_list fields = { 0 };
    for (uint32_t i = 0; l->input && i < l->input->count; i++)
        LR_TRY(LR_PUSH(l->arena, fields, l->input->fields[i]));
    for (uint32_t i = 0; i < self->fields.count; i++) {
        const lr_text name = self->fields.items[i].name;
        if (!lr_record_field(l->input, name))
            LR_TRY(lr_add_field(l, &fields, name, type));
        else if (self->emits_errors)
            lr_stage_warn(l, property, "the input already has `%.*s`, so every row is an error",
                          LR_SHOW(name));
        else
            return lr_stage_error(l, property, "the input already has `%.*s`", LR_SHOW(name));
    }
    lr_node node = lr_transform_node(NULL);
    node.emits_errors = self->emits_errors;
    if (l->input)
        LR_TRY(lr_record_of(l, property, &fields, &node.schema));
    return lr_add_transform(l, &step, self, sizeof *self, node);
}

static lr_status lower_add_field(lr_lowering *l)
{
    adder self = { .adds_uuid = lr_property_flag(l, "asUUID", false) };
    added_field field = { .value = lr_string(lr_property_text(l, "fieldValue")) };
    LR_TRY(lr_property_required(l, "fieldName", &field.name));
    if (self.adds_uuid == (field.value.length > 0))
        return lr_stage_error(l, "fieldValue", "it needs exactly one of `fieldValue` and `asUUID`");
    LR_TRY(LR_PUSH(l->arena, self.fields, field));
    return add_adder(l, "fieldName", &self, lr_schema_new(l->arena, LR_SCHEMA_STRING));
}

/* Java cuts the pair at every colon, and ignores colons at its end. Nothing is trimmed. */
static lr_status read_pair(lr_lowering *l, lr_text written, adder *self)
{
    lr_text pair = written;
    while (pair.length > 0 && pair.data[pair.length - 1] == ':')
        pair.length--;
    const size_t colon = lr_text_find(pair, LR_TEXT(":"), 0);
    if (colon == LR_NO_POSITION || colon == 0 ||
        lr_text_find(pair, LR_TEXT(":"), colon + 1) != LR_NO_POSITION) {
        lr_stage_warn(l, "fieldValue",
                      "`%.*s` is not a name and a value around one colon, so it adds no field",
                      LR_SHOW(written));
        return LR_OK;
    }
    added_field field = { lr_text_slice(pair, 0, colon),
                          lr_string(lr_text_slice(pair, colon + 1, pair.length)) };
    if (memchr(field.value.chars, '$', field.value.length)) {
        lr_stage_warn(l, "fieldValue", "the value of `%.*s` has a `$`, so the field is null",
                      LR_SHOW(field.name));
        field.value = lr_null();
    }
    for (uint32_t i = 0; i < self->fields.count; i++)
        if (lr_text_equal(self->fields.items[i].name, field.name))
            return lr_stage_error(l, "fieldValue", "`fieldValue` has `%.*s` twice",
                                  LR_SHOW(field.name));
    return LR_PUSH(l->arena, self->fields, field);
}

static int by_name(const void *first, const void *second)
{
    return lr_utf16_compare(((const added_field *)first)->name,
                            ((const added_field *)second)->name);
}

static lr_status lower_multi_field_adder(lr_lowering *l)
{
    adder self = { .emits_errors = true };
    const lr_text pairs = lr_property_text(l, "fieldValue");
    for (size_t start = 0, end = 0; start < pairs.length; start = end + 1) {
        end = lr_text_find(pairs, LR_TEXT(","), start);
        end = end == LR_NO_POSITION ? pairs.length : end;
        LR_TRY(read_pair(l, lr_text_slice(pairs, start, end), &self));
    }
    if (self.fields.count > 1)
        qsort(self.fields.items, self.fields.count, sizeof(added_field), by_name);
    return add_adder(l, "fieldValue", &self,
                     lr_schema_or_null(l->arena, lr_schema_new(l->arena, LR_SCHEMA_STRING)));
}

const lr_plugin lr_added_field_plugins[] = {
    { "AddField", .lower = lower_add_field,
      .properties = LR_PROPERTIES({ "fieldName" }, { "fieldValue" }, { "asUUID" }) },
    { "MultiFieldAdder", .lower = lower_multi_field_adder,
      .properties = LR_PROPERTIES({ "fieldValue" }) },
    { NULL },
};
