/* The node of a source, whose built-in step makes a decoded record the row that Data Fusion gives.
 */
#pragma once

#include "compiler/fusion/plugin.h"

/* `format` is a file source's, or `message` or `json-message`. If it is empty, the source stands in
 * for another, and is read as the first recipe that takes its rows would read it. The step goes by
 * the properties that a file source has. */
lr_status lr_add_source(lr_lowering *l, lr_text format, lr_node_address address);
