/* Every directive and function that lariat has. */
#pragma once

#include "runtime/vm/registry.h"

extern const lr_registry lr_stdlib;
