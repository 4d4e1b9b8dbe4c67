#include "server/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

lr_text lr_host_of(const char *authority)
{
    if (authority[0] == '[')
        return (lr_text){ authority + 1, strcspn(authority + 1, "]") };
    return (lr_text){ authority, strcspn(authority, ":") };
}

typedef enum host_kind { NAME, LOOPBACK_ADDRESS, OTHER_ADDRESS } host_kind;

static host_kind kind_of(lr_text host)
{
    char text[INET6_ADDRSTRLEN] = "";
    if (host.length >= sizeof text)
        return NAME;
    memcpy(text, host.data, host.length);
    struct in_addr old;
    struct in6_addr new;
    if (inet_pton(AF_INET, text, &old) == 1)
        return ntohl(old.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ? LOOPBACK_ADDRESS
                                                                       : OTHER_ADDRESS;
    if (inet_pton(AF_INET6, text, &new) == 1)
        return IN6_IS_ADDR_LOOPBACK(&new) ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    return NAME;
}

bool lr_is_loopback_address(lr_text host)
{
    return kind_of(host) == LOOPBACK_ADDRESS;
}

/* This stops DNS rebinding: a page whose host name has been pointed at this machine still sends
 * that name. */
static bool is_expected(const lr_access *access, lr_text host)
{
    for (size_t i = 0; i < access->name_count; i++)
        if (lr_text_is_word(host, access->names[i]) || strcmp(access->names[i], LR_ANY_NAME) == 0)
            return true;
    const host_kind kind = kind_of(host);
    return kind == LOOPBACK_ADDRESS || (kind == OTHER_ADDRESS && !access->is_loopback) ||
           lr_text_is_word(host, "localhost") || lr_text_equal(host, access->own_name);
}

/* Either scheme will do, since a proxy may have ended TLS. */
static bool is_same_origin(const char *origin, const char *authority)
{
    const char *rest = strstr(origin, "://");
    return rest && authority && strcasecmp(rest + strlen("://"), authority) == 0;
}

bool lr_check_site(const lr_access *access, lr_request *request)
{
    const char *authority = lr_request_header(request, "Host");
    const char *origin = lr_request_header(request, "Origin");
    if (authority && !is_expected(access, lr_host_of(authority))) {
        lr_reply_error(
            request, LR_REPLY_FORBIDDEN,
            "this server is not known as `%.*s`; `lariat serve --server-name` adds a name",
            LR_SHOW(lr_host_of(authority)));
        return false;
    }
    if (origin && !is_same_origin(origin, authority)) {
        lr_reply_error(request, LR_REPLY_FORBIDDEN, "requests from other origins are refused");
        return false;
    }
    return true;
}

static void digest(const char *text, uint8_t out[SHA256_DIGEST_LENGTH])
{
    (void)SHA256((const uint8_t *)text, strlen(text), out);
}

/* Comparing digests gives away neither the secret's bytes nor its length. */
static bool is_secret(const char *given, const char *secret)
{
    if (!given || !secret)
        return false;
    uint8_t given_digest[SHA256_DIGEST_LENGTH] = { 0 };
    uint8_t secret_digest[SHA256_DIGEST_LENGTH] = { 1 }; /* unequal, should hashing fail */
    digest(given, given_digest);
    digest(secret, secret_digest);
    return CRYPTO_memcmp(given_digest, secret_digest, sizeof given_digest) == 0;
}

static const char *bearer_token(const lr_request *request)
{
    const lr_text scheme = LR_TEXT("Bearer ");
    const char *header = lr_request_header(request, "Authorization");
    return header && strncasecmp(header, scheme.data, scheme.length) == 0 ? header + scheme.length
                                                                          : NULL;
}

bool lr_check_token(const lr_access *access, const lr_http_route *endpoint, lr_request *request)
{
    if (!access->token || (endpoint && endpoint->is_public) ||
        is_secret(bearer_token(request), access->token))
        return true;
    if (endpoint && endpoint->takes_push_token &&
        is_secret(lr_request_query(request, "token"), access->push_token))
        return true;
    lr_reply_error(request, LR_REPLY_UNAUTHORIZED,
                   "send the server's LARIAT_TOKEN as `Authorization: Bearer TOKEN`");
    lr_reply_header(request, "WWW-Authenticate", "Bearer");
    return false;
}
