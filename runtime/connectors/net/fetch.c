#include "runtime/connectors/net/fetch.h"

#include "runtime/base/clock.h"

#include <poll.h>

enum { MAX_REDIRECTS = 10, NAP_MS = 100, FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 10000 };
enum { HTTP_TEMPORARY_REDIRECT = 307, HTTP_PERMANENT_REDIRECT = 308 };

typedef struct fetcher {
    lr_arena *arena;
    const lr_fetch *fetch;
    lr_http http;
    lr_buffer body;
    lr_buffer headers;
    lr_fault *fault;
} fetcher;

static bool is_cancelled(const lr_http_request *request)
{
    return request->cancel && atomic_load(request->cancel);
}

static lr_status send_once(fetcher *f, lr_http_request request, lr_http_target *target,
                           int32_t *code)
{
    const lr_status parsed = lr_http_target_of(f->arena, request.url, target, f->fault);
    LR_TRY(parsed == LR_USAGE ? lr_fail(f->fault, LR_IO, "the URL is not an http or https one")
                              : parsed);
    LR_TRY(lr_guard_confine(f->fetch->guard, f->arena, request.url, LR_REACH_WEB, &request.url,
                            f->fault));
    lr_buffer_clear(&f->body);
    lr_buffer_clear(&f->headers);
    request.reply_headers = &f->headers;
    const lr_status status = lr_http_send(&f->http, &request, code, &f->body, f->fault);
    if (status == LR_OK || status == LR_NOMEM)
        return status;
    return lr_fail(f->fault, status, "%s:%s: %s", target->host, target->port, f->fault->message);
}

/* The headers may hold credentials, so they only go to the host and port that they were meant for.
 */
static lr_status redirect(fetcher *f, lr_http_target from, int32_t code, lr_text location,
                          lr_http_request *request)
{
    lr_http_target to;
    const char *reference = lr_arena_copy(f->arena, location);
    LR_TRY(reference ? lr_http_resolve(f->arena, request->url, reference, &request->url, f->fault)
                     : LR_NOMEM);
    LR_TRY(lr_http_target_of(f->arena, request->url, &to, f->fault));
    if (strcasecmp(from.host, to.host) != 0 || strcmp(from.port, to.port) != 0)
        request->header_count = 0;
    if (code != HTTP_TEMPORARY_REDIRECT && code != HTTP_PERMANENT_REDIRECT &&
        strcmp(request->method, "HEAD") != 0) {
        request->method = "GET";
        request->body = (lr_text){ 0 };
    }
    return LR_OK;
}

/* Gives LR_AGAIN for a failure that may pass. */
static lr_status attempt(fetcher *f)
{
    lr_http_request request = f->fetch->request;
    for (uint32_t redirects = 0;; redirects++) {
        lr_http_target target;
        int32_t code = 0;
        LR_TRY(send_once(f, request, &target, &code));
        if (code < LR_HTTP_REDIRECT)
            return LR_OK;
        const lr_text location = lr_http_reply_header(&f->headers, "Location");
        if (code >= LR_HTTP_BAD_REQUEST || location.length == 0 || !f->fetch->follows_redirects)
            return lr_fail(f->fault, lr_http_may_pass(code) ? LR_AGAIN : LR_IO,
                           "%s:%s answered with HTTP status %d", target.host, target.port, code);
        if (redirects == MAX_REDIRECTS)
            return lr_fail(f->fault, LR_IO, "%s:%s redirects more than %d times", target.host,
                           target.port, MAX_REDIRECTS);
        LR_TRY(redirect(f, target, code, location, &request));
    }
}

lr_status lr_fetch_body(lr_arena *arena, const lr_fetch *fetch, lr_text *out, lr_fault *fault)
{
    fetcher f = { arena, fetch, .body.arena = arena, .headers.arena = arena, .fault = fault };
    lr_status status = attempt(&f);
    int64_t pause_ms = FIRST_PAUSE_MS;
    for (uint32_t retried = 0; status == LR_AGAIN && retried < fetch->retries; retried++) {
        for (int64_t slept = 0; slept < pause_ms && !is_cancelled(&fetch->request); slept += NAP_MS)
            (void)poll(NULL, 0, NAP_MS);
        if (is_cancelled(&fetch->request))
            break;
        pause_ms = lr_next_pause(pause_ms, LONGEST_PAUSE_MS);
        status = attempt(&f);
    }
    lr_http_release(&f.http);
    *out = lr_buffer_view(&f.body);
    return status == LR_AGAIN ? LR_IO : status;
}
