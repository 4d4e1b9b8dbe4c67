/* The columns that rows are expected to have, going by their input and their program rather than by
 * any row. An output that must choose its columns early uses them for the rows that it has not
 * seen. They may be wrong, so the rows that it has seen overrule them. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/data/schema/schema.h"

typedef struct lr_expected_column {
    lr_text name;
    lr_types types;        /* that its values may have; an input's may be 0 if it has a `type` */
    const lr_schema *type; /* that its input declares for it; may be NULL */
    bool has_scale;        /* none of its decimals has a larger scale than `scale` */
    int32_t scale;
} lr_expected_column;

typedef struct lr_expected_columns {
    LR_VECTOR(lr_expected_column) columns;
    bool is_open; /* the data may name other columns too */
    /* Another column whose name starts with one of these only repeats part of an expected one. */
    LR_VECTOR(lr_text) redundant_prefixes;
} lr_expected_columns;

/* The fields of a record, which they borrow. NULL when memory runs out. */
static inline lr_expected_columns *lr_expect_fields(lr_arena *arena, const lr_schema *record)
{
    lr_expected_columns *expected = LR_NEW(arena, lr_expected_columns);
    for (uint32_t i = 0; expected && i < record->count; i++) {
        const lr_expected_column column = { record->fields[i].name,
                                            .type = record->fields[i].type };
        if (LR_PUSH(arena, expected->columns, column) != LR_OK)
            return NULL;
    }
    return expected;
}
