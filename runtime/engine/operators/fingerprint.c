#include "runtime/engine/operators/fingerprint.h"

#include "runtime/base/clock.h"
#include "runtime/base/hash.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sys/mman.h>

static bool start_digests(lr_fingerprinter *self)
{
    self->digest = EVP_MD_CTX_new();
    return self->digest && RAND_bytes(self->salt, sizeof self->salt) == 1 &&
           EVP_DigestInit_ex2(self->digest, EVP_sha256(), NULL);
}

/* The last byte is one more than the length of a short key, or else has its high bit set. */
lr_status lr_fingerprint_of(lr_fingerprinter *self, lr_text key, lr_fingerprint *out)
{
    enum { LAST = sizeof *out - 1, HIGH_BIT = 0x80 };
    uint8_t bytes[EVP_MAX_MD_SIZE] = { 0 };
    if (key.length <= LAST) {
        memcpy(bytes, key.data, key.length);
        bytes[LAST] = (uint8_t)(key.length + 1);
    } else {
        if ((!self->digest && !start_digests(self)) ||
            !EVP_DigestInit_ex2(self->digest, NULL, NULL) ||
            !EVP_DigestUpdate(self->digest, self->salt, sizeof self->salt) ||
            !EVP_DigestUpdate(self->digest, key.data, key.length) ||
            !EVP_DigestFinal_ex(self->digest, bytes, NULL))
            return LR_NOMEM;
        bytes[LAST] |= HIGH_BIT;
    }
    memcpy(out, bytes, sizeof *out);
    return LR_OK;
}

void lr_fingerprinter_release(lr_fingerprinter *self)
{
    EVP_MD_CTX_free(self->digest);
    self->digest = NULL;
}

/* ---- Sets. The slots are searched linearly, and at most four fifths of them are used. ---- */

enum { FIRST_CAPACITY = 256 };

/* The slot that has the fingerprint, or else the free one where it belongs. */
static lr_fingerprint *find_slot(const lr_fingerprint_set *set, lr_fingerprint fingerprint)
{
    const uint64_t hash =
        lr_hash_text((lr_text){ (const char *)&fingerprint, sizeof fingerprint }, set->seed);
    size_t at = (size_t)((__uint128_t)hash * set->capacity >> 64);
    while (set->slots[at] != 0 && set->slots[at] != fingerprint)
        at = at + 1 < set->capacity ? at + 1 : 0;
    return &set->slots[at];
}

/* The slots are mapped, so that the system has them back at once for DuckDB, which does not use
 * malloc. Huge pages spare a large set most of its page faults and address lookups. */
static bool grow(lr_fingerprint_set *set)
{
    const size_t room = set->max_memory / sizeof *set->slots - set->capacity;
    const size_t wanted = set->capacity > 0 ? 2 * set->capacity : FIRST_CAPACITY;
    lr_fingerprint_set larger = *set;
    larger.capacity = wanted < room ? wanted : room;
    if (larger.capacity <= set->capacity + FIRST_CAPACITY / 2)
        return false;
    const size_t size = larger.capacity * sizeof *set->slots;
    larger.slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger.slots == MAP_FAILED)
        return false;
    (void)madvise(larger.slots, size, MADV_HUGEPAGE);
    if (set->capacity == 0)
        larger.seed = lr_hash_mix((uintptr_t)larger.slots, (uint64_t)lr_monotonic_ns());
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i] != 0)
            *find_slot(&larger, set->slots[i]) = set->slots[i];
    lr_fingerprint_set_release(set);
    *set = larger;
    return true;
}

lr_set_result lr_fingerprint_set_add(lr_fingerprint_set *set, lr_fingerprint fingerprint)
{
    if (!set->is_full && set->count >= set->capacity / 5 * 4 && !grow(set))
        set->is_full = true;
    if (set->capacity == 0)
        return LR_SET_IS_FULL;
    lr_fingerprint *slot = find_slot(set, fingerprint);
    if (*slot != 0)
        return LR_SET_HAS_IT;
    if (set->is_full)
        return LR_SET_IS_FULL;
    *slot = fingerprint;
    set->count++;
    return LR_SET_ADDED;
}

void lr_fingerprint_set_release(lr_fingerprint_set *set)
{
    if (set->slots)
        (void)munmap(set->slots, set->capacity * sizeof *set->slots);
    *set = (lr_fingerprint_set){ set->max_memory };
}
