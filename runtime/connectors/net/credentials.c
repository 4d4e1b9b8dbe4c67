#include "runtime/connectors/net/credentials.h"

#include "runtime/base/clock.h"
#include "runtime/connectors/net/grant.h"
#include "runtime/connectors/net/http.h"

#include <unistd.h>

enum {
    RENEW_EARLY_MS = 225000,
    RENEW_AGAIN_MS = 5000,
    REQUEST_MS = 15000,
    LARGEST_REPLY_BYTES = 64 << 10,
    MAX_REFUSED_TOKENS = 6,
    MAX_UNANSWERED_PROBES = 3,
};

struct lr_credentials {
    lr_arena arena;
    json_t *file;       /* NULL for the metadata server */
    const char *origin; /* the file's path, or the server's name */
    const char *url;

    pthread_mutex_t lock;
    lr_http http;
    lr_bearer bearer;
    int64_t renew_at;
    int64_t expires_at;
    uint32_t refused;    /* tokens in a row */
    uint32_t unanswered; /* requests before the first token */
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static const char *member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static lr_status read_file(lr_credentials *credentials, lr_fault *fault)
{
    /* The parser's own message may quote the key. */
    credentials->file = json_load_file(credentials->origin, 0, NULL);
    if (!credentials->file)
        return lr_fail(fault, LR_IO, "the credentials in %s are missing, unreadable or not JSON",
                       credentials->origin);
    const char *url = member(credentials->file, "token_uri");
    credentials->url = url ? url : LR_TOKEN_SERVICE;
    return LR_OK;
}

static lr_status find(lr_credentials *credentials, lr_fault *fault)
{
    credentials->origin = setting("GOOGLE_APPLICATION_CREDENTIALS");
    if (credentials->origin)
        return read_file(credentials, fault);

    const char *folder = setting("CLOUDSDK_CONFIG");
    const char *home = setting("HOME");
    credentials->origin =
        lr_arena_printf(&credentials->arena, "%s%s/application_default_credentials.json",
                        folder ? folder
                        : home ? home
                               : "",
                        folder ? "" : "/.config/gcloud");
    if (!credentials->origin)
        return LR_NOMEM;
    if (access(credentials->origin, F_OK) == 0)
        return read_file(credentials, fault);

    const char *host = setting("GCE_METADATA_HOST");
    credentials->origin = "the metadata server";
    credentials->url = lr_arena_printf(
        &credentials->arena, "http://%s/computeMetadata/v1/instance/service-accounts/default/token",
        host ? host : "metadata.google.internal");
    return credentials->url ? LR_OK : LR_NOMEM;
}

lr_status lr_credentials_new(lr_credentials **out, lr_fault *fault)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return LR_NOMEM;
    pthread_mutex_init(&(*out)->lock, NULL);
    const lr_status status = find(*out, fault);
    if (status != LR_OK) {
        lr_credentials_free(*out);
        *out = NULL;
    }
    return status;
}

void lr_credentials_free(lr_credentials *credentials)
{
    if (!credentials)
        return;
    lr_http_release(&credentials->http);
    json_decref(credentials->file);
    lr_arena_release(&credentials->arena);
    pthread_mutex_destroy(&credentials->lock);
    free(credentials);
}

const char *lr_credentials_quota_project(const lr_credentials *credentials)
{
    const char *project = setting("GOOGLE_CLOUD_QUOTA_PROJECT");
    return project ? project : member(credentials->file, "quota_project_id");
}

static lr_status take_token(lr_credentials *credentials, int32_t status, const json_t *reply,
                            lr_fault *fault)
{
    const char *token = member(reply, "access_token");
    if (status != LR_HTTP_OK || !token) {
        const char *error = member(reply, "error");
        return lr_fail(fault, lr_http_may_pass(status) ? LR_AGAIN : LR_IO, "HTTP %d, %.*s", status,
                       LR_SHOW(lr_text_of(error ? error : "no token")));
    }
    if ((size_t)snprintf(credentials->bearer.text, sizeof credentials->bearer.text, "Bearer %s",
                         token) >= sizeof credentials->bearer.text)
        return lr_fail(fault, LR_IO, "the token is too long");
    const json_t *seconds = json_object_get(reply, "expires_in");
    const int64_t life_ms =
        1000 * (int64_t)(int32_t)(json_is_string(seconds)
                                      ? strtol(json_string_value(seconds), NULL, 10)
                                      : json_integer_value(seconds));
    credentials->expires_at = lr_monotonic_ms() + life_ms;
    credentials->renew_at =
        credentials->expires_at - (life_ms > 2 * RENEW_EARLY_MS ? RENEW_EARLY_MS : life_ms / 2);
    return LR_OK;
}

static lr_status ask(lr_credentials *credentials, const lr_latch *cancel, lr_buffer *form,
                     lr_buffer *body, lr_fault *fault)
{
    const bool has_file = credentials->file != NULL;
    if (has_file)
        LR_TRY(lr_grant_write(credentials->file, form, fault));
    const lr_http_request request = {
        .method = has_file ? "POST" : "GET",
        .url = credentials->url,
        .headers = has_file
                       ? &(lr_http_header){ "Content-Type", "application/x-www-form-urlencoded" }
                       : &(lr_http_header){ "Metadata-Flavor", "Google" },
        .header_count = 1,
        .body = { form->data, form->length },
        .timeout_ms = REQUEST_MS,
        .max_reply_bytes = LARGEST_REPLY_BYTES,
        .may_use_proxy = has_file,
        .cancel = &cancel->is_raised,
    };
    int32_t http_status = 0;
    lr_status status = lr_http_send(&credentials->http, &request, &http_status, body, fault);
    if (status == LR_AGAIN && !has_file && !credentials->bearer.text[0] &&
        ++credentials->unanswered >= MAX_UNANSWERED_PROBES)
        return lr_fail(fault, LR_IO,
                       "it does not answer; outside Google Cloud, set "
                       "GOOGLE_APPLICATION_CREDENTIALS to a key file");
    LR_TRY(status);
    json_t *reply = json_loadb(lr_buffer_view(body).data, body->length, 0, NULL);
    status = take_token(credentials, http_status, reply, fault);
    json_decref(reply);
    return status;
}

static lr_status renew(lr_credentials *credentials, const lr_latch *cancel, lr_fault *fault)
{
    lr_buffer form = { 0 };
    lr_buffer body = { 0 };
    const lr_status status = ask(credentials, cancel, &form, &body, fault);
    lr_buffer_release(&form);
    lr_buffer_release(&body);
    if (status == LR_OK || status == LR_NOMEM)
        return status;
    if (lr_monotonic_ms() < credentials->expires_at) {
        credentials->renew_at = lr_monotonic_ms() + RENEW_AGAIN_MS;
        return LR_OK;
    }
    return lr_fail(fault, status == LR_AGAIN ? LR_AGAIN : LR_IO, "cannot get a token with %s: %s",
                   credentials->origin, fault->message);
}

lr_status lr_credentials_bearer(lr_credentials *credentials, const lr_latch *cancel, lr_bearer *out,
                                lr_fault *fault)
{
    pthread_mutex_lock(&credentials->lock);
    const lr_status status =
        lr_monotonic_ms() < credentials->renew_at ? LR_OK : renew(credentials, cancel, fault);
    *out = credentials->bearer;
    pthread_mutex_unlock(&credentials->lock);
    return status;
}

bool lr_credentials_report(lr_credentials *credentials, const lr_bearer *bearer, bool was_accepted)
{
    pthread_mutex_lock(&credentials->lock);
    if (was_accepted) {
        credentials->refused = 0;
    } else if (credentials->expires_at > 0 && strcmp(bearer->text, credentials->bearer.text) == 0) {
        credentials->renew_at = credentials->expires_at = 0;
        credentials->refused++;
    }
    const bool may_succeed = credentials->refused < MAX_REFUSED_TOKENS;
    pthread_mutex_unlock(&credentials->lock);
    return may_succeed;
}
