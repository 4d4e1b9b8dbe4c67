/* A TCP connection for HTTP/2, with verified TLS if the endpoint asks for it. Calls give LR_AGAIN
 * for a fault that another connection may not have, and LR_IO for one that it will. */
#pragma once

#include "runtime/base/slice.h"
#include "runtime/connectors/net/endpoint.h"
#include "runtime/connectors/net/latch.h"

typedef struct lr_connection {
    int socket; /* -1 when closed */
    struct ssl_st *tls;
} lr_connection;

/* The connection needs closing even if this fails. */
lr_status lr_connection_open(lr_connection *connection, const lr_endpoint *endpoint,
                             const lr_latch *cancel, lr_fault *fault);
void lr_connection_close(lr_connection *connection);

/* Neither waits: `*moved` is 0 if the socket is not ready. The peer's closing is a fault. */
lr_status lr_connection_read(lr_connection *connection, char *out, size_t size, size_t *moved,
                             lr_fault *fault);
lr_status lr_connection_write(lr_connection *connection, lr_text bytes, size_t *moved,
                              lr_fault *fault);
