/* Who may talk to a listener. */
#pragma once

#include "server/http.h"

#define LR_ANY_NAME "*"

typedef struct lr_access {
    const char *token; /* NULL if none is needed */
    const char *push_token;
    const char *const *names; /* that a Host header may give */
    size_t name_count;

    /* The listener fills these in. */
    lr_text own_name;
    bool is_loopback;
} lr_access;

/* Each gives false once it has refused the request. */
bool lr_check_site(const lr_access *access, lr_request *request);
bool lr_check_token(const lr_access *access, const lr_http_route *endpoint, lr_request *request);

/* The HOST of HOST or HOST:PORT, without the brackets of an IPv6 address. */
lr_text lr_host_of(const char *authority);

/* Whether it is a number such as 127.0.0.1 or ::1. */
bool lr_is_loopback_address(lr_text host);
