#include "stdlib/formats/log_tokens.h"

#include "runtime/base/status.h"

#define ANYTHING "(.*?)"
#define WORD "(\\S*)"
#define DIGITS "([0-9]+)"
#define DIGITS_OR_DASH "([0-9]+|-)"
#define SECONDS "([0-9]{1,12}\\.[0-9]{3}|-)"
#define ADDRESS "([0-9]{1,3}(?:\\.[0-9]{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]+|-)"
#define TIME "([0-9]{2}/[A-Za-z]{3}/[0-9]{4}(?::[0-9]{2}){3} [+-][0-9]{4})"
#define REQUEST_LINE "([-_A-Za-z]+ .*?|-)"

#define TWICE .repeat = LR_LOG_ALSO_AS_LAST

/* In both tables the first that fits is taken. The names of the columns are Wrangler's. */
static const lr_log_token apache_tokens[] = {
    { "h", WORD, "ip", "connection_client_host", TWICE },
    { "a", ADDRESS, "ip", "connection_client_ip", TWICE },
    { "{c}a", ADDRESS, "ip", "connection_client_peerip", TWICE },
    { "A", ADDRESS, "ip", "connection_server_ip", TWICE },
    { "l", DIGITS_OR_DASH, "number", "connection_client_logname", TWICE },
    { "u", ANYTHING, "string", "connection_client_user", TWICE },
    { "t", "\\[" TIME "\\]", "time_stamp", "request_receive_time", LR_LOG_TIMESTAMP, TWICE },
    { "{sec}t", DIGITS, "time_seconds", "request_receive_time_sec", TWICE },
    { "{msec}t", DIGITS, "time_epoch", "request_receive_time_msec", TWICE,
      .second_source = "request_receive_time_begin_msec" },
    { "{usec}t", DIGITS, "time_epoch_usec", "request_receive_time_usec", TWICE,
      .second_source = "request_receive_time_begin_usec" },
    { "{msec_frac}t", DIGITS, "time_epoch", "request_receive_time_msec_frac", TWICE,
      .second_source = "request_receive_time_begin_msec_frac" },
    { "{usec_frac}t", DIGITS, "time_epoch_usec_frac", "request_receive_time_usec_frac", TWICE,
      .second_source = "request_receive_time_begin_usec_frac" },
    { "{begin:sec}t", DIGITS, "time_seconds", "request_receive_time_begin_sec", TWICE },
    { "{begin:msec}t", DIGITS, "time_epoch", "request_receive_time_begin_msec", TWICE },
    { "{begin:usec}t", DIGITS, "time_epoch_usec", "request_receive_time_begin_usec", TWICE },
    { "{begin:msec_frac}t", DIGITS, "time_epoch", "request_receive_time_begin_msec_frac", TWICE },
    { "{begin:usec_frac}t", DIGITS, "time_epoch_usec_frac", "request_receive_time_begin_usec_frac",
      TWICE },
    { "{end:sec}t", DIGITS, "time_seconds", "request_receive_time_end_sec", TWICE },
    { "{end:msec}t", DIGITS, "time_epoch", "request_receive_time_end_msec", TWICE },
    { "{end:usec}t", DIGITS, "time_epoch_usec", "request_receive_time_end_usec", TWICE },
    { "{end:msec_frac}t", DIGITS, "time_epoch", "request_receive_time_end_msec_frac", TWICE },
    { "{end:usec_frac}t", DIGITS, "time_epoch_usec_frac", "request_receive_time_end_usec_frac",
      TWICE },
    { "r", REQUEST_LINE, "http_firstline", "request_firstline", LR_LOG_REQUEST },
    { "s", WORD, "string", "request_status" },
    { "B", DIGITS, "bytes", "response_body_bytes", TWICE },
    { "b", DIGITS_OR_DASH, "bytes", "response_body_bytes", LR_LOG_BYTE_COUNT, TWICE },
    { "I", DIGITS_OR_DASH, "bytes", "request_bytes", TWICE },
    { "O", DIGITS_OR_DASH, "bytes", "response_bytes", TWICE },
    { "S", DIGITS_OR_DASH, "bytes", "total_bytes", TWICE },
    { "D", DIGITS, "microseconds", "response_server_processing_time",
      .second_source = "server_process_time" },
    { "T", DIGITS, "seconds", "response_server_processing_time" },
    { "{s}T", DIGITS, "seconds", "response_server_processing_time" },
    { "{ms}T", DIGITS, "milliseconds", "response_server_processing_time" },
    { "{us}T", DIGITS, "microseconds", "response_server_processing_time" },
    { "m", WORD, "http_method", "request_method", TWICE },
    { "H", WORD, "protocol", "request_protocol", TWICE },
    { "U", WORD, "uri", "request_urlpath" },
    { "q", WORD, "http_querystring", "request_querystring", TWICE },
    { "v", WORD, "string", "connection_server_name_canonical", TWICE },
    { "V", WORD, "string", "connection_server_name", TWICE },
    { "p", DIGITS, "port", "request_server_port_canonical", TWICE },
    { "{canonical}p", DIGITS, "port", "connection_server_port_canonical", TWICE },
    { "{local}p", DIGITS, "port", "connection_server_port", TWICE },
    { "{remote}p", DIGITS, "port", "connection_client_port", TWICE },
    { "P", DIGITS, "number", "connection_server_child_processid", TWICE },
    { "{pid}P", DIGITS, "number", "connection_server_child_processid", TWICE },
    { "{tid}P", DIGITS, "number", "connection_server_child_threadid", TWICE },
    { "{hextid}P", "([0-9a-fA-F]+|-)", "number", "connection_server_child_hexthreadid", TWICE },
    { "k", DIGITS, "number", "connection_keepalivecount", TWICE },
    { "f", ANYTHING, "filename", "server_filename", TWICE },
    { "L", WORD, "string", "request_errorlogid", TWICE },
    { "R", ANYTHING, "string", "request_handler", TWICE },
    { "X", WORD, "http_connectstatus", "response_connection_status", TWICE },
    { "{referer}i", ANYTHING, "http_uri", "request_referer", LR_LOG_WHOLE_URI, TWICE },
    { "{user-agent}i", ANYTHING, "http_useragent", "request_user_agent", TWICE },
    { "{*}i", ANYTHING, "http_header", "request_header_" },
    { "{*}o", ANYTHING, "http_header", "response_header_" },
    { "{*}^ti", ANYTHING, "http_trailer", "request_trailer_" },
    { "{*}^to", ANYTHING, "http_trailer", "response_trailer_" },
    { "{*}C", ANYTHING, "http_cookie", "request_cookies_" },
    { "{*}e", ANYTHING, "variable", "server_environment_" },
    { "{*}n", ANYTHING, "string", "server_module_note_" },
};

static const lr_log_token nginx_variables[] = {
    { "remote_addr", WORD, "ip", "connection_client_host" },
    { "remote_port", DIGITS_OR_DASH, "port", "connection_client_port" },
    { "remote_user", ANYTHING, "string", "connection_client_user" },
    { "binary_remote_addr", WORD, "ip_binary", "connection_client_host" },
    { "hostname", WORD, "string", "connection_client_host" },
    { "proxy_protocol_addr", WORD, "ip", "connection_client_proxy_host" },
    { "proxy_protocol_port", WORD, "port", "connection_client_proxy_port" },
    { "time_local", TIME, "time_stamp", "request_receive_time", LR_LOG_TIMESTAMP },
    { "time_iso8601", WORD, "time_iso8601", "request_receive_time", LR_LOG_TIMESTAMP,
      .time_layout = "%Y-%m-%dT%H:%M:%S%z" },
    { "msec", SECONDS, "time_epoch_second_millis", "request_receive_time_epoch",
      LR_LOG_EPOCH_SECONDS },
    { "request_time", SECONDS, "second_millis", "response_server_processing_time",
      LR_LOG_DURATION },
    { "request", ANYTHING, "http_firstline", "request_firstline", LR_LOG_REQUEST },
    { "request_method", WORD, "http_method", "request_firstline_method" },
    { "request_uri", WORD, "http_uri", "request_firstline_uri", LR_LOG_WHOLE_URI },
    { "uri", ANYTHING, "http_uri", "request_firstline_uri_normalized", LR_LOG_WHOLE_URI },
    { "document_uri", ANYTHING, "http_uri", "request_firstline_uri_normalized", LR_LOG_WHOLE_URI },
    { "scheme", WORD, "http_protocol", "request_firstline_uri_protocol" },
    { "args", WORD, "http_querystring", "request_firstline_uri_query", LR_LOG_QUERY_STRING },
    { "query_string", WORD, "http_querystring", "request_firstline_uri_query",
      LR_LOG_QUERY_STRING },
    { "is_args", "(\\?|-|)", "string", "request_firstline_uri_is_args" },
    { "server_protocol", WORD, "http_protocol_version", "request_firstline_protocol",
      LR_LOG_WHOLE_PROTOCOL },
    { "document_root", ANYTHING, "string", "request_firstline_document_root" },
    { "realpath_root", ANYTHING, "string", "request_firstline_realpath_root" },
    { "request_filename", ANYTHING, "filename", "server_filename" },
    { "request_id", WORD, "string", "request_id" },
    { "request_completion", WORD, "string", "request_completion" },
    { "request_length", DIGITS_OR_DASH, "bytes", "request_bytes" },
    { "content_length", ANYTHING, "http_header", "request_header_content_length" },
    { "content_type", ANYTHING, "http_header", "request_header_content_type" },
    { "status", WORD, "string", "request_status_last" },
    { "body_bytes_sent", DIGITS, "bytes", "response_body_bytes" },
    { "bytes_sent", DIGITS_OR_DASH, "bytes", "response_bytes" },
    { "host", WORD, "string", "connection_server_name" },
    { "server_name", WORD, "string", "connection_server_name" },
    { "server_addr", ADDRESS, "ip", "connection_server_ip" },
    { "server_port", DIGITS, "port", "connection_server_port" },
    { "https", WORD, "string", "connection_https" },
    { "connection", DIGITS_OR_DASH, "number", "connection_serial_number" },
    { "connection_requests", DIGITS_OR_DASH, "number", "connection_requestnr" },
    { "pipe", WORD, "string", "connection_nginx_pipe" },
    { "pid", DIGITS, "number", "connection_server_child_processid" },
    { "nginx_version", WORD, "string", "server_nginx_version" },
    { "tcpinfo_rtt", WORD, "microseconds", "connection_tcpinfo_rtt" },
    { "tcpinfo_rttvar", WORD, "microseconds", "connection_tcpinfo_rttvar" },
    { "tcpinfo_snd_cwnd", WORD, "bytes", "connection_tcpinfo_send_cwnd" },
    { "tcpinfo_rcv_space", WORD, "bytes", "connection_tcpinfo_receive_space" },
    { "http_referer", ANYTHING, "http_uri", "request_referer", LR_LOG_WHOLE_URI },
    { "http_user_agent", ANYTHING, "http_useragent", "request_user_agent" },
    { "http_*", ANYTHING, "http_header", "request_header_" },
    { "sent_http_*", ANYTHING, "http_header", "response_header_" },
    { "cookie_*", ANYTHING, "http_cookie", "request_cookies_" },
    { "arg_*", ANYTHING, "string", "request_firstline_uri_query_" },
    { "*", ANYTHING, "unknown_nginx_variable", "nginx_unknown_" },
};

/* Only the last letter of a token has to be in the right case. */
static bool is_spelt(const lr_log_token *token, lr_text spelling, lr_text *name)
{
    const lr_text known = lr_text_of(token->spelling);
    const char *star = strchr(token->spelling, '*');
    *name = LR_TEXT("");
    if (!star)
        return lr_text_is_word(spelling, token->spelling) &&
               spelling.data[spelling.length - 1] == known.data[known.length - 1];
    if (spelling.length < known.length)
        return false;
    const size_t start = (size_t)(star - known.data);
    const size_t end = spelling.length - strlen(star + 1);
    *name = lr_text_slice(spelling, start, end);
    return lr_text_starts_with(spelling, lr_text_slice(known, 0, start)) &&
           lr_text_is(lr_text_slice(spelling, end, spelling.length), star + 1);
}

static const lr_log_token *find(const lr_log_token *tokens, size_t count, lr_text spelling,
                                lr_text *name)
{
    for (size_t i = 0; i < count; i++)
        if (is_spelt(&tokens[i], spelling, name))
            return &tokens[i];
    return NULL;
}

const lr_log_token *lr_find_apache_token(lr_text spelling, lr_text *name)
{
    return find(apache_tokens, LR_COUNT(apache_tokens), spelling, name);
}

const lr_log_token *lr_find_nginx_variable(lr_text spelling, lr_text *name)
{
    return find(nginx_variables, LR_COUNT(nginx_variables), spelling, name);
}
