#include "api/handles.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const char *lariat_version(void)
{
    return PACKAGE_VERSION;
}

lariat_status lr_public_status(lr_status status, lr_fault *fault)
{
    switch (status) {
    case LR_OK:
        return LARIAT_OK;
    case LR_INVALID:
        return LARIAT_BAD_PROGRAM;
    case LR_USAGE:
        return LARIAT_BAD_USAGE;
    case LR_CANCELLED:
        return lr_fail(fault, LARIAT_STOPPED, "a receiver stopped the input");
    case LR_NOMEM:
        return lr_fail(fault, LARIAT_NO_MEMORY, "out of memory");
    default:
        return LARIAT_BAD_INPUT;
    }
}

lr_status lr_setting_number(const char *option, const char *value, uint64_t least, uint64_t *out,
                            lr_fault *fault)
{
    char *end = NULL;
    errno = 0;
    const uint64_t number = strtoull(value, &end, 10);
    if (!lr_is_digit(value[0]) || *end || errno != 0 || number < least || number > INT64_MAX)
        return lr_fail(fault, LR_USAGE, "%s needs a whole number from %" PRIu64 " up, not `%s`",
                       option, least, value);
    *out = number;
    return LR_OK;
}
