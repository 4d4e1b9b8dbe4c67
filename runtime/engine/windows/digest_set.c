#include "runtime/engine/windows/digest_set.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

lr_hash_key lr_digest_of(lr_text identity)
{
    return (lr_hash_key){ lr_hash_text(identity, UINT64_C(0x243F6A8885A308D3)) | 1,
                          lr_hash_text(identity, UINT64_C(0xA4093822299F31D0)) };
}

/* The slot that has the digest, or else the free one that it belongs in. */
static lr_hash_key *slot_for(const lr_digest_set *set, lr_hash_key digest)
{
    for (size_t at = digest.second;; at++) {
        lr_hash_key *slot = &set->slots[at & (set->capacity - 1)];
        if (slot->first == 0 || (slot->first == digest.first && slot->second == digest.second))
            return slot;
    }
}

bool lr_digest_set_has(const lr_digest_set *set, lr_hash_key digest)
{
    return set->count > 0 && slot_for(set, digest)->first != 0;
}

static lr_status grow(lr_digest_set *set)
{
    const size_t capacity = set->capacity > 0 ? 2 * set->capacity : FIRST_CAPACITY;
    const lr_digest_set larger = { calloc(capacity, sizeof *set->slots), set->count, capacity };
    if (!larger.slots)
        return LR_NOMEM;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].first != 0)
            *slot_for(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
    return LR_OK;
}

lr_status lr_digest_set_add(lr_digest_set *set, lr_hash_key digest)
{
    if (4 * set->count >= 3 * set->capacity)
        LR_TRY(grow(set));
    lr_hash_key *slot = slot_for(set, digest);
    if (slot->first != 0)
        return LR_DROP;
    *slot = digest;
    set->count++;
    return LR_OK;
}

void lr_digest_set_release(lr_digest_set *set)
{
    free(set->slots);
    *set = (lr_digest_set){ 0 };
}
