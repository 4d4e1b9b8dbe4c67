/* What a listener does with sockets itself. */
#pragma once

#include "runtime/base/status.h"

#include <netdb.h>
#include <stdbool.h>

typedef struct lr_socket {
    int descriptor;
    bool is_loopback;
    char url[NI_MAXHOST + NI_MAXSERV + sizeof "http://[]:"];
} lr_socket;

/* Listens at HOST:PORT, where port 0 stands for any that is free. Gives LR_USAGE for an address
 * that other machines could reach, unless it `may_be_public`. */
lr_status lr_socket_listen(const char *address, bool may_be_public, lr_socket *out,
                           lr_fault *fault);

/* Discards what the client goes on sending after its reply. Closing at once would reset the
 * connection, and a client that only reads once it has sent everything would never see why. */
void lr_socket_linger(int descriptor, int64_t deadline_ms);
