#include "runtime/vm/resource.h"
#include "runtime/base/files.h"

const lr_resource *lr_resource_named(const lr_environment *environment, lr_text name)
{
    for (size_t i = environment->resource_count; i-- > 0;)
        if (lr_text_is_word(name, environment->resources[i].name))
            return &environment->resources[i];
    return NULL;
}

lr_status lr_resource_find(lr_setup *setup, int32_t argument, const lr_resource **out)
{
    const lr_text name = setup->args[argument].text;
    *out = lr_resource_named(setup->environment, name);
    if (*out || setup->environment->only_checking)
        return LR_OK;
    return lr_refuse(setup, argument, "`%.*s` needs a file: add `--resource %.*s=FILE`",
                     LR_SHOW(name), LR_SHOW(name));
}

lr_status lr_resource_load(lr_setup *setup, int32_t argument,
                           lr_status (*load)(lr_setup *setup, lr_text bytes))
{
    lr_context *cx = setup->cx;
    const lr_resource *file = NULL;
    LR_TRY(lr_resource_find(setup, argument, &file));
    if (!file)
        return LR_OK;
    lr_buffer bytes = lr_scratch(cx);
    lr_buffer_text(&bytes, file->contents);
    lr_status status = file->contents.data
                           ? lr_buffer_status(&bytes)
                           : lr_read_file(file->path, cx->limits.blob_bytes, &bytes, &cx->fault);
    if (status == LR_TOO_LARGE)
        status = lr_reject_limit(cx, blob_bytes);
    if (status == LR_OK)
        status = load(setup, lr_buffer_view(&bytes));
    if (status == LR_REJECT || status == LR_INVALID || status == LR_IO)
        return lr_refuse(setup, argument, "cannot use %s: %s", file->path, cx->fault.message);
    return status;
}
