/* The means with which a directive's `infer` changes what is known of a row. Each mirrors one thing
 * that a directive can do to a real row. None can fail: running out of memory or of effort is noted
 * in the analysis, which then forgets the row. */
#pragma once

#include "compiler/infer/analysis.h"

/* One step, while it is being analysed. */
typedef struct lr_inference {
    lr_analysis *analysis;
    lr_row_type *row;
    lr_step_facts *facts;
    const lr_step *step;
    int32_t number;
    const lr_definition_list *sources; /* all that the step has read so far */

    /* This stands in for a column once memory or effort has run out. */
    lr_column_type spare_column;
} lr_inference;

static inline bool lr_is_guessing(const lr_inference *in)
{
    return in->analysis->options.guesses;
}

/* Zeroed memory that lasts as long as the analysis, or NULL. */
void *lr_infer_alloc(lr_inference *in, size_t size);

/* Makes all the changes so far a new version of the row type. The analysis calls this. */
void lr_infer_finish(lr_inference *in);

/* ---- Reading ---- */

/* Gives the column's types, which include LR_ABSENT unless every row has it. */
lr_types lr_infer_read(lr_inference *in, lr_text name, lr_mention mention, lr_use use,
                       bool is_optional);
void lr_infer_read_all(lr_inference *in);

/* Notes that every row which gets past this step has the column. */
void lr_infer_require(lr_inference *in, lr_text name);

/* The types of a column that the step does not read, without a guess that it exists. */
lr_types lr_infer_peek(lr_inference *in, lr_text name);

/* Notes that the step rejects a row which has the column. */
void lr_infer_refuse_presence(lr_inference *in, lr_text name);

/* Variables go by their exact names. Reading gives false if no step so far sets the variable. */
bool lr_infer_has_variable(lr_inference *in, lr_text name);
void lr_infer_set_variable(lr_inference *in, lr_text name, lr_mention mention);
bool lr_infer_read_variable(lr_inference *in, lr_text name, lr_mention mention);

/* ---- Writing ---- */

/* As lr_row_set. If the types include LR_ABSENT, a row may also be left as it was. */
void lr_infer_set(lr_inference *in, lr_text name, lr_mention mention, lr_types types);

/* In the rows that have one of the first argument's columns, replaces its value with one that is
 * made from that value alone. */
void lr_infer_replace(lr_inference *in, uint32_t item, lr_types types);

/* As lr_row_add. If the types include LR_ABSENT, a row may also be left as it was. */
void lr_infer_append(lr_inference *in, lr_text name, lr_mention mention, lr_types types);

/* Any columns whose names fit may be added or set. `shown` is the name for lineage: "body_*". */
void lr_infer_wildcard(lr_inference *in, lr_text shown, lr_text prefix, bool is_whole_name,
                       lr_types types);

/* Notes that the columns of the newest wildcard only repeat parts of the column with this name. */
void lr_infer_parts_of(lr_inference *in, lr_text name);

/* These say more of the values that the step has written last: that they are just as an input
 * declares them (`type` may be NULL), or that no decimal among them has a larger scale. */
void lr_infer_declare(lr_inference *in, const lr_schema *type);
void lr_infer_scale(lr_inference *in, int32_t scale);

/* What lr_declared_type gives for the column of that name. */
const lr_schema *lr_infer_declared_type(lr_inference *in, lr_text name);

/* Appends those of a sample's columns that are not yet known. */
void lr_infer_seen_columns(lr_inference *in, const lr_seen_columns *seen);

/* ---- Removing and renaming ---- */

void lr_infer_remove(lr_inference *in, lr_text name, lr_mention mention);

/* Removes every column but those whose exact names are in the list, which may be NULL. */
void lr_infer_keep_only(lr_inference *in, const lr_arg *list);

/* Renames the column in the rows that have it. A row that has both names does not go on. */
void lr_infer_rename(lr_inference *in, lr_text name, lr_text new_name);
void lr_infer_swap(lr_inference *in, lr_text first, lr_text second);

/* Gives the first columns of the row the names in the list. */
void lr_infer_rename_by_position(lr_inference *in, const lr_arg *list);

/* As lr_layout_rewrite. */
void lr_infer_rewrite(lr_inference *in,
                      lr_status (*rewrite)(lr_call *call, lr_text name, lr_text *out));

/* The step may have read every column, and left any row at all. */
void lr_infer_unknown_row(lr_inference *in);
