/* Message digests. */
#pragma once

#include "runtime/data/context.h"

typedef struct lr_digest lr_digest;

/* Takes `MD2`, or a name that OpenSSL knows, and rejects any other. The result lasts as long as
 * cx->arena, and threads may share it. */
lr_status lr_digest_find(lr_context *cx, const char *name, const lr_digest **out);

/* The result is in the record's arena. */
lr_status lr_digest_bytes(lr_context *cx, const lr_digest *digest, lr_text bytes, lr_text *out);

/* The state of HMAC with one digest and key. Threads may copy it at once, but only one may use it.
 */
typedef struct lr_hmac lr_hmac;

/* Takes a name that OpenSSL knows. Both results last as long as the arena. */
lr_status lr_hmac_new(lr_context *cx, const char *digest, lr_text key, const lr_hmac **out);
lr_status lr_hmac_copy(lr_arena *arena, const lr_hmac *model, lr_hmac **out);

/* The result is in the record's arena. */
lr_status lr_hmac_bytes(lr_context *cx, lr_hmac *hmac, lr_text bytes, lr_text *out);
