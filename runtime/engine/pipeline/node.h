/* A stage that is ready to run, and what each kind of stage does to a row. */
#ifndef LR_ENGINE_PIPELINE_NODE_H
#define LR_ENGINE_PIPELINE_NODE_H

#include "runtime/engine/pipeline/pipeline.h"

/* Shared between threads. */
typedef struct lr_node {
    const lr_stage *stage;
    const struct lr_node *input; /* the first; NULL for the source */
    const lr_schema *schema;     /* NULL if the stage has none */
    uint32_t consumers;          /* stages on the way to an output that take its rows */
    bool is_collected;           /* such a stage takes what it rejects */
    lr_transform *recipe;
    lr_transform *precondition;
    const void *prepared; /* the kind's own */
} lr_node;

/* A node in one thread. */
typedef struct lr_node_run {
    const lr_node *node;
    lr_context *cx;
    const lr_origin *origin;
    void *recipe; /* the states of those two transforms */
    void *precondition;
    lr_buffer rows;    /* of this record: the lr_rows that it gave */
    lr_buffer refused; /* and the lr_refused_rows for its collectors */
} lr_node_run;

typedef struct lr_refused_row {
    lr_row row;
    lr_text message;
    lr_fault_code code;
    lr_text stage;
} lr_refused_row;

typedef struct lr_node_kind {
    /* Optional. Gives LR_INVALID for a bad setting. */
    lr_status (*prepare)(lr_node *node, lr_arena *arena, lr_fault *fault);

    /* As a transform's `apply`, with `out` starting as that one row. */
    lr_status (*apply)(const lr_node_run *run, lr_row *row, lr_rows *out);
} lr_node_kind;

extern const lr_node_kind lr_source_node, lr_wrangler_node, lr_projection_node;

/* `reader` is the Wrangler stage that is the first to see the source's fields, or NULL. */
lr_input_hint lr_source_hint(const lr_node *node, const lr_node *reader);

/* The one field that a Wrangler stage starts from; empty if it takes them all. */
lr_text lr_wrangler_field(const lr_stage *stage);

/* A row as a nested record, which may have no lazy cells. The row must last. */
lr_status lr_row_as_value(lr_context *cx, const lr_row *row, lr_value *out);

#endif
