/* What is known about every row at one point of a recipe: which columns it may have, with which
 * types, and which step gave each its value.
 *
 * Directives find a column by its name in any case, and use the first if the name repeats. So a row
 * type lists each name once, and describes the first column of that name apart from the others. A
 * listed name is described in full. A name that is not listed can exist only if a wildcard fits.
 *
 * A step changes few columns, so the row types of a program do not each have a copy of them all.
 * They share one history for each name, and a row type is a version in those histories. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/data/schema/schema.h"

/* Sets of types have two more members here. LR_ABSENT stands for a row without the column.
 * LR_UNCONVERTED stands for a string that is only there because `set-type` leaves blank text as it
 * is. It is kept apart from LR_A(STRING) so that lint can still call such a column a number. */
#define LR_ABSENT ((lr_types)1 << 31)
#define LR_UNCONVERTED ((lr_types)1 << 30)

/* The types of the values themselves. */
static inline lr_types lr_value_types(lr_types types)
{
    return (types & LR_ANY) | (types & LR_UNCONVERTED ? LR_A(STRING) : 0);
}

/* The types without null, absence and unconverted text; 0 if they could be any at all. */
static inline lr_types lr_usual_types(lr_types types)
{
    const lr_types all = LR_STORABLE & ~LR_A(NULL);
    return (types & all) == all ? 0 : types & all;
}

/* Whether the usual types are known, and are all among `wanted`; or are none of them. */
static inline bool lr_is_surely(lr_types types, lr_types wanted)
{
    return lr_usual_types(types) != 0 && (lr_usual_types(types) & ~wanted) == 0;
}

static inline bool lr_is_never(lr_types types, lr_types wanted)
{
    return lr_usual_types(types) != 0 && (lr_usual_types(types) & wanted) == 0;
}

/* Appends the usual types, as in "string or bytes". */
void lr_write_type_names(lr_types types, lr_buffer *out);

/* Where a step names a column. */
typedef struct lr_mention {
    int32_t param;   /* -1 if it does not name it */
    uint32_t item;   /* in a list of columns, or the instruction in an expression */
    uint32_t block;  /* of that instruction; 0 outside expressions */
    uint32_t length; /* of the name, if it is within a text, where `item` is its offset; else 0 */
} lr_mention;

#define LR_NO_MENTION ((lr_mention){ -1, 0, 0 })
enum { LR_NO_STEP = -1 };

/* How a value or a name ceased to be in the row. */
typedef struct lr_removal {
    int32_t step;
    lr_mention mention;
    lr_text name;
    lr_text new_name; /* its `data` is NULL unless the column was renamed */
    bool is_overwrite;
    bool was_invented; /* the column never existed: see lr_definition */
} lr_removal;

typedef struct lr_definition_list {
    struct lr_definition *definition;
    const struct lr_definition_list *next;
} lr_definition_list;

/* One writing or renaming of a column or a variable. */
typedef struct lr_definition {
    lr_text name;
    int32_t step; /* LR_NO_STEP for a column of the input */
    lr_mention mention;
    const lr_definition_list *sources;     /* what the value was made from */
    struct lr_definition *original;        /* itself, or what it was before any renaming */
    const struct lr_definition *hidden_by; /* an earlier column of the same name; may be NULL */
    bool is_invented; /* a guess, since the column was named but could not exist */
    bool is_presumed; /* a step has only looked for the column, which the data may not have */
    bool is_read;     /* under this name */

    /* Of an original only. */
    bool is_used;              /* under any name */
    const lr_removal *discard; /* NULL if the value lasts to the end */
    const lr_schema *type;     /* that an input declares for the value; see lr_declared_type */
    bool has_scale;            /* no decimal among the values has a larger scale than `scale` */
    int32_t scale;

    uint32_t number; /* unique within its analysis, from 0 */
} lr_definition;

typedef struct lr_column_type {
    const lr_name *name;
    lr_types types;        /* just LR_ABSENT if no row has the column */
    lr_types repeat_types; /* of later columns with this name; 0 if there are none */
    bool is_spelt_so;      /* every column with this name has exactly this case */

    /* The last step that may have written the first column, and a later one. Either may be NULL. */
    lr_definition *definition;
    lr_definition *repeat;
    const lr_removal *removal; /* why it is absent; may be NULL */
} lr_column_type;

static inline bool lr_may_exist(const lr_column_type *column)
{
    return column && column->types != LR_ABSENT;
}

/* The type that an input declares for the column's values, or NULL. The column may be null or
 * absent where the type is not nullable. */
const lr_schema *lr_declared_type(const lr_column_type *column);

/* Columns that may exist under names that the data decides. */
typedef struct lr_wildcard {
    lr_text prefix;
    bool is_whole_name;
    lr_types types;
    lr_definition *definition;
    const lr_definition *whole; /* if not NULL, each column only repeats part of this value */
    const struct lr_wildcard *older;
} lr_wildcard;

bool lr_wildcard_fits(const lr_wildcard *wildcard, lr_text name);

typedef struct lr_revision {
    uint32_t version;      /* the first that it holds for */
    lr_column_type column; /* without a name if it is not listed */
} lr_revision;

/* Of one name, in any case. */
typedef struct lr_name_history {
    lr_text name;
    LR_VECTOR(lr_revision) revisions;
    uint32_t place; /* where it was last put among the analysis's `columns` */
    bool may_have_changed;
} lr_name_history;

typedef struct lr_histories {
    LR_VECTOR(lr_name_history *) all;
    lr_hash_map by_name;
} lr_histories;

/* NULL if the name has no history. */
lr_name_history *lr_history_of(const lr_histories *histories, lr_text name);
lr_name_history *lr_history_add(lr_histories *histories, lr_arena *arena, lr_text name);

typedef struct lr_row_type {
    const lr_histories *histories;
    uint32_t version;
    const lr_wildcard *wildcards; /* newest first */
    int32_t closed_by;            /* the last step that removed all columns it did not name */
    bool is_ordered;              /* a guess that the listed columns are in the row's own order */
    bool may_be_several;          /* a record may have become more than one row */
} lr_row_type;

/* The listed column of that name, in any case; or NULL. */
const lr_column_type *lr_row_type_find(const lr_row_type *row, lr_text name);

/* The same by the number of a history, for going through them all. */
const lr_column_type *lr_row_type_at(const lr_row_type *row, uint32_t number);

/* Describes a name that is not listed, by the wildcards. The result has no `name`. A guess takes
 * the newest wildcard that fits, and that the column exists. */
lr_column_type lr_row_type_unlisted(const lr_row_type *row, lr_text name, bool guesses);

/* Describes any name, listed or not. */
lr_column_type lr_row_type_column(const lr_row_type *row, lr_text name, bool guesses);

/* The types that a value may have when it is read from a field of this schema. */
lr_types lr_field_types(const lr_schema *field);
