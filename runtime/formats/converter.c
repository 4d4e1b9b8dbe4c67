/* iconv does the converting, and ICU, which `set-charset` uses, says which names mean the same.
 * ICU's own tables would not do: under names such as CP949 and CP850 it has IBM's variants. */
#include "runtime/formats/converter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unicode/ucnv.h>

enum { MAX_NAME_BYTES = 128, SPARE_BYTES = 64 };

typedef struct relative {
    const char *encoding;
    const char *iconv_name;
} relative;

/* iconv's Shift_JIS has a yen sign and an overline for `\` and `~`, and lacks what Windows added.
 */
static const relative substitutes[] = { { "Shift_JIS", "CP932" },
                                        { "windows-949", "CP949" },
                                        { 0 } };

/* Files are often labelled with the first of these and written in the second. */
static const relative supersets[] = {
    { "EUC-JP", "EUC-JP-MS" },
    { "EUC-KR", "CP949" },
    { "GB2312", "GB18030" },
    { "GBK", "GB18030" },
    { "Big5", "Big5-HKSCS" },
    { "TIS-620", "windows-874" },
    { "ISO-2022-JP", "ISO-2022-JP-3" },
    { 0 },
};

/* The first is the same for all the names of one encoding. NULL after the last. */
static const char *alias_of(const char *encoding, uint16_t number)
{
    UErrorCode error = U_ZERO_ERROR;
    return ucnv_getAlias(encoding, number, &error);
}

static const char *find_relative(const relative *list, const char *encoding)
{
    const char *first = alias_of(encoding, 0);
    for (; first && list->encoding; list++) {
        const char *listed = alias_of(list->encoding, 0);
        if (listed && strcmp(listed, first) == 0)
            return list->iconv_name;
    }
    return NULL;
}

static bool open_as(lr_converter *converter, const char *name, const char *suffix)
{
    char whole[2 * MAX_NAME_BYTES];
    (void)snprintf(whole, sizeof whole, "%s%s", name, suffix);
    converter->iconv = iconv_open("UTF-8", whole);
    return (intptr_t)converter->iconv != -1;
}

lr_status lr_converter_open(lr_converter *converter, const char *encoding, lr_fault *fault)
{
    const char *slashes = strstr(encoding, "//");
    const char *suffix = slashes ? slashes : encoding + strlen(encoding);
    char name[MAX_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%.*s", (int)(suffix - encoding), encoding);
    const char *substitute = find_relative(substitutes, name);
    bool is_open = open_as(converter, substitute ? substitute : name, suffix);
    for (uint16_t i = 0; !is_open && alias_of(name, i); i++)
        is_open = open_as(converter, alias_of(name, i), suffix);
    if (!is_open)
        return errno == ENOMEM
                   ? LR_NOMEM
                   : lr_fail(fault, LR_USAGE, "unknown encoding `%s`; `iconv --list` names them",
                             encoding);
    converter->encoding = encoding;
    return LR_OK;
}

void lr_converter_close(lr_converter *converter)
{
    if (converter->encoding)
        (void)iconv_close(converter->iconv);
    *converter = (lr_converter){ 0 };
}

static lr_status refuse_byte(const lr_converter *converter, lr_fault *fault)
{
    const char *superset = find_relative(supersets, converter->encoding);
    return lr_fail(fault, LR_IO, "byte %" PRIu64 " is not valid %s; %s%s",
                   converter->converted_bytes + 1, converter->encoding,
                   superset ? "try --encoding " : "check --encoding", superset ? superset : "");
}

/* Gives iconv's error number, or 0. Without bytes, it puts out a letter that was kept back in case
 * an accent followed. */
static int convert_some(lr_converter *converter, lr_text *bytes, lr_buffer *out)
{
    char *from = bytes ? (char *)bytes->data : NULL;
    size_t left = bytes ? bytes->length : 0;
    size_t room = left + SPARE_BYTES;
    char *to = lr_buffer_reserve(out, room);
    if (!to)
        return ENOMEM;
    const int problem = iconv(converter->iconv, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
    out->length = (size_t)(to - out->data);
    if (bytes) {
        converter->converted_bytes += bytes->length - left;
        *bytes = (lr_text){ from, left };
    }
    return problem;
}

lr_status lr_converter_run(lr_converter *converter, lr_text *bytes, bool is_last, lr_buffer *out,
                           lr_fault *fault)
{
    int problem = E2BIG;
    while (bytes->length > 0 && problem == E2BIG)
        problem = convert_some(converter, bytes, out);
    LR_TRY(lr_buffer_status(out));
    if (bytes->length > 0 && (problem == EILSEQ || is_last))
        return refuse_byte(converter, fault);
    if (is_last)
        (void)convert_some(converter, NULL, out);
    return lr_buffer_status(out);
}

lr_status lr_convert_encoding(const char *encoding, lr_text bytes, lr_buffer *out, lr_fault *fault)
{
    lr_converter converter = { 0 };
    LR_TRY(lr_converter_open(&converter, encoding, fault));
    const lr_status status = lr_converter_run(&converter, &bytes, true, out, fault);
    lr_converter_close(&converter);
    return status;
}
