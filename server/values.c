#include "server/values.h"

#include "runtime/text/charset.h"

#include <time.h>

json_t *lr_json_text(lr_text bytes)
{
    json_t *value = json_stringn(bytes.length > 0 ? bytes.data : "", bytes.length);
    lr_context *cx = value ? NULL : lr_context_new(NULL);
    lr_text text;
    if (cx && lr_utf8_decode(cx, bytes, &text) == LR_OK)
        value = json_stringn(text.data, text.length);
    lr_context_free(cx);
    return value;
}

json_t *lr_json_now(void)
{
    struct timespec now;
    struct tm fields;
    char seconds[sizeof "2000-01-01T00:00:00"] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &fields));
    return json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

lr_status lr_json_line(const json_t *value, lr_buffer *out)
{
    LR_TRY(lr_json_dump(value, JSON_COMPACT, out));
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

bool lr_is_listed(const char *const *words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

lr_status lr_read_options_from(const json_t *object, lr_read_options *out, lr_fault *fault)
{
    for (const char *const *name = lr_read_option_names; *name; name++)
        if (lr_member_text(object, *name))
            LR_TRY(lr_read_option_set(out, *name, lr_member_text(object, *name), fault));
    const json_t *skip_lines = json_object_get(object, "skip_lines");
    if (json_integer_value(skip_lines) < 0)
        return lr_fail(fault, LR_USAGE, "`skip_lines` cannot be negative");
    out->skip_lines = (uint64_t)json_integer_value(skip_lines);
    out->is_start_known = skip_lines != NULL;
    return LR_OK;
}
