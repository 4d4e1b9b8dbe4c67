/* Hasher. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/text/digest.h"
#include "runtime/text/hex.h"

typedef struct hasher {
    const lr_digest *digest;
    lr_text_list fields; /* no two are the same */
} hasher;

static lr_status hash_fields(lr_call *call, lr_row *row)
{
    lr_context *cx = call->cx;
    const hasher *self = call->prepared;
    for (uint32_t i = 0; i < self->fields.count; i++) {
        const int32_t slot = lr_field_slot(row, self->fields.items[i]);
        lr_value value = lr_null();
        if (slot != LR_MISSING)
            LR_TRY(lr_read_field(cx, row, self->fields.items[i], LR_A(STRING), &value));
        if (value.type == LR_NULL)
            continue;
        lr_text digest;
        lr_buffer hex = lr_scratch(cx);
        LR_TRY(lr_digest_bytes(cx, self->digest, lr_chars(value), &digest));
        lr_hex_encode(digest, &hex);
        LR_TRY(lr_string_from(&hex, &row->cells[slot]));
    }
    return LR_OK;
}

static lr_status choose_digest(lr_lowering *l, const lr_digest **out)
{
    static const char *const names[] = { "MD2", "MD5", "SHA1", "SHA256", "SHA384", "SHA512" };
    for (size_t i = 0; i < LR_COUNT(names); i++)
        if (lr_property_is(l, "hash", names[i]))
            return lr_blame_property(l, "hash", lr_digest_find(l->plan->cx, names[i], out));
    return lr_stage_error(l, "hash", "`hash` must be MD2, MD5, SHA1, SHA256, SHA384 or SHA512");
}

static lr_status add_field(lr_lowering *l, lr_text name, hasher *self)
{
    for (uint32_t i = 0; i < self->fields.count; i++)
        if (lr_text_equal(self->fields.items[i], name))
            return LR_OK;
    const lr_field *field = lr_record_field(l->input, name);
    LR_TRY(lr_require_type(l, "fields", field, LR_A(STRING)));
    if (l->input && !field)
        lr_stage_warn(l, "fields", "the input has no field `%.*s`, so nothing is hashed for it",
                      LR_SHOW(name));
    if (field && lr_schema_is_nullable(field->type))
        lr_stage_warn(l, "fields",
                      "`%.*s` is nullable, so Data Fusion leaves it in clear; lariat hashes it",
                      LR_SHOW(name));
    return LR_PUSH(l->arena, self->fields, name);
}

static lr_status lower_hasher(lr_lowering *l)
{
    static const lr_directive step = { "hash-fields", .run = hash_fields };
    hasher self = { 0 };
    lr_text_list names = { 0 };
    LR_TRY(choose_digest(l, &self.digest));
    LR_TRY(lr_property_list(l, "fields", ',', &names));
    if (names.count == 0)
        return lr_stage_error(l, "fields", "it needs `fields`");
    for (uint32_t i = 0; i < names.count; i++)
        LR_TRY(add_field(l, names.items[i], &self));
    return lr_add_transform(l, &step, &self, sizeof self, lr_transform_node(l->input));
}

const lr_plugin lr_hasher_plugins[] = {
    { "Hasher", .lower = lower_hasher, .properties = LR_PROPERTIES({ "hash" }, { "fields" }) },
    { NULL },
};
