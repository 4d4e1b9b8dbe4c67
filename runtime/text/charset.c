#include "runtime/text/charset.h"

#include "runtime/simd/kernels.h"
#include "runtime/text/utf8.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

enum { LAST_CONTROL = 0x9F, REPLACEMENT_CHARACTER = 0xFFFD };

/* ICU would write U+001A for some charsets. */
static void replace_bad_bytes(const void *context, UConverterToUnicodeArgs *arguments,
                              const char *bytes, int32_t length, UConverterCallbackReason reason,
                              UErrorCode *error)
{
    (void)context;
    (void)bytes;
    (void)length;
    if (reason <= UCNV_IRREGULAR) {
        *error = U_ZERO_ERROR;
        ucnv_cbToUWriteUChars(arguments, &(UChar){ REPLACEMENT_CHARACTER }, 1, 0, error);
    }
}

static lr_status convert(lr_context *cx, UConverter *converter, lr_text bytes, lr_text *out)
{
    if (bytes.length > INT32_MAX)
        return LR_NOMEM;

    /* If the result does not fit, ICU gives its length, and a second try has room for that. */
    int32_t length = (int32_t)bytes.length;
    UErrorCode error;
    do {
        char *text = lr_arena_alloc(&cx->arena, (size_t)length);
        if (!text)
            return LR_NOMEM;
        error = U_ZERO_ERROR;
        length = ucnv_toAlgorithmic(UCNV_UTF8, converter, text, length, bytes.data,
                                    (int32_t)bytes.length, &error);
        *out = (lr_text){ text, (size_t)length };
    } while (error == U_BUFFER_OVERFLOW_ERROR);
    return U_FAILURE(error) ? LR_NOMEM : LR_OK;
}

/* ICU gives a control character for each byte that a Windows code page leaves undefined. */
static lr_status replace_undefined(lr_context *cx, lr_text *text)
{
    lr_buffer replaced = lr_scratch(cx);
    lr_buffer_reserve(&replaced, text->length);
    for (size_t at = 0; at < text->length;) {
        const uint32_t next = lr_utf8_next(*text, &at);
        const bool undefined = next >= LR_ASCII_END && next <= LAST_CONTROL;
        lr_buffer_code_point(&replaced, undefined ? REPLACEMENT_CHARACTER : next);
    }
    *text = lr_buffer_view(&replaced);
    return lr_buffer_status(&replaced);
}

lr_status lr_charset_decode(lr_context *cx, const char *charset, lr_text bytes, lr_text *out)
{
    *out = bytes;
    if (strcasecmp(charset, "UTF-8") == 0 && cx->kernels->is_utf8(bytes))
        return LR_OK;
    UErrorCode error = U_ZERO_ERROR;
    UConverter *converter = charset[0] != '\0' ? ucnv_open(charset, &error) : NULL;
    if (error == U_MEMORY_ALLOCATION_ERROR)
        return LR_NOMEM;
    if (!converter)
        return lr_reject(cx, "`%s` is not a known charset", charset);
    ucnv_setToUCallBack(converter, replace_bad_bytes, NULL, NULL, NULL, &error);
    const lr_status status = convert(cx, converter, bytes, out);
    ucnv_close(converter);
    const char *name = ucnv_getStandardName(charset, "IANA", &error);
    const bool is_windows = name && lr_text_starts_with(lr_text_of(name), LR_TEXT("windows-125"));
    return status == LR_OK && is_windows ? replace_undefined(cx, out) : status;
}

lr_status lr_utf8_decode(lr_context *cx, lr_text bytes, lr_text *out)
{
    return lr_charset_decode(cx, "UTF-8", bytes, out);
}
