#include "compiler/infer/row_type.h"

#include "runtime/text/utf8.h"

void lr_write_type_names(lr_types types, lr_buffer *out)
{
    lr_types left = types & LR_STORABLE & ~LR_A(NULL);
    if (left == 0)
        lr_buffer_string(out, "null");
    for (lr_type type = 0; left != 0; type++) {
        const lr_types bit = (lr_types)1 << type;
        if (!(left & bit))
            continue;
        left &= ~bit;
        lr_buffer_printf(out, "%s%s", lr_type_name(type),
                         left == 0           ? ""
                         : left & (left - 1) ? ", "
                                             : " or ");
    }
}

bool lr_wildcard_fits(const lr_wildcard *wildcard, lr_text name)
{
    if (!wildcard->is_whole_name)
        name.length = lr_utf8_offset(name, lr_utf8_length(wildcard->prefix));
    return lr_text_equal_ignoring_case(wildcard->prefix, name);
}

lr_column_type *lr_row_type_find(const lr_row_type *row, lr_text name)
{
    for (uint32_t i = 0; i < row->columns.count; i++)
        if (lr_text_equal_ignoring_case(row->columns.items[i].name->text, name))
            return &row->columns.items[i];
    return NULL;
}

lr_column_type lr_row_type_unlisted(const lr_row_type *row, lr_text name, bool guesses)
{
    lr_column_type column = { .types = LR_ABSENT };
    for (const lr_wildcard *wildcard = row->wildcards; wildcard; wildcard = wildcard->older) {
        if (!lr_wildcard_fits(wildcard, name))
            continue;
        if (guesses)
            return (lr_column_type){ .types = wildcard->types, .definition = wildcard->definition };
        column.types |= wildcard->types;
        column.repeat_types |= wildcard->types;
        if (!column.definition)
            column.definition = wildcard->definition;
    }
    return column;
}

lr_column_type lr_row_type_column(const lr_row_type *row, lr_text name, bool guesses)
{
    const lr_column_type *listed = lr_row_type_find(row, name);
    return listed ? *listed : lr_row_type_unlisted(row, name, guesses);
}

lr_types lr_field_types(const lr_schema *field)
{
    if (lr_schema_is_choice(field))
        return LR_STORABLE;
    const lr_types types = (lr_types)1 << lr_schema_value_type(lr_schema_plain(field));
    /* A field with parts may arrive as JSON or as a value of its own, depending on the format. */
    return types | (types & LR_CONTAINERS ? LR_A(JSON) : 0) |
           (lr_schema_is_nullable(field) ? LR_A(NULL) : 0);
}
