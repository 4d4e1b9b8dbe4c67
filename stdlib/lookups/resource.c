#include "stdlib/lookups/resource.h"

#include <errno.h>
#include <stdio.h>

enum { READ_BYTES = 16 << 10 };

static const char *path_of(const lr_environment *environment, lr_text name)
{
    for (size_t i = environment->resource_count; i-- > 0;)
        if (lr_text_is_word(name, environment->resources[i].name))
            return environment->resources[i].path;
    return NULL;
}

static lr_status read_whole(lr_context *cx, FILE *file, lr_buffer *bytes)
{
    while (!feof(file)) {
        char *room = lr_buffer_reserve(bytes, READ_BYTES);
        if (!room)
            return LR_NOMEM;
        bytes->length += fread(room, 1, READ_BYTES, file);
        if (ferror(file))
            return lr_reject(cx, "%s", strerror(errno));
        if (bytes->length > cx->limits.blob_bytes)
            return lr_reject_limit(cx, blob_bytes);
    }
    return LR_OK;
}

lr_status lr_resource_load(lr_setup *setup, int32_t argument,
                           lr_status (*load)(lr_setup *setup, lr_text bytes))
{
    lr_context *cx = setup->cx;
    const lr_text name = setup->args[argument].text;
    const char *path = path_of(setup->environment, name);
    if (!path && setup->environment->only_checking)
        return LR_OK;
    if (!path)
        return lr_refuse(setup, argument, "`%.*s` needs a file: add `--resource %.*s=FILE`",
                         LR_SHOW(name), LR_SHOW(name));
    FILE *file = fopen(path, "rbe");
    lr_buffer bytes = lr_scratch(cx);
    lr_status status = file ? read_whole(cx, file, &bytes) : lr_reject(cx, "%s", strerror(errno));
    if (file)
        (void)fclose(file);
    if (status == LR_OK)
        status = load(setup, lr_buffer_view(&bytes));
    if (status == LR_REJECT || status == LR_INVALID)
        return lr_refuse(setup, argument, "cannot use %s: %s", path, cx->fault.message);
    return status;
}
