/* Where a service listens. */
#pragma once

#include "runtime/base/status.h"

#include <stdbool.h>

enum { LR_HOST_SIZE = 256, LR_PORT_SIZE = 6, LR_AUTHORITY_SIZE = LR_HOST_SIZE + 16 };

typedef struct lr_endpoint {
    bool uses_tls;
    char host[LR_HOST_SIZE];
    char port[LR_PORT_SIZE];
    char authority[LR_AUTHORITY_SIZE]; /* as it was written */
} lr_endpoint;

/* Takes `[http[s]://]HOST[:PORT][/]`. Without a scheme it is plain HTTP. */
bool lr_endpoint_parse(const char *address, lr_endpoint *out);
