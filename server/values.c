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

void lr_json_push(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

static int append_piece(const char *piece, size_t size, void *out)
{
    lr_buffer_append(out, piece, size);
    return 0;
}

lr_status lr_json_line(const json_t *value, lr_buffer *out)
{
    if (json_dump_callback(value, append_piece, out, JSON_COMPACT) != 0)
        return LR_NOMEM;
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

bool lr_is_listed(const char *const *words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

bool lr_find_choice(const char *choices, const char *word, uint32_t *out)
{
    for (uint32_t position = 0; *choices; position++) {
        const lr_text choice = { choices, strcspn(choices, "|") };
        if (lr_text_is(choice, word)) {
            *out = position;
            return true;
        }
        choices += choice.length + (choices[choice.length] == '|');
    }
    return false;
}
