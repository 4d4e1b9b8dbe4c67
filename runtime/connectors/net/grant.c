#include "runtime/connectors/net/grant.h"

#include "runtime/connectors/net/url.h"
#include "runtime/text/base64.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <time.h>

enum { ASSERTION_SECONDS = 3600, LARGEST_SIGNATURE_BYTES = 1024 };

static lr_status need(const json_t *file, const char *key, const char **out, lr_fault *fault)
{
    *out = json_string_value(json_object_get(file, key));
    return *out ? LR_OK : lr_fail(fault, LR_IO, "it has no `%s`", key);
}

static void append_base64url(lr_text bytes, lr_buffer *out)
{
    const size_t start = out->length;
    lr_base64_encode(bytes, out);
    while (out->length > start && out->data[out->length - 1] == '=')
        out->length--;
    for (char *c = out->data + start; c < out->data + out->length; c++)
        *c = (char)(*c == '+' ? '-' : *c == '/' ? '_' : *c);
}

/* Takes over the object. */
static void append_part(json_t *object, lr_buffer *out)
{
    char *text = json_dumps(object, JSON_COMPACT);
    if (text)
        append_base64url(lr_text_of(text), out);
    out->failed |= !text;
    free(text);
    json_decref(object);
}

/* Signs what the buffer holds from `start` on. */
static bool append_signature(const char *pem, size_t start, lr_buffer *out)
{
    BIO *source = BIO_new_mem_buf(pem, -1);
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    uint8_t signature[LARGEST_SIGNATURE_BYTES];
    size_t size = sizeof signature;
    const bool is_signed =
        key && signer && EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(signer, signature, &size, (const uint8_t *)out->data + start,
                       out->length - start) == 1;
    if (is_signed) {
        lr_buffer_put(out, '.');
        append_base64url((lr_text){ (const char *)signature, size }, out);
    }
    EVP_MD_CTX_free(signer);
    EVP_PKEY_free(key);
    BIO_free(source);
    return is_signed;
}

static lr_status write_assertion(const json_t *file, lr_buffer *form, lr_fault *fault)
{
    const char *email = NULL;
    const char *pem = NULL;
    LR_TRY(need(file, "client_email", &email, fault));
    LR_TRY(need(file, "private_key", &pem, fault));
    lr_url_append(form, "grant_type=", "urn:ietf:params:oauth:grant-type:jwt-bearer");
    lr_buffer_string(form, "&assertion=");
    const size_t start = form->length;
    const json_int_t now = time(NULL);
    append_part(json_pack("{ss ss sO*}", "alg", "RS256", "typ", "JWT", "kid",
                          json_object_get(file, "private_key_id")),
                form);
    lr_buffer_put(form, '.');
    append_part(json_pack("{ss ss ss sI sI}", "iss", email, "scope",
                          "https://www.googleapis.com/auth/cloud-platform", "aud", LR_TOKEN_SERVICE,
                          "iat", now, "exp", now + ASSERTION_SECONDS),
                form);
    LR_TRY(lr_buffer_status(form));
    return append_signature(pem, start, form)
               ? LR_OK
               : lr_fail(fault, LR_IO, "its `private_key` cannot sign");
}

static lr_status write_refresh(const json_t *file, lr_buffer *form, lr_fault *fault)
{
    static const char *const keys[] = { "client_id", "client_secret", "refresh_token" };
    lr_buffer_string(form, "grant_type=refresh_token");
    for (size_t i = 0; i < LR_COUNT(keys); i++) {
        const char *value = NULL;
        LR_TRY(need(file, keys[i], &value, fault));
        lr_buffer_printf(form, "&%s", keys[i]);
        lr_url_append(form, "=", value);
    }
    return LR_OK;
}

lr_status lr_grant_write(const json_t *file, lr_buffer *form, lr_fault *fault)
{
    const char *type = NULL;
    LR_TRY(need(file, "type", &type, fault));
    if (strcmp(type, "service_account") == 0)
        LR_TRY(write_assertion(file, form, fault));
    else if (strcmp(type, "authorized_user") == 0)
        LR_TRY(write_refresh(file, form, fault));
    else
        return lr_fail(fault, LR_IO,
                       "its type is `%.*s`; lariat reads `service_account` and `authorized_user`",
                       LR_SHOW(lr_text_of(type)));
    return lr_buffer_status(form);
}
