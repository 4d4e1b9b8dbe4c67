/* One HTTP request, with its redirects and retries. */
#pragma once

#include "runtime/connectors/guard.h"
#include "runtime/connectors/net/http.h"

typedef struct lr_fetch {
    lr_http_request request;
    bool follows_redirects;
    uint32_t retries;      /* of a request that got no reply, or one whose status may pass */
    const lr_guard *guard; /* is asked about the URL, and about each that it redirects to */
} lr_fetch;

/* Gives the body, in the arena, of a reply whose status is one of success. A message names only the
 * host, since the rest of a URL may be a secret. */
lr_status lr_fetch_body(lr_arena *arena, const lr_fetch *fetch, lr_text *out, lr_fault *fault);
