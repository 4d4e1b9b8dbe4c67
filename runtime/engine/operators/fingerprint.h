/* A fingerprint stands for a key of any length in 16 bytes, where only equality matters.
 *
 * A short key is its own fingerprint. That of a longer key is 127 bits of a SHA-256 digest, with a
 * random salt that no input can allow for. The chance that any two of a billion different keys have
 * the same one is below 1 in 10^20. */
#pragma once

#include "runtime/base/slice.h"
#include "runtime/base/status.h"

typedef __uint128_t lr_fingerprint __attribute__((aligned(8)));

/* Only fingerprints from one of these can be compared. A zeroed one is ready. */
typedef struct lr_fingerprinter {
    struct evp_md_ctx_st *digest;
    uint8_t salt[16];
} lr_fingerprinter;

lr_status lr_fingerprint_of(lr_fingerprinter *self, lr_text key, lr_fingerprint *out);
void lr_fingerprinter_release(lr_fingerprinter *self);

/* A hash set that never holds more than its memory, even while it grows. */
typedef struct lr_fingerprint_set {
    size_t max_memory; /* the rest starts as zero */
    lr_fingerprint *slots;
    size_t capacity;
    size_t count;
    uint64_t seed;
    bool is_full;
} lr_fingerprint_set;

typedef enum lr_set_result {
    LR_SET_ADDED,
    LR_SET_HAS_IT,
    LR_SET_IS_FULL, /* it lacks the fingerprint, and will never take another */
} lr_set_result;

lr_set_result lr_fingerprint_set_add(lr_fingerprint_set *set, lr_fingerprint fingerprint);
void lr_fingerprint_set_release(lr_fingerprint_set *set);
