/* The one analysis of a program. It goes through the steps in order, and asks each directive's
 * `infer` what the step does to the row. The result is data, kept for every step. Lint, lineage,
 * the table check and the choice of input format only read it.
 *
 * By default it states facts, which hold for every input: it may say "unknown", but nothing false.
 * With `guesses`, it instead assumes what a recipe's writer does: that a column exists if a line
 * names it, that the newest parser made it, and that no name repeats by chance. Guesses serve for
 * advice, and for a default that the user can override. Only facts may refuse or rewrite a
 * program. */
#pragma once

#include "compiler/infer/row_type.h"
#include "runtime/data/schema/expected.h"
#include "runtime/formats/read_options.h"

typedef enum lr_use {
    LR_USE_VALUE,
    LR_USE_NAME,    /* the step only moves, keeps or renames the column */
    LR_USE_REMOVAL, /* or only removes it */
    LR_USE_VARIABLE,
} lr_use;

/* A step's looking for one column or variable. */
typedef struct lr_read {
    lr_text name;
    lr_mention mention;
    lr_use use;
    bool is_optional;      /* the step has a purpose even without the column */
    bool is_first;         /* the name was not listed until now */
    lr_column_type column; /* as the step found it */
} lr_read;

typedef struct lr_step_facts {
    lr_row_type before;
    lr_row_type after;
    LR_VECTOR(lr_read) reads;
    LR_VECTOR(lr_definition *) writes;
    lr_types argument_types[LR_MAX_PARAMS]; /* of each column that is read, and each expression */
    bool may_reject;                        /* for another reason than a limit */
    bool may_filter;
    bool may_multiply;
    bool reads_all; /* it may use columns that are not among its `reads` */
    bool sets_new_variable;
    bool has_data_names;  /* it adds columns under names that the data decides */
    lr_input_hint parses; /* how to read an input whose records are this step's first argument */
} lr_step_facts;

/* The types on top of the stack after one instruction of an expression; 0 if it never does that. */
typedef struct lr_instruction_facts {
    lr_types when_going_on;
    lr_types when_jumping;
} lr_instruction_facts;

typedef struct lr_seen_column {
    lr_text name;
    lr_types types;
} lr_seen_column;

typedef LR_VECTOR(lr_seen_column) lr_seen_columns;

/* Zero asks for facts about a program that may get any input. */
typedef struct lr_analysis_options {
    bool guesses;
    const lr_schema *input; /* for facts, every row must have exactly these columns and types */

    /* The rest is only for guesses. */

    /* The columns that a sample had after that many steps; NULL if that is not known. */
    const lr_seen_columns *(*seen_after)(const void *user, uint32_t steps_run);
    const void *user;

    /* For each step, and for the end: whether a statement that did not compile comes just before.
     */
    const bool *follows_gap;

    const lr_expected_columns *expected; /* the input's columns, where it has no schema */
    const lr_headers *headers;           /* that the steps have learnt from the input */
} lr_analysis_options;

typedef LR_VECTOR(lr_column_type) lr_column_types;

typedef struct lr_analysis {
    const lr_program *program;
    lr_analysis_options options;
    lr_context *cx; /* its arena holds everything here */

    lr_row_type input;              /* before the first step */
    LR_VECTOR(lr_step_facts) steps; /* those that have been analysed so far */
    lr_row_type row;                /* after the last of them */
    lr_column_types columns;        /* that row's, in order; an entry without a name is a gap */
    lr_histories histories;
    LR_VECTOR(lr_name_history *) changed; /* those that may have changed since the last version */
    uint32_t *assigned_in;         /* by name of the code: the last expression that assigns to it */
    lr_instruction_facts **blocks; /* by block of the code; NULL for one that was not looked at */
    uint32_t definition_count;
    uint64_t effort; /* roughly, the bytes that have been gone through */
    bool failed;     /* memory ran out */
} lr_analysis;

/* The linked program outlives the analysis. A step whose `directive` is NULL may do anything. */
lr_analysis *lr_analysis_new(const lr_program *program, lr_analysis_options options);
void lr_analysis_free(lr_analysis *analysis);

/* Analyses the next step. The facts may move when this is called again. */
lr_status lr_analyse_step(lr_analysis *analysis, const lr_step_facts **out);

/* Analyses all of a program. The analysis needs freeing whatever this gives. */
lr_status lr_analyse(const lr_program *program, lr_analysis_options options, lr_analysis **out);

/* Once a huge recipe has taken this much effort, nothing more is known from one step to the next.
 */
static inline bool lr_analysis_is_spent(const lr_analysis *analysis)
{
    enum { MAX_EFFORT = 128 << 20 };
    return analysis->effort > MAX_EFFORT || analysis->failed;
}

/* The types of the value that the instructions from `start` up to `end` leave on the stack. */
lr_types lr_types_left_by(const lr_analysis *analysis, uint32_t block, uint32_t start,
                          uint32_t end);
