#include "runtime/data/schema/branch.h"

#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/view.h"

typedef enum likeness { UNLIKE, SAME_FAMILY, HOLDS_IT, SAME_TYPE } likeness;

static bool has_field(const lr_schema *record, lr_text name)
{
    for (uint32_t i = 0; i < record->count; i++)
        if (lr_text_equal(record->fields[i].name, name))
            return true;
    return false;
}

static likeness compare_names(const lr_schema *record, lr_value value)
{
    if (value.type == LR_MAP)
        return SAME_FAMILY;
    const bool is_json = value.type == LR_JSON;
    const uint32_t count = is_json ? value.json->length : lr_row_width(value.record);
    for (uint32_t i = 0; i < count; i++)
        if (!has_field(record, is_json ? value.json->members[i].key : lr_row_name(value.record, i)))
            return SAME_FAMILY;
    return count == record->count ? SAME_TYPE : HOLDS_IT;
}

static likeness compare(const lr_schema *branch, lr_value value)
{
    const lr_type type = lr_schema_value_type(branch);
    if (branch->kind == LR_SCHEMA_RECORD)
        return lr_has_members(value) ? compare_names(branch, value) : UNLIKE;
    if (branch->kind == LR_SCHEMA_ARRAY)
        return lr_has_items(value) ? SAME_TYPE : UNLIKE;
    if (branch->kind == LR_SCHEMA_MAP && value.type != LR_MAP)
        return lr_has_members(value) ? HOLDS_IT : UNLIKE;
    if (type != lr_type_written_as(value.type))
        return lr_is(value, LR_NUMBERS) && (LR_NUMBERS >> type & 1) ? SAME_FAMILY : UNLIKE;
    if (branch->kind == LR_SCHEMA_ENUM)
        return value.type != LR_CHAR && lr_enum_ordinal(branch, lr_chars(value)) != LR_MISSING
                   ? SAME_TYPE
                   : UNLIKE;
    return type == LR_BYTES && branch->is_fixed && value.length != branch->size ? UNLIKE
                                                                                : SAME_TYPE;
}

const lr_field *lr_union_branch(const lr_schema *choice, lr_value value)
{
    const lr_field *found = NULL;
    likeness best = UNLIKE;
    for (uint32_t i = 0; i < choice->count && best != SAME_TYPE; i++) {
        const likeness each = compare(choice->fields[i].type, value);
        if (each > best) {
            best = each;
            found = &choice->fields[i];
        }
    }
    return found;
}

const lr_schema *lr_schema_for_value(const lr_schema *declared, lr_value value)
{
    const bool has_choice = value.type != LR_NULL && lr_schema_is_choice(declared);
    const lr_field *branch = has_choice ? lr_union_branch(declared, value) : NULL;
    return branch ? branch->type : lr_schema_plain(declared);
}
