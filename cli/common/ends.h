/* A pipeline's source and sinks as the ends of a run. */
#ifndef LR_CLI_COMMON_ENDS_H
#define LR_CLI_COMMON_ENDS_H

#include "cli/command.h"
#include "compiler/load.h"

/* Fills in the route's outputs, and its input unless it has one. Heeds no obstacle. */
lr_status lr_route_pipeline_ends(lr_arena *arena, const lr_loaded *loaded, lr_route *route);

/* With its parents. One that cannot be made is reported when its file is opened. */
lr_status lr_make_folders(lr_arena *arena, const char *folder);

/* Both of those, unless an end that is needed has an obstacle, which it prints. */
lr_exit lr_route_pipeline(lr_arena *arena, const lr_loaded *loaded, lr_route *route);

#endif
