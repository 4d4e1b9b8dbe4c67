/* A set of identities, each kept as a hash so wide that no two are expected to share one. */
#pragma once

#include "runtime/base/hash_map.h"

/* Never all zero. */
lr_hash_key lr_digest_of(lr_text identity);

/* A zeroed set is empty. */
typedef struct lr_digest_set {
    lr_hash_key *slots; /* zero where they are free */
    size_t count;
    size_t capacity; /* a power of two */
} lr_digest_set;

bool lr_digest_set_has(const lr_digest_set *set, lr_hash_key digest);

/* Gives LR_DROP if the digest is there already. */
lr_status lr_digest_set_add(lr_digest_set *set, lr_hash_key digest);

/* Leaves it empty and ready for use. */
void lr_digest_set_release(lr_digest_set *set);
