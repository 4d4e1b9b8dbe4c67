#include "runtime/data/schema/expectations.h"

#include "runtime/data/schema/widen.h"

#include <sys/param.h>

/* Inputs whose columns all differ must not use up the memory. */
enum { MAX_BYTES = 32 << 20 };

static lr_hash_key key_of(const lr_expectations *self, lr_text name)
{
    return (lr_hash_key){ lr_folded_hash(name, (uintptr_t)self) };
}

/* Prefers the exact name. It passes over those that `input` has, or else those that are claimed. */
static lr_expectation *find(const lr_expectations *self, lr_text name, uint64_t input)
{
    const lr_hash_key key = key_of(self, name);
    lr_expectation *nearest = NULL;
    size_t probes = 0;
    for (lr_expectation *each = NULL; (each = lr_hash_map_next(&self->by_name, key, &probes));) {
        if (input > 0 ? each->input == input : each->is_claimed)
            continue;
        if (lr_text_equal(each->column.name, name))
            return each;
        if (!nearest && lr_text_equal_ignoring_case(each->column.name, name))
            nearest = each;
    }
    return nearest;
}

static lr_status start(lr_expectations *self, lr_text name, lr_expectation **out)
{
    const lr_text copy = { lr_arena_copy(&self->arena, name), name.length };
    if (!copy.data || !(*out = LR_NEW(&self->arena, lr_expectation)))
        return LR_NOMEM;
    (*out)->column = (lr_expected_column){ copy, .has_scale = true };
    LR_TRY(LR_PUSH(&self->arena, self->all, *out));
    return lr_hash_map_add(&self->by_name, key_of(self, name), *out);
}

static lr_status merge(lr_arena *arena, lr_expected_column *into, const lr_expected_column *column)
{
    static const lr_schema null = { LR_SCHEMA_NULL };
    for (lr_type type = LR_BOOLEAN; type < LR_TYPE_COUNT; type++)
        if (column->types >> type & 1)
            into->types |= (lr_types)1 << lr_type_written_as(type);
    into->has_scale &= column->has_scale;
    into->scale = MAX(into->scale, column->scale);
    if (!column->type || lr_schema_plain(column->type)->kind == LR_SCHEMA_NULL)
        return LR_OK;
    into->type = lr_schema_widen(arena, into->type ? into->type : &null, column->type);
    return into->type ? LR_OK : LR_NOMEM;
}

lr_status lr_expectations_add(lr_expectations *self, uint64_t input,
                              const lr_expected_columns *expected)
{
    if (self->arena.held > MAX_BYTES)
        return LR_OK;
    LR_TRY(lr_hash_map_add(&self->inputs, (lr_hash_key){ input }, self));
    self->is_open |= !expected || expected->is_open;
    for (uint32_t i = 0; expected && i < expected->columns.count; i++) {
        const lr_expected_column *column = &expected->columns.items[i];
        lr_expectation *merged = find(self, column->name, self->inputs.count);
        if (!merged)
            LR_TRY(start(self, column->name, &merged));
        merged->input = self->inputs.count;
        merged->is_overruled |= merged->is_claimed && !merged->column.type;
        LR_TRY(merge(&self->arena, &merged->column, column));
    }
    for (uint32_t i = 0; expected && i < expected->redundant_prefixes.count; i++) {
        lr_text prefix = expected->redundant_prefixes.items[i];
        if (!(prefix.data = lr_arena_copy(&self->arena, prefix)))
            return LR_NOMEM;
        LR_TRY(LR_PUSH(&self->arena, self->redundant_prefixes, prefix));
    }
    return LR_OK;
}

bool lr_expectations_know(const lr_expectations *self, uint64_t input)
{
    return self->arena.held > MAX_BYTES || lr_hash_map_get(&self->inputs, (lr_hash_key){ input });
}

lr_expectation *lr_expectations_claim(lr_expectations *self, lr_text name)
{
    lr_expectation *found = self->claimed_count < self->all.count ? find(self, name, 0) : NULL;
    if (found) {
        found->is_claimed = true;
        self->claimed_count++;
    }
    return found;
}

void lr_expectations_release(lr_expectations *self)
{
    lr_hash_map_release(&self->by_name);
    lr_hash_map_release(&self->inputs);
    lr_arena_release(&self->arena);
}
