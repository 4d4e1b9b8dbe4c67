#include "compiler/infer/row_type.h"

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

const lr_schema *lr_declared_type(const lr_column_type *column)
{
    const lr_schema *type = column->definition ? column->definition->original->type : NULL;
    const lr_types others = type ? column->types ^ lr_field_types(type) : 0;
    return others & ~(LR_A(NULL) | LR_ABSENT) ? NULL : type;
}

bool lr_wildcard_fits(const lr_wildcard *wildcard, lr_text name)
{
    return wildcard->is_whole_name ? lr_text_equal_ignoring_case(name, wildcard->prefix)
                                   : lr_text_starts_ignoring_case(name, wildcard->prefix);
}

static lr_hash_key key_of(const lr_histories *histories, lr_text name)
{
    return (lr_hash_key){ lr_folded_hash(name, (uintptr_t)histories) };
}

lr_name_history *lr_history_of(const lr_histories *histories, lr_text name)
{
    const lr_hash_key key = key_of(histories, name);
    size_t probes = 0;
    lr_name_history *history = NULL;
    while ((history = lr_hash_map_next(&histories->by_name, key, &probes)))
        if (lr_text_equal_ignoring_case(history->name, name))
            break;
    return history;
}

lr_name_history *lr_history_add(lr_histories *histories, lr_arena *arena, lr_text name)
{
    lr_name_history *history = LR_NEW(arena, lr_name_history);
    if (!history || LR_PUSH(arena, histories->all, history) != LR_OK)
        return NULL;
    history->name = name;
    return lr_hash_map_add(&histories->by_name, key_of(histories, name), history) == LR_OK ? history
                                                                                           : NULL;
}

static const lr_column_type *column_in(const lr_name_history *history, uint32_t version)
{
    uint32_t later = 0; /* the first revision that is too late */
    for (uint32_t high = history->revisions.count; later < high;) {
        const uint32_t middle = later + (high - later) / 2;
        if (history->revisions.items[middle].version <= version)
            later = middle + 1;
        else
            high = middle;
    }
    const lr_column_type *column = later > 0 ? &history->revisions.items[later - 1].column : NULL;
    return column && column->name ? column : NULL;
}

const lr_column_type *lr_row_type_find(const lr_row_type *row, lr_text name)
{
    const lr_name_history *history = lr_history_of(row->histories, name);
    return history ? column_in(history, row->version) : NULL;
}

const lr_column_type *lr_row_type_at(const lr_row_type *row, uint32_t number)
{
    return column_in(row->histories->all.items[number], row->version);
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
