#include "server/socket.h"

#include "runtime/base/clock.h"
#include "server/access.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_port(const char *text)
{
    char *end = NULL;
    return lr_is_digit(text[0]) && strtoul(text, &end, 10) <= UINT16_MAX && *end == '\0';
}

static lr_status look_up(const char *address, struct addrinfo **out, lr_fault *fault)
{
    const lr_text host = lr_host_of(address);
    const char *colon = strchr(host.data + host.length, ':');
    if (!colon || host.length == 0 || !is_port(colon + 1))
        return lr_fail(fault, LR_USAGE, "an address to listen at is HOST:PORT, not `%s`", address);
    char name[NI_MAXHOST];
    (void)snprintf(name, sizeof name, "%.*s", (int)host.length, host.data);
    const int error =
        getaddrinfo(name, colon + 1, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, out);
    if (error != 0)
        return lr_fail(fault, LR_IO, "cannot listen at %s: %s", address, gai_strerror(error));
    return LR_OK;
}

static void describe(const struct addrinfo *place, lr_socket *out)
{
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    (void)getnameinfo(place->ai_addr, place->ai_addrlen, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    (void)snprintf(out->url, sizeof out->url,
                   place->ai_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
    out->is_loopback = lr_is_loopback_address(lr_text_of(host));
}

static lr_status bind_to(struct addrinfo *place, bool may_be_public, lr_socket *out,
                         lr_fault *fault)
{
    describe(place, out);
    if (!out->is_loopback && !may_be_public)
        return lr_fail(fault, LR_USAGE, "other machines could reach %s, so set LARIAT_TOKEN",
                       out->url);
    const int on = 1;
    out->descriptor = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (out->descriptor >= 0 &&
        setsockopt(out->descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(out->descriptor, place->ai_addr, place->ai_addrlen) == 0 &&
        listen(out->descriptor, SOMAXCONN) == 0 &&
        getsockname(out->descriptor, place->ai_addr, &place->ai_addrlen) == 0) {
        describe(place, out);
        return LR_OK;
    }
    lr_fault_set(fault, LR_FAULT_FAILED, "cannot listen at %s: %s", out->url, strerror(errno));
    if (out->descriptor >= 0)
        close(out->descriptor);
    return LR_IO;
}

lr_status lr_socket_listen(const char *address, bool may_be_public, lr_socket *out, lr_fault *fault)
{
    struct addrinfo *places = NULL;
    LR_TRY(look_up(address, &places, fault));
    const lr_status status = bind_to(places, may_be_public, out, fault);
    freeaddrinfo(places);
    return status;
}

void lr_socket_linger(int descriptor, int64_t deadline_ms)
{
    enum { QUIET_MS = 2000, PIECE_BYTES = 64 << 10 };
    char ignored[PIECE_BYTES];
    (void)shutdown(descriptor, SHUT_WR);
    bool is_sending = true;
    while (is_sending && lr_monotonic_ms() < deadline_ms)
        is_sending =
            poll(&(struct pollfd){ .fd = descriptor, .events = POLLIN }, 1, QUIET_MS) > 0 &&
            read(descriptor, ignored, sizeof ignored) > 0;
}
