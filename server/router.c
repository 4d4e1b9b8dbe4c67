#include "server/router.h"

bool lr_is_good_name(lr_text name)
{
    for (size_t i = 0; i < name.length; i++) {
        const char c = name.data[i];
        if (!lr_is_letter(c) && !lr_is_digit(c) && (i == 0 || (c != '.' && c != '_' && c != '-')))
            return false;
    }
    return name.length > 0 && name.length < LR_NAME_SIZE;
}

/* `name` is only set if the pattern has one. */
static bool matches(const char *pattern, const char *path, lr_text *name)
{
    const char *brace = strchr(pattern, '{');
    if (!brace)
        return strcmp(pattern, path) == 0;
    const size_t start = (size_t)(brace - pattern);
    if (strncmp(pattern, path, start) != 0)
        return false;
    *name = (lr_text){ path + start, strcspn(path + start, "/") };
    return strcmp(strchrnul(brace, '/'), name->data + name->length) == 0;
}

const lr_http_route *lr_find_endpoint(const lr_http_route *const *tables, const lr_request *request)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    lr_text name;
    for (; *tables; tables++)
        for (const lr_http_route *endpoint = *tables; endpoint->method; endpoint++)
            if (strcmp(endpoint->method, method) == 0 &&
                matches(endpoint->path, request->path, &name))
                return endpoint;
    return NULL;
}

static void refuse_route(const lr_http_route *const *tables, lr_request *request)
{
    lr_buffer methods = { 0 };
    lr_text name;
    for (; *tables; tables++)
        for (const lr_http_route *endpoint = *tables; endpoint->method; endpoint++)
            if (matches(endpoint->path, request->path, &name))
                lr_buffer_printf(&methods, "%s%s", methods.length > 0 ? ", " : "",
                                 endpoint->method);
    lr_buffer_put(&methods, '\0');
    if (!methods.failed && methods.data[0]) {
        lr_reply_error(request, LR_REPLY_BAD_METHOD, "this path takes %s", methods.data);
        lr_reply_header(request, "Allow", methods.data);
    }
    lr_reply_error(request, LR_REPLY_NOT_FOUND, "there is nothing at this path");
    lr_buffer_release(&methods);
}

bool lr_route_request(const lr_http_route *const *tables, const lr_http_route *found,
                      lr_request *request)
{
    lr_text name = { 0 };
    if (!found || !matches(found->path, request->path, &name)) {
        refuse_route(tables, request);
        return false;
    }
    if (name.data && !lr_is_good_name(name)) {
        lr_reply_error(request, LR_REPLY_BAD_REQUEST,
                       "a name has up to %d letters, digits, `.`, `_` and `-`, and starts with a "
                       "letter or a digit",
                       LR_NAME_SIZE - 1);
        return false;
    }
    if (name.data)
        memcpy(request->name, name.data, name.length);
    request->endpoint = found;
    return true;
}
