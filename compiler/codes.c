#include "compiler/codes.h"

#define AS_INFO(tag, name, severity, ...) { name, LR_SEVERITY_##severity, __VA_ARGS__ },
const lr_code_info lr_codes[LR_CODE_COUNT] = { LR_DIAGNOSTIC_CODES(AS_INFO) };

const lr_code_info *lr_code_named(lr_text name)
{
    for (size_t i = 0; i < LR_CODE_COUNT; i++)
        if (lr_text_is_word(name, lr_codes[i].name))
            return &lr_codes[i];
    return NULL;
}

const char *lr_severity_name(lr_severity severity)
{
    return severity == LR_SEVERITY_ERROR ? "error" : "warning";
}
