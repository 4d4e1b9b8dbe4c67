/* Routes, requests and replies. Each file of handlers has a table of its routes, and every route is
 * described in openapi.json. Handlers run in several threads at once. */
#pragma once

#include "compiler/load.h"

#include <jansson.h>
#include <stdatomic.h>

typedef enum lr_reply_code {
    LR_REPLY_OK = 200,
    LR_REPLY_CREATED = 201,
    LR_REPLY_NO_CONTENT = 204,
    LR_REPLY_BAD_REQUEST = 400,
    LR_REPLY_UNAUTHORIZED = 401,
    LR_REPLY_FORBIDDEN = 403,
    LR_REPLY_NOT_FOUND = 404,
    LR_REPLY_BAD_METHOD = 405,
    LR_REPLY_TIMEOUT = 408,
    LR_REPLY_CONFLICT = 409,
    LR_REPLY_TOO_LARGE = 413,
    LR_REPLY_UNPROCESSABLE = 422,
    LR_REPLY_TOO_MANY = 429,
    LR_REPLY_FAILED = 500,
    LR_REPLY_UNAVAILABLE = 503,
} lr_reply_code;

typedef struct lr_request lr_request;

/* For a route that takes its body in pieces. `begin` and `take` may reply, and the rest of the body
 * is then skipped. `end` follows `begin` whatever happens. */
typedef struct lr_body_handler {
    void (*begin)(lr_request *request);
    void (*take)(lr_request *request, lr_text piece);
    void (*end)(lr_request *request);
} lr_body_handler;

/* A table ends with a NULL method. GET also answers HEAD. */
typedef struct lr_http_route {
    const char *method;
    const char *path;                    /* one whole segment may be `{name}` */
    void (*handle)(lr_request *request); /* once the body is in; it replies */
    bool is_public;                      /* it needs no token */
    const lr_body_handler *body_handler; /* NULL to have the body gathered, up to --max-upload */
    bool takes_push_token;               /* as `?token=`, instead of the server's */
    uint64_t min_body_limit; /* what --max-upload is raised to, for a handler that applies it */
} lr_http_route;

extern const lr_http_route lr_workbench_endpoints[];

/* What these give lasts as long as the request. */
const char *lr_request_name(const lr_request *request); /* what stood for `{name}` */
lr_text lr_request_body(const lr_request *request);
const char *lr_request_query(const lr_request *request, const char *key);   /* or NULL */
const char *lr_request_header(const lr_request *request, const char *name); /* or NULL */

/* Whether the query has no other keys than these, which end with NULL. If not, it has replied. */
bool lr_request_takes(lr_request *request, const char *const *keys);

/* Each leaves `*out` alone if the key is absent, and gives false once it has refused a value. The
 * choices are as "a|b", and `*out` is the position of one. */
bool lr_query_number(lr_request *request, const char *key, uint64_t *out);
bool lr_query_choice(lr_request *request, const char *key, const char *choices, uint32_t *out);

/* Becomes true when the client has left, or the server will wait no longer. Work should then end,
 * and the failure to reply with is LR_CANCELLED. */
const atomic_bool *lr_request_cancellation(const lr_request *request);

/* What --max-reply allows. */
uint64_t lr_request_max_reply(const lr_request *request);

/* Every value of a key, as an array that the caller owns; or NULL. */
json_t *lr_query_values(const lr_request *request, const char *key);

/* Visits the parameters in order, until a visit fails. The texts last as long as the request. */
typedef lr_status lr_query_visitor(void *user, const char *key, const char *value);
lr_status lr_query_each(const lr_request *request, lr_query_visitor *visit, void *user);

/* The operator's limits, macros, resources and allowed hosts, which are only to be read. */
const lr_loader *lr_request_loader(const lr_request *request);

/* The body as a JSON object that the caller owns. Else NULL, having replied. */
json_t *lr_request_object(lr_request *request);

/* The first reply counts. A handler that makes none is taken to have run out of memory. */
void lr_reply(lr_request *request, lr_reply_code code, const char *type, lr_text body); /* copied */
void lr_reply_json(lr_request *request, lr_reply_code code, json_t *body); /* taken over */

/* After a reply, adds a header to it. */
void lr_reply_header(lr_request *request, const char *name, const char *value);

/* Each replies {"error": {"status": ..., "message": ...}}. The first takes over an array of
 * diagnostics to go with them. The last chooses the code by the status. */
void lr_reply_diagnostics(lr_request *request, const char *message, json_t *diagnostics);
void lr_reply_error(lr_request *request, lr_reply_code code, const char *format, ...)
    LR_PRINTF(3, 4);
void lr_reply_failure(lr_request *request, lr_status status, const lr_fault *fault);
