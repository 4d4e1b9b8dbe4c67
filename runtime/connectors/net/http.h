/* A blocking HTTP client. It speaks only http and https, verifies TLS and follows no redirect. */
#pragma once

#include "runtime/base/buffer.h"
#include "runtime/connectors/net/latch.h"

enum {
    LR_HTTP_OK = 200,
    LR_HTTP_REDIRECT = 300,
    LR_HTTP_RESUME = 308,
    LR_HTTP_BAD_REQUEST = 400,
    LR_HTTP_UNAUTHORIZED = 401,
    LR_HTTP_FORBIDDEN = 403,
    LR_HTTP_NOT_FOUND = 404,
    LR_HTTP_TIMEOUT = 408,
    LR_HTTP_CONFLICT = 409,
    LR_HTTP_GONE = 410,
    LR_HTTP_PRECONDITION_FAILED = 412,
    LR_HTTP_TOO_MANY = 429,
    LR_HTTP_SERVER_ERROR = 500,
};

static inline bool lr_http_may_pass(int32_t status)
{
    return status == LR_HTTP_TIMEOUT || status == LR_HTTP_TOO_MANY ||
           status >= LR_HTTP_SERVER_ERROR;
}

typedef struct lr_http_header {
    const char *name;
    const char *value;
} lr_http_header;

typedef struct lr_http_request {
    const char *method;
    const char *url;
    const lr_http_header *headers;
    size_t header_count;
    lr_text body;       /* none if its data is NULL */
    int32_t timeout_ms; /* for the whole exchange; with 0 it lasts while its connection does */
    uint64_t max_reply_bytes;  /* once it is decompressed */
    bool may_use_proxy;        /* the one that `https_proxy` or the like names */
    bool keeps_encoding;       /* a gzip reply stays so */
    lr_buffer *reply_headers;  /* optional: gets their lines */
    const atomic_bool *cancel; /* optional: is looked at every second or so */
    const lr_latch *latch;     /* optional: in place of `cancel` */
    int32_t silence_seconds;   /* optional: give up once no byte has moved for this long */
} lr_http_request;

/* One thread's client, which keeps its connections open. It starts as zero. */
typedef struct lr_http {
    void *handle;
} lr_http;

void lr_http_release(lr_http *http);

/* Appends the reply's body, and gives LR_OK whatever its status. LR_AGAIN: no whole reply came, so
 * the request may or may not have been acted on. LR_IO: none will. LR_USAGE: a header is not sound.
 */
lr_status lr_http_send(lr_http *http, const lr_http_request *request, int32_t *status,
                       lr_buffer *body, lr_fault *fault);

/* A value among `reply_headers`; empty if there is none. */
lr_text lr_http_reply_header(const lr_buffer *headers, const char *name);

/* Gives LR_USAGE for a name or value that could pass for more than one header. */
lr_status lr_http_check_header(lr_http_header header, lr_fault *fault);

/* Where a request for a URL would go. */
typedef struct lr_http_target {
    const char *host; /* an IPv6 address has its brackets */
    const char *port;
} lr_http_target;

/* By the parser that sending uses. Gives LR_USAGE unless it is an http or https URL. */
lr_status lr_http_target_of(lr_arena *arena, const char *url, lr_http_target *out, lr_fault *fault);

/* The URL that a reference, such as a redirect's `Location`, stands for in a reply from `base`. */
lr_status lr_http_resolve(lr_arena *arena, const char *base, const char *reference,
                          const char **out, lr_fault *fault);

/* Each of the hosts is HOST, for any port, or HOST:PORT. */
bool lr_is_listed_target(const char *const *hosts, size_t count, lr_http_target target);
