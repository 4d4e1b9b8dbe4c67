/* What can be known of a row at each line of a recipe: its columns, their types, and where their
 * values came from. Running out of memory is remembered in the diagnostics, so nothing here gives
 * NULL for that. */
#ifndef LR_TOOLS_LINT_FLOW_H
#define LR_TOOLS_LINT_FLOW_H

#include "compiler/recipe.h"
#include "tools/lint/lint.h"

/* A line whose only purpose is the values that it writes. */
typedef struct lr_work {
    const lr_bound *bound;
    uint32_t live_count; /* of those values, the ones that have not been discarded */
    bool is_used;
} lr_work;

typedef struct lr_link {
    struct lr_version *version;
    const struct lr_link *next;
} lr_link;

/* A column's value between one write and the next. */
typedef struct lr_version {
    lr_text name;          /* of the column, at the time */
    lr_types types;        /* leaving null aside; 0 if unknown */
    const lr_bound *maker; /* NULL for a column of the input */
    lr_span span;
    const lr_link *sources;
    lr_work *work; /* may be NULL */
    bool is_read;
    bool is_never_null; /* or missing */

    /* For whoever walks the graph. */
    uint32_t number;
    uint32_t visit;
} lr_version;

typedef struct lr_known_column {
    const lr_name *name;
    lr_version *value;
    bool is_assumed;  /* only the recipe's mention of it says that it exists, and in what case */
    bool is_reported; /* as missing */
    struct lr_known_column *next;
} lr_known_column;

/* Columns that may exist under names that the data decides. */
typedef struct lr_opening {
    lr_text pattern; /* with at most one `*` */
    lr_version *value;
    uint32_t moment;
    struct lr_opening *next; /* older */
} lr_opening;

typedef struct lr_departure {
    const lr_name *name;
    const lr_name *new_name; /* NULL if it was removed */
    lr_span span;
    uint32_t moment;
    const struct lr_departure *next; /* older */
} lr_departure;

typedef struct lr_flow {
    lr_recipe *recipe;
    lr_context *cx; /* the program's */
    const lr_lint_context *setting;
    lr_arena scratch; /* emptied after each line */
    uint64_t effort;  /* names compared so far */
    uint32_t moment;

    lr_known_column *columns;
    lr_known_column *variables;
    lr_opening *openings;
    const lr_departure *departures;
    bool is_in_order;          /* the columns are all there are, each in its place */
    const lr_bound *closer;    /* the last line that kept only some columns */
    const lr_bound *headed_by; /* the last line that named fields after a header */
    bool has_expanded;         /* a record may have become several rows */

    /* The line being followed. */
    const lr_bound *bound;
    const lr_link *reads;
    lr_types read_types[LR_MAX_PARAMS]; /* of each argument that is a column or an expression */
    lr_work *work;
    bool computes_a_value; /* its expression never gives null */

    lr_version spare_version;
    lr_known_column spare_column;
} lr_flow;

/* ---- flow.c ---- */

/* Reads and builds the recipe, then follows it to its end, reporting on the way. The flow and the
 * recipe need releasing whatever this gives. */
lr_status lr_flow_follow(lr_flow *flow, lr_recipe *recipe, const lr_source_file *source,
                         const lr_compile_options *options, const lr_lint_context *setting,
                         lr_diagnostics *diagnostics);
void lr_flow_release(lr_flow *flow);

#define lr_flow_report(flow, ...) lr_recipe_diagnose((flow)->recipe, __VA_ARGS__)
#define lr_flow_text(flow, ...) lr_diagnostics_text((flow)->recipe->diagnostics, __VA_ARGS__)

void lr_flow_blame(lr_flow *flow, lr_diagnostic *finding, lr_span cause, const char *label);

/* Points at the line that gave a value its type, if one did. */
void lr_flow_blame_type(lr_flow *flow, lr_diagnostic *finding, const lr_version *value);

/* As in "string or bytes". */
const char *lr_flow_type_names(lr_flow *flow, lr_types types);

/* A recipe so large that following it takes this long is from then on checked a line at a time. */
static inline bool lr_flow_is_spent(const lr_flow *flow)
{
    enum { MAX_EFFORT = 100000000 };
    return flow->effort > MAX_EFFORT;
}

static inline const lr_step *lr_flow_step(const lr_flow *flow)
{
    return &flow->recipe->program->steps[flow->bound->step];
}

/* Whether a value is known to be of one of the types, or of none of them. */
static inline bool lr_is_surely(lr_types known, lr_types types)
{
    return known != 0 && (known & ~types) == 0;
}

static inline bool lr_is_never(lr_types known, lr_types types)
{
    return known != 0 && (known & types) == 0;
}

/* ---- columns.c ---- */

/* Zeroed memory that lasts as long as the recipe, or NULL. */
void *lr_flow_alloc(lr_flow *flow, size_t size);
const lr_name *lr_flow_name(lr_flow *flow, lr_text text);

/* A value that the current line makes from what it has read. */
lr_version *lr_flow_version(lr_flow *flow, lr_text name, lr_types types, lr_span span);
const lr_link *lr_flow_link(lr_flow *flow, lr_version *version, const lr_link *next);

/* The first of the list with that name, in any case or exactly; or NULL. */
lr_known_column *lr_flow_search(lr_flow *flow, lr_known_column *list, lr_text name);
lr_known_column *lr_flow_search_exactly(lr_flow *flow, lr_known_column *list, lr_text name);
lr_known_column *lr_flow_append(lr_flow *flow, lr_known_column **list, lr_version *value);

/* The column, which is assumed to exist if it may; or NULL. */
lr_known_column *lr_flow_find(lr_flow *flow, lr_text name);

/* The same, but one that cannot exist is reported and then assumed, so that one mistake gives one
 * finding. `is_optional` if the line has a use even without the column. */
lr_known_column *lr_flow_expect(lr_flow *flow, lr_text name, lr_span span, bool is_optional);

/* The known name that this one may be a slip for; its data is NULL if there is none. */
lr_text lr_flow_similar(lr_flow *flow, lr_text name);

void lr_flow_read(lr_flow *flow, lr_version *value);
void lr_flow_read_all(lr_flow *flow);

/* Notes that a value is lost, which may show the line that made it to be wasted. */
void lr_flow_discard(lr_flow *flow, const lr_version *value, lr_span span, const char *how);

/* Notes that a name is gone; `new_name` may be NULL. */
void lr_flow_depart(lr_flow *flow, const lr_name *name, const lr_name *new_name, lr_span span);
void lr_flow_remove(lr_flow *flow, lr_known_column *column, lr_span span);

/* Lets columns exist whose names fit the value's name. */
void lr_flow_open(lr_flow *flow, lr_version *value);

/* After a line that could have done anything. */
void lr_flow_forget(lr_flow *flow);

/* ---- effects.c, reshape.c ---- */

/* Where the current line has an argument, without its colon or quotes; of a list, the first item.
 */
lr_span lr_flow_place(const lr_flow *flow, size_t param);

void lr_flow_read_arguments(lr_flow *flow);
void lr_flow_write_results(lr_flow *flow);
void lr_flow_reshape(lr_flow *flow);

/* ---- expression.c ---- */

/* Reads and checks an argument of the current line, and gives its types. */
lr_types lr_flow_expression(lr_flow *flow, size_t param);

#endif
