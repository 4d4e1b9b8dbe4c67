/* A Data Fusion export to a graph of stages. */
#pragma once

#include "compiler/fusion/stages.h"

/* Puts the stages in the order that records pass through them. Unless `is_whole`, the connections
 * are not checked and the stages stay in the export's order, which is only fit for
 * lr_stage_graph_isolate. LR_INVALID comes with diagnostics, which point into the JSON. */
lr_status lr_import(lr_text json, const lr_limits *limits, bool is_whole,
                    lr_diagnostics *diagnostics, lr_stage_graph **out);
