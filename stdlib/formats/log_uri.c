/* The parts of a request line and of a URI. Clients send anything, so nothing here rejects. */
#include "runtime/text/charset.h"
#include "runtime/text/escape.h"
#include "stdlib/formats/log_format.h"
#include "stdlib/formats/log_parts.h"

/* Cuts the text at the first separator. Gives what followed, as a string, or null if it has none.
 */
static lr_value cut(lr_text *text, char separator)
{
    const char *found = memchr(text->data, separator, text->length);
    if (!found)
        return lr_null();
    const size_t at = (size_t)(found - text->data);
    const lr_text after = lr_text_slice(*text, at + 1, text->length);
    text->length = at;
    return lr_string(after);
}

/* A `%` without two hexadecimal digits stays. `plus` is what a plus sign stands for. */
static lr_status percent_decode(lr_context *cx, lr_text text, char plus, lr_text *out)
{
    *out = text;
    if (!memchr(text.data, '%', text.length) && !memchr(text.data, '+', text.length))
        return LR_OK;
    char *bytes = lr_arena_alloc(&cx->arena, text.length);
    if (!bytes)
        return LR_NOMEM;
    size_t length = 0;
    for (size_t at = 0; at < text.length;) {
        const char c = text.data[at++];
        const int32_t escaped = c == '%' ? lr_read_hex(text, &at, 2) : -1;
        bytes[length++] = (char)(escaped >= 0 ? escaped : c == '+' ? plus : c);
    }
    return lr_utf8_decode(cx, (lr_text){ bytes, length }, out);
}

lr_status lr_log_set_parameters(lr_context *cx, lr_row *row, lr_column *columns, lr_text query)
{
    const lr_text prefix = lr_text_slice(columns->text, 0, columns->text.length - strlen("*"));
    lr_buffer name = lr_scratch(cx);
    for (lr_value rest = lr_string(query); rest.type != LR_NULL;) {
        lr_text key = lr_chars(rest);
        rest = cut(&key, '&');
        const lr_value encoded = cut(&key, '=');
        lr_buffer_clear(&name);
        lr_buffer_text(&name, prefix);
        lr_log_write_name(key, &name);
        LR_TRY(lr_buffer_status(&name));
        if (key.length == 0 || lr_log_is_suppressed(lr_buffer_view(&name)))
            continue;
        lr_text value = LR_TEXT("");
        if (encoded.type != LR_NULL)
            LR_TRY(percent_decode(cx, lr_chars(encoded), ' ', &value));
        LR_TRY(lr_row_set_named(cx, row, lr_buffer_view(&name), lr_string(value)));
    }
    return LR_OK;
}

static bool needs_escape(lr_text text, size_t at)
{
    const uint8_t c = (uint8_t)text.data[at++];
    if (c == '%')
        return lr_read_hex(text, &at, 2) < 0;
    return c <= ' ' || c == '\x7f' || strchr("\"<>[\\]^`{|}", c);
}

/* Takes the query off a URI. It starts at the first `?` or `&`, and comes with `&` for every `?`
 * and with escapes for the characters that a URI may not hold. */
static lr_status take_query(lr_context *cx, lr_text *uri, lr_value *out)
{
    const lr_text whole = *uri;
    uri->length = 0;
    while (uri->length < whole.length && whole.data[uri->length] != '?' &&
           whole.data[uri->length] != '&')
        uri->length++;
    lr_buffer query = lr_scratch(cx);
    for (size_t at = uri->length; at < whole.length; at++) {
        if (needs_escape(whole, at))
            lr_buffer_printf(&query, "%%%02X", (unsigned)whole.data[at]);
        else
            lr_buffer_put(&query, (char)(whole.data[at] == '?' ? '&' : whole.data[at]));
    }
    return lr_string_from(&query, out);
}

static void split_authority(lr_text authority, lr_value *parts)
{
    lr_text user = authority;
    const lr_value after_user = cut(&user, '@');
    lr_text host = after_user.type == LR_NULL ? authority : lr_chars(after_user);
    if (after_user.type != LR_NULL)
        parts[LR_LOG_USER] = lr_string(user);
    size_t port = host.length;
    while (port > 0 && lr_is_digit(host.data[port - 1]))
        port--;
    if (port > 0 && host.data[port - 1] == ':') {
        if (port < host.length)
            parts[LR_LOG_PORT] = lr_string(lr_text_slice(host, port, host.length));
        host.length = port - 1;
    }
    parts[LR_LOG_HOST] = lr_string(host);
}

/* Takes the scheme and the host, if any, off a URI. Gives false for one that has a scheme and no
 * path, such as `about:blank`. */
static bool split_origin(lr_text *uri, lr_value *parts)
{
    lr_text scheme = *uri;
    const lr_value after = cut(&scheme, ':');
    if (after.type == LR_NULL || !lr_is_letter(uri->data[0]) ||
        memchr(scheme.data, '/', scheme.length))
        return true;
    parts[LR_LOG_SCHEME] = lr_string(scheme);
    *uri = lr_chars(after);
    if (!lr_text_starts_with(*uri, LR_TEXT("//")))
        return lr_text_starts_with(*uri, LR_TEXT("/"));
    *uri = lr_text_slice(*uri, strlen("//"), uri->length);
    lr_text authority = *uri;
    (void)cut(&authority, '/');
    *uri = lr_text_slice(*uri, authority.length, uri->length);
    split_authority(authority, parts);
    return true;
}

lr_status lr_log_set_uri(lr_context *cx, lr_row *row, lr_column *columns, lr_text uri)
{
    if (uri.length == 0)
        return LR_OK;
    lr_value parts[LR_LOG_PARAMETERS] = { 0 };
    const bool is_path = uri.data[0] == '/';
    parts[LR_LOG_FRAGMENT] = cut(&uri, '#');
    LR_TRY(take_query(cx, &uri, &parts[LR_LOG_QUERY]));
    if (split_origin(&uri, parts)) {
        LR_TRY(percent_decode(cx, uri, '+', &uri));
        parts[LR_LOG_PATH] = lr_string(uri);
    }
    const size_t count = is_path                              ? LR_LOG_SCHEME
                         : parts[LR_LOG_PORT].type == LR_NULL ? LR_LOG_PORT
                                                              : LR_COUNT(parts);
    for (size_t i = 0; i < count; i++)
        LR_TRY(lr_row_set(cx, row, &columns[i], parts[i]));
    if (parts[LR_LOG_QUERY].length == 0)
        return LR_OK;
    return lr_log_set_parameters(cx, row, &columns[LR_LOG_PARAMETERS],
                                 lr_chars(parts[LR_LOG_QUERY]));
}

lr_status lr_log_set_protocol(lr_context *cx, lr_row *row, lr_column *columns, lr_text protocol)
{
    const lr_value version = cut(&protocol, '/');
    LR_TRY(lr_row_set(cx, row, &columns[0], lr_string(protocol)));
    return lr_row_set(cx, row, &columns[1], version);
}

static bool is_method(lr_text word)
{
    for (size_t at = 0; at < word.length; at++)
        if (!lr_is_letter(word.data[at]) && word.data[at] != '-' && word.data[at] != '_')
            return false;
    return word.length > 0;
}

/* A server cuts a long request short, and the protocol is then missing. */
static lr_value take_protocol(lr_text *uri)
{
    const char *space = memrchr(uri->data, ' ', uri->length);
    const size_t end = space ? (size_t)(space - uri->data) : 0;
    const lr_text protocol = lr_text_slice(*uri, space ? end + 1 : uri->length, uri->length);
    if (!lr_text_starts_with(protocol, LR_TEXT("HTTP/")))
        return lr_null();
    uri->length = end;
    return lr_string(protocol);
}

lr_status lr_log_set_request(lr_context *cx, lr_row *row, lr_column *columns, lr_text request)
{
    const lr_value target = cut(&request, ' ');
    if (target.type == LR_NULL || !is_method(request))
        return LR_OK;
    lr_text uri = lr_chars(target);
    const lr_value protocol = take_protocol(&uri);
    LR_TRY(lr_row_set(cx, row, &columns[LR_LOG_METHOD], lr_string(request)));
    LR_TRY(lr_row_set(cx, row, &columns[LR_LOG_URI], lr_string(uri)));
    LR_TRY(lr_row_set(cx, row, &columns[LR_LOG_PROTOCOL], protocol));
    if (protocol.type != LR_NULL)
        LR_TRY(lr_log_set_protocol(cx, row, &columns[LR_LOG_PROTOCOL_NAME], lr_chars(protocol)));
    return lr_log_set_uri(cx, row, columns + LR_REQUEST_PART_COUNT, uri);
}
