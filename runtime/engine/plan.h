/* A plan is what every kind of program compiles to: a recipe, a Data Fusion export, a JavaScript
 * function or a plain copy. It is a graph of nodes, listed so that every edge points forward:
 *
 *     source ──▶ steps ──rows───▶ steps ──▶ sink
 *                  └─────errors─▶ steps ──▶ sink
 *
 * A builder adds nodes and then calls lr_plan_complete. From then on the plan is read-only, and
 * threads and runs share it. All that changes during a run is in the executors and operators. */
#pragma once

#include "runtime/base/vector.h"
#include "runtime/engine/operator.h"
#include "runtime/engine/operators/columns.h"
#include "runtime/engine/selection.h"
#include "runtime/formats/output_formats.h"
#include "runtime/formats/read_options.h"

typedef enum lr_node_kind {
    LR_NODE_SOURCE,
    LR_NODE_STEPS, /* treats each row that it gets as a record of its own */
    LR_NODE_OPERATOR,
    LR_NODE_SINK,
} lr_node_kind;

typedef enum lr_port {
    LR_PORT_ROWS,
    LR_PORT_ERRORS, /* the rows that a node rejected, as they were when they reached it */
} lr_port;

typedef struct lr_edge {
    uint32_t from; /* an earlier node */
    lr_port port;
    bool is_read_first; /* the files that lead here are read before any other source */
} lr_edge;

/* The programs that a node may have, in the order in which they run. */
typedef enum lr_part {
    LR_PART_BUILT_IN,     /* a step that lariat supplies, such as a projection */
    LR_PART_PRECONDITION, /* filters out the rows that the recipe is to skip */
    LR_PART_RECIPE,
    LR_PART_FIT, /* gives the rows the node's schema */
    LR_PART_COUNT,
} lr_part;

/* What a node does with a row that fails. A row that `send-to-error` rejects never stops the run,
 * and always goes to the error port if that is connected. */
typedef enum lr_error_policy {
    LR_ON_ERROR_REJECT,
    LR_ON_ERROR_USE_PORT,
    LR_ON_ERROR_STOP,
    LR_ON_ERROR_REJECT_ALL, /* the record's other rows go no further either, as within a recipe */
} lr_error_policy;

/* The columns that a node adds to the rows from an error port. An empty name adds none. */
typedef struct lr_error_columns {
    lr_text message;
    lr_text code;
    lr_text node;
} lr_error_columns;

/* Where a source reads or a sink writes, unless the run says otherwise. Zero will do for each. */
typedef struct lr_node_address {
    const char *text;            /* a path or a URL */
    const char *unusable_reason; /* why the address cannot be used */
    const char *encoding;        /* of a source that is not UTF-8 */
    const char *folder;          /* of a sink: a local folder that must be made first */
    const lr_output_format *format;
    const char *codec; /* of a sink whose format compresses inside */
    bool omits_header;
    lr_text delimiter;        /* of a sink of CSV, if it is not the comma */
    lr_text key_column;       /* of a sink that is a Kafka topic */
    const char *content_type; /* of a sink that is an object in a bucket */
    lr_selection selection; /* of a source; it does not apply to an input that replaces this one */
    bool is_replaced;       /* the run says otherwise than the export */
    struct lr_held_rows *held_rows; /* for the address that stands for those */
} lr_node_address;

/* How an operator's rows are divided by time. Its first key is then the start of a row's window. */
#define LR_WINDOW_START LR_TEXT("window_start")
typedef struct lr_window {
    int64_t length_ms; /* 0 if they are not */
    int64_t quiet_ms;  /* on a queue, how long a window must have had no row before it closes */
    /* If not 0, a queue's rows are divided by when they arrive instead, and have no such key. A
     * window then ends at every multiple of this. */
    int64_t slide_ms;
} lr_window;

struct lr_node;

/* Makes an operator's state for one run. If `out` has `ops` after a failure, it is still freed. */
typedef lr_status lr_operator_opener(const struct lr_node *node,
                                     const lr_operator_environment *environment, lr_operator *out,
                                     lr_fault *fault);

typedef struct lr_node {
    lr_node_kind kind;
    const char *name;
    LR_VECTOR(lr_edge) inputs;
    const lr_schema *schema; /* that the node declares for its rows; may be NULL */

    /* For sources and steps. Any of the programs may be NULL. */
    const lr_program *parts[LR_PART_COUNT];
    lr_error_policy on_error;
    lr_error_columns error_columns;
    /* Optional. Gives the code with which a directive's failure goes to the error port as if by
     * `send-to-error`, or 0 if it goes by `on_error`. */
    int32_t (*port_code_of)(const char *directive);
    bool emits_errors; /* its built-in step may call lr_emit_error */

    /* For sources and sinks. */
    lr_node_address address;
    lr_input_hint hint; /* how a source is read when the user does not say */
    bool takes_bytes;   /* a source gives each record unread, as bytes in `body` */
    bool is_fitted;     /* the rows that reach a sink already have its schema */

    /* For operators, which also have `on_error`. */
    lr_operator_opener *open;
    const void *settings;
    const char *operation;       /* for listings: "join", "group" */
    const lr_step *step;         /* the line of a recipe that it stands for; may be NULL */
    const lr_column_list *reads; /* optional: the summary names those that no row had */
    lr_window window;
    bool joins_inputs; /* it holds the input that ends first, so small files are read first */
    bool passes_rows;  /* some rows go on at once, as part of their record */

    /* Set by lr_plan_complete. */
    bool is_live;          /* it leads to a sink, so it runs */
    bool has_error_edge;   /* a live node takes its errors */
    bool is_read_first;    /* it leads to an edge that is */
    uint32_t row_edges;    /* how many edges take its rows to live nodes */
    uint32_t header_count; /* of a source or an operator: the headers that its records teach */
    bool *reaches;         /* of the same: for each node, whether its records can get there */
} lr_node;

typedef LR_VECTOR(const lr_node *) lr_node_list;

typedef struct lr_plan {
    lr_context *cx; /* its arena holds everything here, and frees what the plan has adopted */
    uint64_t id;    /* never used twice in a process */
    LR_VECTOR(lr_node) nodes;
    bool has_stages;  /* the user named the nodes, so messages and error records name them too */
    bool counts_rows; /* the statistics are to say how many rows each node gave */
    lr_settings read_settings; /* that its program stores, and which have been checked */
    int64_t batch_ms; /* if not 0, the window by arrival of a queue's operators that have none */
    const struct lr_column_finder *finder; /* optional: the analysis; see column_finder.h */

    /* Set by lr_plan_complete. A sink without inputs is left out. */
    lr_node_list sources;
    lr_node_list operators;
    lr_node_list sinks;
    bool has_join; /* a node `joins_inputs` */
} lr_plan;

lr_plan *lr_plan_new(void);
void lr_plan_free(lr_plan *plan);

/* Has the program freed with the plan, or at once if this fails. */
lr_status lr_plan_adopt(lr_plan *plan, lr_program *program);

/* Appends a node, which takes the rows of the last one unless it is a source. */
lr_status lr_plan_append(lr_plan *plan, lr_node node);

/* Makes a program of one step that no recipe can name. `prepared` must last as long as the plan. */
lr_status lr_plan_built_in(lr_plan *plan, const lr_directive *directive, const void *prepared,
                           const lr_program **out);

/* Gives LR_INVALID if the plan has no sink. */
lr_status lr_plan_complete(lr_plan *plan, lr_fault *fault);

static inline uint32_t lr_node_number(const lr_plan *plan, const lr_node *node)
{
    return (uint32_t)(node - plan->nodes.items);
}

/* How to read one of its sources: by the run's options, then by the stored ones and the hint. */
lr_read_options lr_plan_read_options(const lr_plan *plan, const lr_node *source,
                                     lr_read_options given);

/* The source that INPUT stands for. */
static inline const lr_node *lr_plan_input(const lr_plan *plan)
{
    return plan->sources.items[0];
}
