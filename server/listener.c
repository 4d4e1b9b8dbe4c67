#include "server/listener.h"

#include "runtime/base/clock.h"
#include "server/router.h"
#include "server/socket.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Half of this is the largest piece of a body, and all of it is wiped after each request. */
    CONNECTION_BYTES = 128 << 10,
    SPARE_CONNECTIONS = 256, /* connections over the limit, which are accepted only to be refused */
    DRAIN_MS = 25000,
    DRAIN_POLL_MS = 10,
    SKIPPING_MS = 30000, /* for the rest of a body that has been refused */
};

#define AS_DEFAULT(field, flag, value, what) .field = (value),
const lr_http_limits lr_default_http_limits = { LR_HTTP_LIMITS(AS_DEFAULT) };

struct lr_listener {
    lr_listener_options settings;
    const lr_mhd *mhd;
    lr_socket socket;
    struct MHD_Daemon *daemon;
    atomic_uint connections; /* within the limit */
    atomic_uint requests;
    atomic_bool is_draining;
};

/* ---- Connections ---- */

/* A connection within the limit has a context, and a spare one has none. */
static void on_connection(void *user, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)connection;
    lr_listener *listener = user;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        listener->connections -= *context != NULL;
    } else if (listener->connections < listener->settings.limits->connections) {
        listener->connections++;
        *context = listener;
    }
}

static bool is_spare(const lr_request *request)
{
    return !request->mhd
                ->MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
                ->socket_context;
}

static int descriptor_of(const lr_request *request)
{
    return request->mhd
        ->MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

/* ---- One request ---- */

static bool check_size(const lr_listener *listener, lr_request *request, uint64_t size)
{
    const lr_http_limits *limits = listener->settings.limits;
    const bool is_streamed = request->endpoint->body_handler != NULL;
    const uint64_t maximum = is_streamed ? limits->body_bytes : limits->upload_bytes;
    if (size > maximum)
        lr_reply_error(request, LR_REPLY_TOO_LARGE, "the body is over %" PRIu64 " bytes (%s)",
                       maximum, is_streamed ? "--max-body" : "--max-upload");
    return size <= maximum;
}

static bool check_room(const lr_listener *listener, lr_request *request)
{
    if (request->endpoint->is_public)
        return true;
    if (listener->is_draining)
        lr_reply_error(request, LR_REPLY_UNAVAILABLE, "the server is shutting down");
    else if (is_spare(request))
        lr_reply_error(request, LR_REPLY_TOO_MANY,
                       "the server has %" PRIu64 " connections already (--max-connections)",
                       listener->settings.limits->connections);
    else
        return true;
    lr_reply_header(request, "Retry-After", "1");
    return false;
}

static void admit(const lr_listener *listener, lr_request *request)
{
    const lr_listener_options *settings = &listener->settings;
    const lr_http_route *endpoint = lr_find_endpoint(settings->tables, request);
    const char *length = lr_request_header(request, "Content-Length");
    if (lr_check_site(&settings->access, request) &&
        lr_check_token(&settings->access, endpoint, request) &&
        lr_route_request(settings->tables, endpoint, request) && check_room(listener, request) &&
        check_size(listener, request, length ? strtoull(length, NULL, 10) : 0) &&
        request->endpoint->body_handler) {
        request->has_begun_body_handler = true;
        request->endpoint->body_handler->begin(request);
    }
}

static enum MHD_Result send_reply(lr_request *request)
{
    if (request->code == 0)
        lr_reply_failure(request, LR_NOMEM, NULL);
    if (is_spare(request))
        lr_reply_header(request, "Connection", "close");
    request->is_reply_queued = true;
    return request->reply ? request->mhd->MHD_queue_response(request->connection, request->code,
                                                             request->reply)
                          : MHD_NO;
}

static enum MHD_Result begin(lr_listener *listener, lr_request *request)
{
    listener->requests++;
    request->mhd = listener->mhd;
    request->loader = listener->settings.loader;
    request->service = listener->settings.service;
    request->is_quiet = listener->settings.is_quiet;
    admit(listener, request);
    request->is_body_unread = request->code != 0;
    return request->is_body_unread ? send_reply(request) : MHD_YES;
}

/* The library cannot reply in the middle of a body, so a refusal waits for its end. */
static enum MHD_Result take(const lr_listener *listener, lr_request *request, lr_text piece)
{
    if (request->code != 0) {
        if (request->refused_at_ms == 0)
            request->refused_at_ms = lr_monotonic_ms();
        return lr_monotonic_ms() - request->refused_at_ms < SKIPPING_MS ? MHD_YES : MHD_NO;
    }
    request->received += piece.length;
    if (!check_size(listener, request, request->received))
        return MHD_YES;
    if (request->endpoint->body_handler)
        request->endpoint->body_handler->take(request, piece);
    else
        lr_buffer_text(&request->body, piece);
    return MHD_YES;
}

static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *size, void **context)
{
    (void)version;
    lr_request *request = *context;
    if (!request) {
        request = *context = malloc(sizeof *request);
        if (!request)
            return MHD_NO;
        *request = (lr_request){ .connection = connection, .method = method, .path = path };
        return begin(user, request);
    }
    if (*size > 0) {
        const lr_text taken = { piece, *size };
        *size = 0;
        return take(user, request, taken);
    }
    if (request->code == 0 && !request->body.failed)
        request->endpoint->handle(request);
    return send_reply(request);
}

/* A NUL would cut a name short and so make it another's. Left as it is, it is refused. */
static size_t unescape(void *user, struct MHD_Connection *connection, char *text)
{
    (void)connection;
    const lr_listener *listener = user;
    return strstr(text, "%00") ? strlen(text) : listener->mhd->MHD_http_unescape(text);
}

/* The library closes a silent connection without a word. */
static void say_timed_out(int descriptor)
{
    static const char body[] = "{\"error\":{\"status\":408,\"message\":\"the rest of the body did "
                               "not come in time (--max-idle)\"}}\n";
    (void)dprintf(descriptor,
                  "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n"
                  "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                  strlen(body), body);
}

static void on_completion(void *user, struct MHD_Connection *connection, void **context,
                          enum MHD_RequestTerminationCode ending)
{
    (void)connection;
    lr_listener *listener = user;
    lr_request *request = *context;
    if (!request)
        return;
    if (request->has_begun_body_handler)
        request->endpoint->body_handler->end(request);
    if (request->reply)
        request->mhd->MHD_destroy_response(request->reply);
    lr_buffer_release(&request->body);
    listener->requests--;
    if (ending == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED && !request->is_reply_queued)
        say_timed_out(descriptor_of(request));
    else if (ending == MHD_REQUEST_TERMINATED_COMPLETED_OK && request->is_body_unread)
        lr_socket_linger(descriptor_of(request), lr_monotonic_ms() + SKIPPING_MS);
    free(request);
    *context = NULL;
}

/* ---- Starting and stopping ---- */

static const char *secret_named(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

lr_access lr_access_from_environment(void)
{
    return (lr_access){ .token = secret_named("LARIAT_TOKEN"),
                        .push_token = secret_named("LARIAT_PUSH_TOKEN") };
}

lr_status lr_listener_new(const lr_listener_options *listening, lr_listener **out, lr_fault *fault)
{
    const lr_mhd *mhd = lr_mhd_load(fault);
    if (!mhd)
        return LR_IO;
    lr_listener *listener = calloc(1, sizeof *listener);
    if (!listener)
        return LR_NOMEM;
    const lr_status status = lr_socket_listen(listening->address, listening->access.token != NULL,
                                              &listener->socket, fault);
    if (status != LR_OK) {
        free(listener);
        return status;
    }
    listener->mhd = mhd;
    listener->settings = *listening;
    listener->settings.access.own_name = lr_host_of(listening->address);
    listener->settings.access.is_loopback = listener->socket.is_loopback;
    *out = listener;
    return LR_OK;
}

static unsigned int capped(uint64_t number)
{
    enum { MAX = 1000000 };
    return number < MAX ? (unsigned int)number : MAX;
}

lr_status lr_listener_start(lr_listener *listener, lr_fault *fault)
{
    const lr_http_limits *limits = listener->settings.limits;
    const struct MHD_OptionItem options[] = {
        { MHD_OPTION_LISTEN_SOCKET, listener->socket.descriptor },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES },
        { MHD_OPTION_CONNECTION_LIMIT, capped(limits->connections) + SPARE_CONNECTIONS },
        { MHD_OPTION_CONNECTION_TIMEOUT, capped(limits->idle_seconds) },
        { MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, listener },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completion, listener },
        { MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)unescape, listener },
        { MHD_OPTION_END },
    };
    /* Its threads inherit this mask, and so leave signals to the caller's. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    listener->daemon = listener->mhd->MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, listener, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return listener->daemon ? LR_OK
                            : lr_fail(fault, LR_IO, "cannot serve at %s", listener->socket.url);
}

const char *lr_listener_url(const lr_listener *listener)
{
    return listener->socket.url;
}

void lr_listener_drain(lr_listener *listener)
{
    listener->is_draining = true;
    const int64_t deadline = lr_monotonic_ms() + DRAIN_MS;
    while (listener->requests > 0 && lr_monotonic_ms() < deadline)
        (void)poll(NULL, 0, DRAIN_POLL_MS);
}

void lr_listener_free(lr_listener *listener)
{
    if (!listener)
        return;
    if (listener->daemon)
        listener->mhd->MHD_stop_daemon(listener->daemon);
    else
        close(listener->socket.descriptor);
    free(listener);
}
