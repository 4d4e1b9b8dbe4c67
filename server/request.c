#include "server/request.h"

#include "runtime/number/parse.h"
#include "server/log.h"
#include "server/socket.h"
#include "server/values.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

LR_LIBRARY_DEFINE(lr_mhd, LR_MHD_FUNCTIONS, LR_SONAME_LIBMICROHTTPD)

const char *lr_request_name(const lr_request *request)
{
    return request->name;
}

lr_text lr_request_body(const lr_request *request)
{
    return lr_buffer_view(&request->body);
}

const char *lr_request_query(const lr_request *request, const char *key)
{
    return request->mhd->MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND,
                                                     key);
}

const char *lr_request_header(const lr_request *request, const char *name)
{
    return request->mhd->MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const lr_loader *lr_request_loader(const lr_request *request)
{
    return request->loader;
}

const atomic_bool *lr_request_cancellation(const lr_request *request)
{
    return lr_client_cancellation(request->client);
}

bool lr_request_may_be_abandoned(const lr_request *request)
{
    return lr_socket_peer(request->descriptor) != LR_PEER_OPEN;
}

uint64_t lr_request_max_reply(const lr_request *request)
{
    return request->max_reply_bytes;
}

json_t *lr_request_object(lr_request *request)
{
    const lr_text body = lr_request_body(request);
    const size_t start = lr_first_character(body);
    json_error_t error;
    json_t *object =
        json_loadb(body.data + start, body.length - start, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(object))
        return object;
    /* The token that jansson quotes may be an address, or the rest of a password. */
    char *quotation = object ? NULL : strstr(error.text, " near '");
    if (quotation && memmem(body.data, body.length, "://", strlen("://")))
        *quotation = '\0';
    if (object)
        lr_reply_error(request, LR_REPLY_BAD_REQUEST, "the body must be a JSON object");
    else
        lr_reply_error(request, LR_REPLY_BAD_REQUEST, "the body is not JSON: %s, on line %d",
                       error.text, error.line);
    json_decref(object);
    return NULL;
}

/* ---- The query ---- */

static void visit_query(const lr_request *request, MHD_KeyValueIterator visit, void *user)
{
    (void)request->mhd->MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, visit,
                                                  user);
}

typedef struct key_check {
    lr_request *request;
    const char *const *keys;
} key_check;

static enum MHD_Result check_key(void *user, enum MHD_ValueKind kind, const char *key,
                                 const char *value)
{
    (void)kind;
    const key_check *check = user;
    if (!lr_is_listed(check->keys, key))
        lr_reply_error(check->request, LR_REPLY_BAD_REQUEST, "unknown parameter `%s`", key);
    else if (!value)
        lr_reply_error(check->request, LR_REPLY_BAD_REQUEST, "`%s` needs a value", key);
    return MHD_YES;
}

bool lr_request_takes(lr_request *request, const char *const *keys)
{
    visit_query(request, check_key, &(key_check){ request, keys });
    return request->code == 0;
}

bool lr_query_number(lr_request *request, const char *key, uint64_t *out)
{
    const char *text = lr_request_query(request, key);
    lr_fault fault;
    if (!text || lr_parse_setting(key, text, 0, out, &fault) == LR_OK)
        return true;
    lr_reply_failure(request, LR_USAGE, &fault);
    return false;
}

bool lr_query_choice(lr_request *request, const char *key, const char *choices, uint32_t *out)
{
    const char *text = lr_request_query(request, key);
    if (!text || lr_find_choice(choices, text, out))
        return true;
    lr_reply_error(request, LR_REPLY_BAD_REQUEST, "`%s` takes %s, not `%s`", key, choices, text);
    return false;
}

typedef struct query_walk {
    lr_query_visitor *visit;
    void *user;
    lr_status status;
} query_walk;

static enum MHD_Result visit_parameter(void *user, enum MHD_ValueKind kind, const char *key,
                                       const char *value)
{
    (void)kind;
    query_walk *walk = user;
    if (value)
        walk->status = walk->visit(walk->user, key, value);
    return walk->status == LR_OK ? MHD_YES : MHD_NO;
}

lr_status lr_query_each(const lr_request *request, lr_query_visitor *visit, void *user)
{
    query_walk walk = { visit, user, LR_OK };
    visit_query(request, visit_parameter, &walk);
    return walk.status;
}

typedef struct gathering {
    const char *key;
    json_t *values;
} gathering;

static lr_status gather_value(void *user, const char *key, const char *value)
{
    gathering *found = user;
    if (strcmp(key, found->key) == 0)
        lr_json_push(&found->values, json_string(value));
    return LR_OK;
}

json_t *lr_query_values(const lr_request *request, const char *key)
{
    gathering found = { key, json_array() };
    (void)lr_query_each(request, gather_value, &found);
    return found.values;
}

/* ---- Replies ---- */

void lr_reply_header(lr_request *request, const char *name, const char *value)
{
    if (request->reply && !request->mhd->MHD_add_response_header(request->reply, name, value)) {
        request->mhd->MHD_destroy_response(request->reply);
        request->reply = NULL;
    }
}

void lr_reply_number(lr_request *request, const char *header, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, number);
    lr_reply_header(request, header, digits);
}

static void set_reply(lr_request *request, lr_reply_code code, const char *type,
                      struct MHD_Response *reply)
{
    request->code = code;
    request->reply = reply;
    if (type)
        lr_reply_header(request, "Content-Type", type);
    lr_reply_header(request, "X-Content-Type-Options", "nosniff");
}

void lr_reply(lr_request *request, lr_reply_code code, const char *type, lr_text body)
{
    if (request->code == 0)
        set_reply(request, code, type,
                  request->mhd->MHD_create_response_from_buffer(body.length, (void *)body.data,
                                                                MHD_RESPMEM_MUST_COPY));
}

void lr_reply_nothing(lr_request *request)
{
    lr_reply(request, LR_REPLY_NO_CONTENT, NULL, LR_TEXT(""));
}

void lr_reply_spill_buffer(lr_request *request, const char *type, const lr_spill_buffer *body)
{
    if (!body->has_file) {
        lr_reply(request, LR_REPLY_OK, type, lr_buffer_view(&body->memory));
        return;
    }
    const int copy = fcntl(body->descriptor, F_DUPFD_CLOEXEC, 0);
    struct MHD_Response *reply =
        copy >= 0 ? request->mhd->MHD_create_response_from_fd64(body->size, copy) : NULL;
    if (reply)
        set_reply(request, LR_REPLY_OK, type, reply);
    else if (copy >= 0)
        close(copy);
}

void lr_reply_json(lr_request *request, lr_reply_code code, json_t *body)
{
    lr_buffer text = { 0 };
    if (lr_json_line(body, &text) == LR_OK)
        lr_reply(request, code, "application/json", lr_buffer_view(&text));
    lr_buffer_release(&text);
    json_decref(body);
}

static void refuse(lr_request *request, lr_reply_code code, const char *message,
                   json_t *diagnostics)
{
    if (request->code == 0 && !request->is_quiet)
        lr_log(code == LR_REPLY_FAILED ? LR_LOG_ERROR : LR_LOG_WARNING, message,
               json_pack("{s:o,s:o,s:i}", "method", lr_json_text(lr_text_of(request->method)),
                         "path", lr_json_text(lr_text_of(request->path)), "status", (int)code));
    lr_reply_json(request, code,
                  json_pack("{s:{s:i,s:s,s:o*}}", "error", "status", (int)code, "message", message,
                            "diagnostics", diagnostics));
}

void lr_reply_diagnostics(lr_request *request, const char *message, json_t *diagnostics)
{
    refuse(request, LR_REPLY_UNPROCESSABLE, message, diagnostics);
}

void lr_reply_error(lr_request *request, lr_reply_code code, const char *format, ...)
{
    lr_fault fault;
    va_list arguments;
    va_start(arguments, format);
    lr_fault_vset(&fault, LR_FAULT_FAILED, format, arguments);
    va_end(arguments);
    refuse(request, code, fault.message, NULL);
}

static lr_reply_code code_for(lr_status status)
{
    switch (status) {
    case LR_USAGE:
        return LR_REPLY_BAD_REQUEST;
    case LR_FORBIDDEN:
        return LR_REPLY_FORBIDDEN;
    case LR_NOT_FOUND:
        return LR_REPLY_NOT_FOUND;
    case LR_TOO_LARGE:
        return LR_REPLY_TOO_LARGE;
    case LR_INVALID:
    case LR_REJECT:
        return LR_REPLY_UNPROCESSABLE;
    case LR_AGAIN:
    case LR_CANCELLED:
        return LR_REPLY_UNAVAILABLE;
    default:
        return LR_REPLY_FAILED;
    }
}

void lr_reply_failure(lr_request *request, lr_status status, const lr_fault *fault)
{
    const char *message = status != LR_CANCELLED ? lr_failure_message(status, fault)
                          : lr_socket_peer(request->descriptor) == LR_PEER_GONE
                              ? "the client left before the work was done"
                              : "the server shut down before the work was done";
    refuse(request, code_for(status), message, NULL);
}
