/* Following the columns of the inputs through a plan, once they are known. That tells a source
 * which values it need not fetch, a sink what table to make, and a writer what columns to expect.
 */
#pragma once

#include "runtime/engine/column_finder.h"

extern const lr_column_finder lr_plan_column_finder;
