/* What the later steps of a program do with a column of some name. The data decides most names, so
 * they cannot all be judged when a recipe is compiled. The optimiser lists the names that each step
 * can touch, and a name is followed through those lists when it is first met.
 *
 * A column is dead if the first step to touch it drops it, or if a step such as `keep` removes it
 * before any has touched it. */
#pragma once

#include "runtime/data/value.h"

typedef enum lr_column_access_kind {
    LR_ACCESS_ANY,     /* the step may use any column, or their order or number */
    LR_ACCESS_NAMED,   /* it touches only the columns in its lists */
    LR_ACCESS_DROPS,   /* the same, and only removes the first of each name in argument 0 */
    LR_ACCESS_KEEPS,   /* it uses the columns in its lists, and removes all others */
    LR_ACCESS_RENAMES, /* it gives each column a name that depends only on the old one */
} lr_column_access_kind;

typedef struct lr_accessed_name {
    lr_text text;
    uint64_t hash; /* see lr_accessed_name_of */
} lr_accessed_name;

/* Names and prefixes match in any case. */
typedef struct lr_column_access {
    lr_column_access_kind kind;
    uint32_t name_count;
    uint32_t prefix_count;
    const lr_accessed_name *names;
    const lr_text *prefixes; /* of the names that the step makes from the data */
} lr_column_access;

static inline lr_accessed_name lr_accessed_name_of(lr_text text)
{
    return (lr_accessed_name){ text, lr_folded_hash(text, 0) };
}

/* The first place where the name is in the step's list, or LR_MISSING. */
int32_t lr_column_access_find(const lr_column_access *access, lr_accessed_name name);

/* Whether the name has one of the prefixes. */
bool lr_column_access_derives(const lr_column_access *access, lr_text name);

/* Whether it has one, or is in the list. */
bool lr_column_access_touches(const lr_column_access *access, lr_accessed_name name);

/* A walk through the steps that a column may pass untouched. Set the first two members. */
typedef struct lr_lookahead {
    const lr_column_access *next;
    const lr_column_access *end;
    bool has_touched; /* some step so far may have made or renamed a column */
    /* Such a column may since have been given any name, so a later `drop` may find it in place of a
     * column that was left out. */
    bool has_unknown_names;
} lr_lookahead;

/* NULL once every column that is left counts as used. */
const lr_column_access *lr_lookahead_next(lr_lookahead *lookahead);

/* The next step that may make a column dead, or NULL. */
const lr_column_access *lr_lookahead_next_remover(lr_lookahead *lookahead);
