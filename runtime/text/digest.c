#include "runtime/text/digest.h"

#include "runtime/base/library.h"

/* See run_sha256. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <md2.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

/* Distributions leave MD2 out of OpenSSL. */
#define MD_FUNCTIONS(X) X(MD2Init) X(MD2Update) X(MD2Final)
LR_LIBRARY_DECLARE(lr_libmd, MD_FUNCTIONS);
LR_LIBRARY_DEFINE(lr_libmd, MD_FUNCTIONS, LR_SONAME_LIBMD)

struct lr_digest {
    EVP_MD *algorithm;
    const lr_libmd *libmd; /* in its place, for MD2 */
    bool is_sha256;
};

static void free_algorithm(void *algorithm)
{
    EVP_MD_free(algorithm);
}

lr_status lr_digest_find(lr_context *cx, const char *name, const lr_digest **out)
{
    lr_digest *digest = LR_NEW(&cx->arena, lr_digest);
    if (!(*out = digest))
        return LR_NOMEM;
    if (strcmp(name, "MD2") == 0)
        return (digest->libmd = lr_libmd_load(&cx->fault)) ? LR_OK : LR_REJECT;
    digest->is_sha256 = strcmp(name, "SHA-256") == 0;
    if (!(digest->algorithm = EVP_MD_fetch(NULL, name, NULL)))
        return lr_reject(cx, "this system's OpenSSL lacks %s", name);
    return lr_arena_defer(&cx->arena, free_algorithm, digest->algorithm);
}

static void free_hasher(void *state)
{
    EVP_MD_CTX_free(*(EVP_MD_CTX **)state);
}

static bool run_openssl(lr_context *cx, const EVP_MD *algorithm, lr_text bytes, uint8_t *out,
                        uint32_t *size)
{
    static const lr_local_kind hasher_kind = { sizeof(EVP_MD_CTX *), free_hasher };
    EVP_MD_CTX **hasher = lr_context_local(cx, &hasher_kind);
    if (hasher && !*hasher)
        *hasher = EVP_MD_CTX_new();
    return hasher && *hasher && EVP_DigestInit_ex2(*hasher, algorithm, NULL) &&
           EVP_DigestUpdate(*hasher, bytes.data, bytes.length) &&
           EVP_DigestFinal_ex(*hasher, out, size);
}

/* The general calls allocate and wipe a state for each value, which takes longer than hashing a
 * short one. So the commonest hash uses its own, older calls. */
static uint32_t run_sha256(lr_text bytes, uint8_t *out)
{
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, bytes.data, bytes.length);
    SHA256_Final(out, &state);
    return SHA256_DIGEST_LENGTH;
}

static void run_md2(const lr_libmd *libmd, lr_text bytes, uint8_t *out)
{
    MD2_CTX state;
    libmd->MD2Init(&state);
    libmd->MD2Update(&state, (const uint8_t *)bytes.data, (uint32_t)bytes.length);
    libmd->MD2Final(out, &state);
}

lr_status lr_digest_bytes(lr_context *cx, const lr_digest *digest, lr_text bytes, lr_text *out)
{
    uint8_t *result = lr_arena_alloc(&cx->arena, EVP_MAX_MD_SIZE);
    uint32_t size = MD2_DIGEST_LENGTH;
    if (!result)
        return LR_NOMEM;
    if (digest->libmd)
        run_md2(digest->libmd, bytes, result);
    else if (digest->is_sha256)
        size = run_sha256(bytes, result);
    else if (!run_openssl(cx, digest->algorithm, bytes, result, &size))
        return LR_NOMEM;
    *out = (lr_text){ (const char *)result, size };
    return LR_OK;
}

/* ---- HMAC ---- */

struct lr_hmac {
    EVP_MAC_CTX *state;
};

static void free_mac(void *state)
{
    EVP_MAC_CTX_free(state);
}

/* Takes over the state, which is NULL if it could not be made. */
static lr_status keep_mac(lr_arena *arena, EVP_MAC_CTX *state, lr_hmac **out)
{
    LR_TRY(state ? lr_arena_defer(arena, free_mac, state) : LR_NOMEM);
    lr_hmac *hmac = LR_NEW(arena, lr_hmac);
    if (!hmac)
        return LR_NOMEM;
    hmac->state = state;
    *out = hmac;
    return LR_OK;
}

lr_status lr_hmac_new(lr_context *cx, const char *digest, lr_text key, const lr_hmac **out)
{
    EVP_MAC *algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
    if (!algorithm)
        return lr_reject(cx, "this system's OpenSSL lacks HMAC");
    EVP_MAC_CTX *state = EVP_MAC_CTX_new(algorithm);
    EVP_MAC_free(algorithm);
    lr_hmac *hmac = NULL;
    LR_TRY(keep_mac(&cx->arena, state, &hmac));
    *out = hmac;
    const OSSL_PARAM settings[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, (char *)digest, 0),
        OSSL_PARAM_construct_end(),
    };
    return EVP_MAC_init(state, (const uint8_t *)key.data, key.length, settings)
               ? LR_OK
               : lr_reject(cx, "this system's OpenSSL refuses that key for HMAC with %s", digest);
}

lr_status lr_hmac_copy(lr_arena *arena, const lr_hmac *model, lr_hmac **out)
{
    return keep_mac(arena, EVP_MAC_CTX_dup(model->state), out);
}

lr_status lr_hmac_bytes(lr_context *cx, lr_hmac *hmac, lr_text bytes, lr_text *out)
{
    uint8_t *result = lr_arena_alloc(&cx->arena, EVP_MAX_MD_SIZE);
    size_t size = 0;
    /* Starting without a key keeps the one that the state has. */
    if (!result || !EVP_MAC_init(hmac->state, NULL, 0, NULL) ||
        !EVP_MAC_update(hmac->state, (const uint8_t *)bytes.data, bytes.length) ||
        !EVP_MAC_final(hmac->state, result, &size, EVP_MAX_MD_SIZE))
        return LR_NOMEM;
    *out = (lr_text){ (const char *)result, size };
    return LR_OK;
}
