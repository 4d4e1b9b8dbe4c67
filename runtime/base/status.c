#include "runtime/base/status.h"

#include "runtime/base/secrets.h"

#include <stdio.h>
#include <unicode/utf8.h>

void lr_fault_vset(lr_fault *fault, lr_fault_code code, const char *format, va_list arguments)
{
    char draft[LR_FAULT_SIZE];
    const int wanted = vsnprintf(draft, sizeof draft, format, arguments);
    const int32_t cut = wanted < 0 ? 0 : wanted < LR_FAULT_SIZE ? wanted : LR_FAULT_SIZE - 1;
    const int32_t length = (int32_t)lr_hide_secrets(draft, (size_t)cut);

    /* Messages quote users' data, cut at any byte, and end up inside JSON. */
    int32_t written = 0;
    for (int32_t at = 0; at < length;) {
        int32_t start = at;
        UChar32 code_point = 0;
        U8_NEXT(draft, at, length, code_point);
        if (code_point <= 0)
            fault->message[written++] = '?';
        while (code_point > 0 && start < at)
            fault->message[written++] = draft[start++];
    }
    fault->message[written] = '\0';
    fault->code = code;
    fault->line = 0;
    fault->directive = NULL;
}

void lr_fault_set(lr_fault *fault, lr_fault_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lr_fault_vset(fault, code, format, arguments);
    va_end(arguments);
}
