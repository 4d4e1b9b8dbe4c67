#include "runtime/base/limits.h"

#include "runtime/base/capacity.h"
#include "runtime/base/status.h"

#include <inttypes.h>

#define AS_DEFAULT(field, flag, value, what) .field = (value),
const lr_limits lr_default_limits = { LR_LIMITS(AS_DEFAULT) };

uint64_t lr_operator_memory(const lr_limits *limits)
{
    const uint64_t quarter = lr_usable_memory() / 4;
    return limits->memory == lr_default_limits.memory && quarter < limits->memory ? quarter
                                                                                  : limits->memory;
}

void lr_limit_describe(const lr_limits *limits, lr_limit passed, lr_fault *fault)
{
#define AS_ROW(field, flag, value, what) { limits->field, what, flag },
    const struct {
        uint64_t value;
        const char *what;
        const char *flag;
    } rows[] = { LR_LIMITS(AS_ROW) };
    lr_fault_set(fault, LR_FAULT_LIMIT, "more than %" PRIu64 " %s; %s raises the limit",
                 rows[passed].value, rows[passed].what, rows[passed].flag);
}
