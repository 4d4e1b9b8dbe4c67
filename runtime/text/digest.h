/* Message digests. */
#pragma once

#include "runtime/data/context.h"

typedef struct lr_digest lr_digest;

/* Takes `MD2`, or a name that OpenSSL knows, and rejects any other. The result lasts as long as
 * cx->arena, and threads may share it. */
lr_status lr_digest_find(lr_context *cx, const char *name, const lr_digest **out);

/* The result is in the record's arena. */
lr_status lr_digest_bytes(lr_context *cx, const lr_digest *digest, lr_text bytes, lr_text *out);
