/* Whether `copy` passes its records on as they are, or converts them. */
#pragma once

#include "compiler/plan.h"
#include "runtime/connectors/route.h"

/* Goes by the options, and by the names of the output and of every input file. It may set the
 * route's input format and raw encoder. The arena holds what it lists. */
lr_status lr_choose_copy_form(lr_route *route, bool has_schema, lr_arena *arena, lr_copy_form *out,
                              lr_fault *fault);
