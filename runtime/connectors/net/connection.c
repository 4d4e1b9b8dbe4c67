#include "runtime/connectors/net/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

enum { CONNECT_MS = 20000, SILENT_PEER_MS = 60000, KEEPALIVE_SECONDS = 30 };

static void tune(int descriptor)
{
    const struct {
        int level, name, value;
    } options[] = {
        { IPPROTO_TCP, TCP_NODELAY, 1 },
        { IPPROTO_TCP, TCP_USER_TIMEOUT, SILENT_PEER_MS },
        { IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS },
        { SOL_SOCKET, SO_KEEPALIVE, 1 },
    };
    for (size_t i = 0; i < LR_COUNT(options); i++)
        (void)setsockopt(descriptor, options[i].level, options[i].name, &options[i].value,
                         sizeof(int));
}

/* Gives 0 or an errno. */
static int connect_to(lr_connection *connection, const struct addrinfo *address,
                      const lr_latch *cancel)
{
    lr_connection_close(connection);
    connection->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->socket < 0)
        return errno;
    tune(connection->socket);
    if (connect(connection->socket, address->ai_addr, address->ai_addrlen) != 0 &&
        errno != EINPROGRESS)
        return errno;
    if (lr_latch_wait(cancel, connection->socket, POLLOUT, CONNECT_MS) != LR_OK)
        return ETIMEDOUT;
    int error = 0;
    socklen_t size = sizeof error;
    return getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

static SSL *new_tls(const lr_endpoint *endpoint, int descriptor)
{
    static const uint8_t protocols[] = { 2, 'h', '2' };
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *tls = context && SSL_CTX_set_default_verify_paths(context) ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    if (!tls)
        return NULL;
    SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    if (SSL_set_min_proto_version(tls, TLS1_2_VERSION) && SSL_set1_host(tls, endpoint->host) &&
        SSL_set_tlsext_host_name(tls, endpoint->host) &&
        SSL_set_alpn_protos(tls, protocols, sizeof protocols) == 0 && SSL_set_fd(tls, descriptor))
        return tls;
    SSL_free(tls);
    return NULL;
}

static lr_status handshake(lr_connection *connection, const lr_endpoint *endpoint,
                           const lr_latch *cancel, lr_fault *fault)
{
    connection->tls = new_tls(endpoint, connection->socket);
    if (!connection->tls)
        return lr_fail(fault, LR_IO, "cannot set up TLS for %s", endpoint->authority);
    for (;;) {
        ERR_clear_error();
        const int error = SSL_get_error(connection->tls, SSL_connect(connection->tls));
        if (error == SSL_ERROR_NONE)
            return LR_OK;
        const long early_result = SSL_get_verify_result(connection->tls);
        if (early_result != X509_V_OK)
            return lr_fail(fault, LR_IO, "the certificate of %s cannot be trusted: %s",
                           endpoint->authority, X509_verify_cert_error_string(early_result));
        if ((error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) ||
            lr_latch_wait(cancel, connection->socket,
                          error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, CONNECT_MS) != LR_OK)
            return lr_fail(fault, LR_AGAIN, "the TLS handshake with %s failed",
                           endpoint->authority);
    }
}

lr_status lr_connection_open(lr_connection *connection, const lr_endpoint *endpoint,
                             const lr_latch *cancel, lr_fault *fault)
{
    *connection = (lr_connection){ .socket = -1 };
    struct addrinfo *addresses = NULL;
    const int lookup = getaddrinfo(endpoint->host, endpoint->port,
                                   &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);
    if (lookup != 0)
        return lr_fail(fault, LR_AGAIN, "cannot find %s: %s", endpoint->host, gai_strerror(lookup));
    int error = EHOSTUNREACH;
    for (const struct addrinfo *address = addresses; address && error; address = address->ai_next)
        error = connect_to(connection, address, cancel);
    freeaddrinfo(addresses);
    if (error)
        return lr_fail(fault, LR_AGAIN, "cannot connect to %s: %s", endpoint->authority,
                       strerror(error));
    return endpoint->uses_tls ? handshake(connection, endpoint, cancel, fault) : LR_OK;
}

void lr_connection_close(lr_connection *connection)
{
    SSL_free(connection->tls);
    if (connection->socket >= 0)
        close(connection->socket);
    *connection = (lr_connection){ .socket = -1 };
}

static lr_status outcome_of(const lr_connection *connection, ssize_t result, size_t *moved,
                            lr_fault *fault)
{
    *moved = result > 0 ? (size_t)result : 0;
    if (result > 0)
        return LR_OK;
    const int error = connection->tls ? SSL_get_error(connection->tls, (int)result) : 0;
    const bool must_wait = connection->tls
                               ? error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE
                               : result < 0 && (errno == EAGAIN || errno == EINTR);
    if (must_wait)
        return LR_OK;
    return lr_fail(fault, LR_AGAIN, "the connection was lost");
}

lr_status lr_connection_read(lr_connection *connection, char *out, size_t size, size_t *moved,
                             lr_fault *fault)
{
    if (!connection->tls)
        return outcome_of(connection, recv(connection->socket, out, size, 0), moved, fault);
    ERR_clear_error();
    return outcome_of(connection, SSL_read(connection->tls, out, (int)size), moved, fault);
}

lr_status lr_connection_write(lr_connection *connection, lr_text bytes, size_t *moved,
                              lr_fault *fault)
{
    if (!connection->tls)
        return outcome_of(connection,
                          send(connection->socket, bytes.data, bytes.length, MSG_NOSIGNAL), moved,
                          fault);
    ERR_clear_error();
    return outcome_of(connection, SSL_write(connection->tls, bytes.data, (int)bytes.length), moved,
                      fault);
}
