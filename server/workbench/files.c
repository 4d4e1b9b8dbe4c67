/* The page and what it loads, from the binary itself. */
#include "server/embed.h"
#include "server/workbench/file_list.h"
#include "server/workbench/handlers.h"

#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

#define TYPE_css "text/css; charset=utf-8"
#define TYPE_csv "text/csv; charset=utf-8"
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_recipe "text/plain; charset=utf-8"
#define TYPE_svg "image/svg+xml"

#define EMBED(stem, extension)                                                                     \
    LR_EMBED(web_##stem##_##extension, "server/web/" #stem "." #extension);
LR_WEB_FILES(EMBED)

static void send_file(lr_request *request, const char *name)
{
#define AS_FILE(stem, extension)                                                                   \
    { #stem "." #extension, TYPE_##extension, LR_EMBEDDED(web_##stem##_##extension) },
    const struct {
        const char *name;
        const char *type;
        lr_text bytes;
    } files[] = { LR_WEB_FILES(AS_FILE) };

    for (size_t i = 0; i < LR_COUNT(files); i++) {
        if (strcmp(name, files[i].name) != 0)
            continue;
        lr_reply(request, LR_REPLY_OK, files[i].type, files[i].bytes);
        lr_reply_header(request, "Content-Security-Policy", POLICY);
        lr_reply_header(request, "Cache-Control", "no-cache");
        return;
    }
    lr_reply_error(request, LR_REPLY_NOT_FOUND, "the workbench has no such file");
}

void lr_workbench_page(lr_request *request)
{
    send_file(request, "index.html");
}

void lr_workbench_file(lr_request *request)
{
    send_file(request, lr_request_name(request));
}
