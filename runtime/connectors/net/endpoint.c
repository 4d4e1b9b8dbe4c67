#include "runtime/connectors/net/endpoint.h"

#include "runtime/base/slice.h"

#include <stdio.h>

bool lr_endpoint_parse(const char *address, lr_endpoint *out)
{
    *out =
        (lr_endpoint){ .uses_tls = lr_text_starts_with(lr_text_of(address), LR_TEXT("https://")) };
    if (out->uses_tls || lr_text_starts_with(lr_text_of(address), LR_TEXT("http://")))
        address = strchr(address, '/') + 2;

    int host_end = 0;
    if (sscanf(address, "[%255[0-9A-Fa-f:.]]%n", out->host, &host_end) != 1 &&
        sscanf(address, "%255[0-9A-Za-z._-]%n", out->host, &host_end) != 1)
        return false;
    int port_length = 0;
    if (sscanf(address + host_end, ":%5[0-9]%n", out->port, &port_length) != 1)
        snprintf(out->port, sizeof out->port, "%s", out->uses_tls ? "443" : "80");
    const char *rest = address + host_end + port_length;
    snprintf(out->authority, sizeof out->authority, "%.*s", host_end + port_length, address);
    return host_end > 0 && (rest[0] == '\0' || strcmp(rest, "/") == 0);
}
