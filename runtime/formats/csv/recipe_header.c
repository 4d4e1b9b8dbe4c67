#include "runtime/formats/csv/recipe_header.h"

#include "runtime/text/regex.h"
#include "runtime/time/layouts.h"

#include <stdlib.h>

static const char boolean_or_number[] =
    "(?i:true|false)|[-+]?(\\d+([.,]\\d+)?|\\d{1,3}([,. ]\\d{3})+([.,]\\d+)?)( ?[eE][-+]?\\d+)?";

static lr_status reads_as_data(lr_context *cx, lr_text field, bool *out)
{
    const lr_text trimmed = lr_text_trim(field);
    *out = trimmed.length == 0 || lr_looks_like_date_or_time(trimmed);
    if (*out)
        return LR_OK;
    const lr_regex *regex = NULL;
    LR_TRY(lr_regex_cached(cx, lr_text_of(boolean_or_number), &regex));
    return lr_regex_matches(cx, regex, trimmed, out);
}

static int compare_texts(const void *first, const void *second)
{
    const lr_text *a = first;
    const lr_text *b = second;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->data, b->data, a->length);
}

/* Sorts the texts. */
static bool has_repeats(lr_text *texts, uint32_t count)
{
    qsort(texts, count, sizeof *texts, compare_texts);
    for (uint32_t i = 1; i < count; i++)
        if (lr_text_equal(texts[i - 1], texts[i]))
            return true;
    return false;
}

lr_status lr_csv_header_names(lr_context *cx, const lr_csv_fields *line, lr_text **names)
{
    *names = NULL;
    lr_text *texts = LR_NEW_ARRAY(&cx->arena, lr_text, line->count);
    if (!texts)
        return LR_NOMEM;
    for (uint32_t i = 0; i < line->count; i++) {
        texts[i] = lr_chars(line->fields[i]);
        bool is_data = false;
        LR_TRY(reads_as_data(cx, texts[i], &is_data));
        if (is_data)
            return LR_OK;
    }
    if (has_repeats(texts, line->count))
        return LR_OK;
    const lr_regex *blanks = NULL;
    LR_TRY(lr_regex_cached(cx, LR_TEXT("\\s+"), &blanks));
    for (uint32_t i = 0; i < line->count; i++)
        LR_TRY(lr_regex_replace(cx, blanks, lr_text_trim(lr_chars(line->fields[i])), LR_TEXT("_"),
                                LR_EVERY_MATCH, &texts[i]));
    *names = texts;
    return LR_OK;
}
