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

/* ---- Sets ----
 *
 * The slots are searched linearly, and at most four fifths of them are used. Each has a tag of one
 * byte, which is 0 if it is free and otherwise part of its hash. The tags are together after the
 * slots, so a search for a new fingerprint seldom has to wait for more than that small array. */

enum { FIRST_CAPACITY = 240, SLOT_SIZE = sizeof(lr_fingerprint) + 1 };

typedef struct place {
    size_t slot;
    uint8_t tag;
} place;

static uint8_t *tags_of(const lr_fingerprint_set *set)
{
    return (uint8_t *)(set->slots + set->capacity);
}

/* The slot that has the fingerprint, or else the free one where it belongs. */
static place find_place(const lr_fingerprint_set *set, lr_fingerprint fingerprint)
{
    const lr_text bytes = { (const char *)&fingerprint, sizeof fingerprint };
    const uint64_t hash = lr_hash_text(bytes, set->seed);
    const uint8_t *tags = tags_of(set);
    const uint8_t tag = (uint8_t)(1 + (uint32_t)hash % UINT8_MAX);
    size_t at = (size_t)((__uint128_t)hash * set->capacity >> 64);
    while (tags[at] != 0 && (tags[at] != tag || set->slots[at] != fingerprint))
        at = at + 1 < set->capacity ? at + 1 : 0;
    return (place){ at, tag };
}

static void put(lr_fingerprint_set *set, place at, lr_fingerprint fingerprint)
{
    tags_of(set)[at.slot] = at.tag;
    set->slots[at.slot] = fingerprint;
    set->count++;
}

/* The slots are mapped, so that the system has them back at once for DuckDB, which does not use
 * malloc. Huge pages spare a large set most of its page faults and address lookups. */
static bool grow(lr_fingerprint_set *set)
{
    const size_t room = set->max_memory / SLOT_SIZE - set->capacity;
    const size_t wanted = set->capacity > 0 ? 2 * set->capacity : FIRST_CAPACITY;
    lr_fingerprint_set larger = { set->max_memory, .capacity = wanted < room ? wanted : room };
    if (larger.capacity <= set->capacity + FIRST_CAPACITY / 2)
        return false;
    const size_t size = larger.capacity * SLOT_SIZE;
    larger.slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger.slots == MAP_FAILED)
        return false;
    (void)madvise(larger.slots, size, MADV_HUGEPAGE);
    /* With the same seed the fingerprints keep their order, so they are moved in one sweep. */
    larger.seed = set->capacity > 0
                      ? set->seed
                      : lr_hash_mix((uintptr_t)larger.slots, (uint64_t)lr_monotonic_ns());
    for (size_t i = 0; i < set->capacity; i++)
        if (tags_of(set)[i] != 0)
            put(&larger, find_place(&larger, set->slots[i]), set->slots[i]);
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
    const place at = find_place(set, fingerprint);
    if (tags_of(set)[at.slot] != 0)
        return LR_SET_HAS_IT;
    if (set->is_full)
        return LR_SET_IS_FULL;
    put(set, at, fingerprint);
    return LR_SET_ADDED;
}

void lr_fingerprint_set_release(lr_fingerprint_set *set)
{
    if (set->slots)
        (void)munmap(set->slots, set->capacity * SLOT_SIZE);
    *set = (lr_fingerprint_set){ set->max_memory };
}
