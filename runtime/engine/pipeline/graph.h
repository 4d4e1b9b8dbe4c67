/* The inside of a pipeline's transform. */
#ifndef LR_ENGINE_PIPELINE_GRAPH_H
#define LR_ENGINE_PIPELINE_GRAPH_H

#include "runtime/engine/pipeline/node.h"

typedef struct lr_graph {
    lr_transform transform;
    lr_pipeline_options options;
    lr_arena arena;
    lr_node *nodes; /* one for each stage */
    uint32_t count;
    bool learns; /* some recipe reads a header */
} lr_graph;

/* Stages that lead to no output do not run. */
static inline bool lr_node_is_live(const lr_node *node)
{
    return node->consumers > 0 || node->is_collected || lr_stage_is_output(node->stage);
}

/* NULL for a collector or a sink. */
const lr_node_kind *lr_node_kind_of(const lr_node *node);

lr_status lr_graph_start(lr_transform *transform, lr_context *cx, void **out, lr_fault *fault);
void lr_graph_finish(lr_transform *transform, void *state);
lr_status lr_graph_apply(void *state, lr_row *record, lr_rows *out);
lr_status lr_graph_enter(void *state, lr_origin *origin);
bool lr_graph_has_learnt(const lr_transform *transform, const lr_origin *origin);

#endif
