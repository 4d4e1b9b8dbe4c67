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

static lr_status set_parameters(lr_context *cx, lr_row *row, lr_text prefix, lr_text query)
{
    lr_buffer name = lr_scratch(cx);
    for (lr_value rest = lr_string(query); rest.type != LR_NULL;) {
        lr_text key = lr_chars(rest);
        rest = cut(&key, '&');
        const lr_value encoded = cut(&key, '=');
        lr_buffer_clear(&name);
        lr_buffer_text(&name, prefix);
        lr_buffer_put(&name, '_');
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

/* The query from its `?` on, with every `?` turned into `&`. */
static lr_status spell_query(lr_context *cx, lr_value after_mark, lr_value *out)
{
    lr_buffer query = lr_scratch(cx);
    for (lr_value rest = after_mark; rest.type != LR_NULL;) {
        lr_text piece = lr_chars(rest);
        rest = cut(&piece, '?');
        lr_buffer_put(&query, '&');
        lr_buffer_text(&query, piece);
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

/* If the URI is absolute, takes all before its path off it. */
static bool split_origin(lr_text *uri, lr_value *parts)
{
    lr_text scheme = *uri;
    const lr_value after = cut(&scheme, ':');
    if (after.type == LR_NULL || !lr_is_letter(uri->data[0]) ||
        memchr(scheme.data, '/', scheme.length) ||
        !lr_text_starts_with(lr_chars(after), LR_TEXT("//")))
        return false;
    *uri = lr_text_slice(lr_chars(after), strlen("//"), after.length);
    lr_text authority = *uri;
    (void)cut(&authority, '/');
    *uri = lr_text_slice(*uri, authority.length, uri->length);
    parts[LR_LOG_SCHEME] = lr_string(scheme);
    split_authority(authority, parts);
    return true;
}

lr_status lr_log_set_uri(lr_context *cx, lr_row *row, lr_column *columns, lr_text uri)
{
    if (uri.length == 0)
        return LR_OK;
    lr_value parts[LR_LOG_PARAMETERS] = { 0 };
    parts[LR_LOG_FRAGMENT] = cut(&uri, '#');
    LR_TRY(spell_query(cx, cut(&uri, '?'), &parts[LR_LOG_QUERY]));
    const size_t count = split_origin(&uri, parts) ? LR_COUNT(parts) : LR_LOG_SCHEME;
    LR_TRY(percent_decode(cx, uri, '+', &uri));
    parts[LR_LOG_PATH] = lr_string(uri);
    for (size_t i = 0; i < count; i++)
        LR_TRY(lr_row_set(cx, row, &columns[i], parts[i]));
    if (parts[LR_LOG_QUERY].length == 0)
        return LR_OK;
    return set_parameters(cx, row, columns[LR_LOG_PARAMETERS].text, lr_chars(parts[LR_LOG_QUERY]));
}

static bool is_method(lr_text word)
{
    for (size_t at = 0; at < word.length; at++)
        if (!lr_is_letter(word.data[at]) && word.data[at] != '-' && word.data[at] != '_')
            return false;
    return word.length > 0;
}

/* A server cuts a long request short, and the protocol is then missing. */
static void split_protocol(lr_text *uri, lr_value *parts)
{
    const char *space = memrchr(uri->data, ' ', uri->length);
    const size_t end = space ? (size_t)(space - uri->data) : 0;
    lr_text protocol = lr_text_slice(*uri, space ? end + 1 : uri->length, uri->length);
    if (!lr_text_starts_with(protocol, LR_TEXT("HTTP/")))
        return;
    uri->length = end;
    parts[LR_LOG_PROTOCOL] = lr_string(protocol);
    parts[LR_LOG_PROTOCOL_VERSION] = cut(&protocol, '/');
    parts[LR_LOG_PROTOCOL_NAME] = lr_string(protocol);
}

lr_status lr_log_set_request(lr_context *cx, lr_row *row, lr_column *columns, lr_text request)
{
    const lr_value target = cut(&request, ' ');
    if (target.type == LR_NULL || !is_method(request))
        return LR_OK;
    lr_value parts[LR_REQUEST_PART_COUNT] = { [LR_LOG_METHOD] = lr_string(request) };
    lr_text uri = lr_chars(target);
    split_protocol(&uri, parts);
    parts[LR_LOG_URI] = lr_string(uri);
    for (size_t i = 0; i < LR_COUNT(parts); i++)
        LR_TRY(lr_row_set(cx, row, &columns[i], parts[i]));
    return lr_log_set_uri(cx, row, columns + LR_REQUEST_PART_COUNT, uri);
}
