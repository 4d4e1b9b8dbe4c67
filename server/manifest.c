#include "server/manifest.h"

#include "runtime/text/hex.h"
#include "server/values.h"

#include <openssl/sha.h>

enum { MAX_KEPT_VERSIONS = 20 };

static size_t count_of(const json_t *manifest)
{
    return json_array_size(json_object_get(manifest, "versions"));
}

static json_t *version_at(const json_t *manifest, size_t at)
{
    return json_array_get(json_object_get(manifest, "versions"), at);
}

static uint64_t number_at(const json_t *manifest, size_t at)
{
    return lr_member_count(version_at(manifest, at), "version");
}

uint64_t lr_manifest_current(const json_t *manifest)
{
    return lr_member_count(manifest, "version");
}

uint64_t lr_manifest_previous(const json_t *manifest)
{
    for (size_t i = 1; i < count_of(manifest); i++)
        if (number_at(manifest, i) == lr_manifest_current(manifest))
            return number_at(manifest, i - 1);
    return 0;
}

const json_t *lr_manifest_find(const json_t *manifest, uint64_t version)
{
    for (size_t i = 0; version > 0 && i < count_of(manifest); i++)
        if (number_at(manifest, i) == version)
            return version_at(manifest, i);
    return NULL;
}

static json_t *digest_of(lr_text bytes)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (!SHA256((const uint8_t *)bytes.data, bytes.length, digest))
        return NULL;
    lr_buffer digits = { 0 };
    lr_hex_encode((lr_text){ (const char *)digest, sizeof digest }, &digits);
    json_t *text = digits.failed ? NULL : json_stringn(digits.data, digits.length);
    lr_buffer_release(&digits);
    return text;
}

bool lr_version_is(const json_t *version, const lr_upload *upload)
{
    json_t *digest = digest_of(upload->source.text);
    const bool is_same = json_equal(digest, json_object_get(version, "sha256")) &&
                         json_equal(upload->defines, json_object_get(version, "defines"));
    json_decref(digest);
    return is_same;
}

json_t *lr_manifest_add(const json_t *manifest, const lr_upload *upload, const char *kind)
{
    const size_t count = count_of(manifest);
    const json_int_t number = count > 0 ? (json_int_t)number_at(manifest, count - 1) + 1 : 1;
    /* The version that was in use is the likeliest to be wanted back, however old it is. */
    const size_t oldest = number_at(manifest, 0) == lr_manifest_current(manifest) ? 1 : 0;
    json_t *versions = json_array();
    for (size_t i = 0; i < count; i++)
        if (count < MAX_KEPT_VERSIONS || i != oldest)
            lr_json_push(&versions, json_incref(version_at(manifest, i)));
    const lr_text bytes = upload->source.text;
    lr_json_push(&versions, json_pack("{s:I,s:s,s:I,s:o,s:o,s:O}", "version", number, "kind", kind,
                                      "bytes", (json_int_t)bytes.length, "sha256", digest_of(bytes),
                                      "created", lr_json_now(), "defines", upload->defines));
    return json_pack("{s:I,s:o}", "version", number, "versions", versions);
}

json_t *lr_manifest_choose(const json_t *manifest, uint64_t version)
{
    return json_pack("{s:I,s:O}", "version", (json_int_t)version, "versions",
                     json_object_get(manifest, "versions"));
}
