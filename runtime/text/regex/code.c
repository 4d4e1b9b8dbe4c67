#include "runtime/text/regex/code.h"

#include "runtime/text/regex/translate.h"

#include <stdatomic.h>

enum { CACHED_PATTERNS = 64, MESSAGE_SIZE = 256, LONGEST_GROUP_NAME = 128 };

static lr_status refuse(lr_context *cx, lr_text pattern, int error)
{
    if (error == PCRE2_ERROR_HEAP_FAILED)
        return LR_NOMEM;
    if (error == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH)
        return lr_regex_refuse(cx, pattern,
                               "a lookbehind that varies in length is not supported; "
                               "list each length, as in `(?<=a|aa)`");
    PCRE2_UCHAR message[MESSAGE_SIZE];
    pcre2_get_error_message(error, message, sizeof message);
    return lr_regex_refuse(cx, pattern, (const char *)message);
}

static lr_status build(lr_context *cx, const lr_regex *regex, lr_text translated, uint32_t form,
                       const pcre2_code **out)
{
    pcre2_compile_context *settings = pcre2_compile_context_create(NULL);
    if (!settings)
        return LR_NOMEM;
    pcre2_set_compile_extra_options(settings, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    const uint32_t anchors = form & LR_FORM_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0;
    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)translated.data, translated.length,
                                     PCRE2_UTF | anchors, &error, &offset, settings);
    pcre2_compile_context_free(settings);
    if (!code)
        return refuse(cx, regex->pattern, error);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where this fails, PCRE2 interprets */

    pcre2_code *earlier = NULL;
    if (!atomic_compare_exchange_strong(&regex->codes[form], &earlier, code)) {
        pcre2_code_free(code);
        code = earlier;
    }
    *out = code;
    return LR_OK;
}

lr_status lr_regex_code(lr_context *cx, const lr_regex *regex, uint32_t form,
                        const pcre2_code **out)
{
    *out = atomic_load(&regex->codes[form]);
    if (LR_LIKELY(*out))
        return LR_OK;
    lr_translation translation;
    LR_TRY(lr_regex_translate(cx, regex->pattern, regex->ignore_case, form & LR_FORM_METERED,
                              &translation));
    return build(cx, regex, translation.pattern, form, out);
}

static void free_codes(void *object)
{
    const lr_regex *regex = object;
    for (uint32_t form = 0; form < LR_FORM_COUNT; form++)
        pcre2_code_free(atomic_load(&regex->codes[form]));
}

static lr_status compile_into(lr_context *cx, lr_arena *arena, lr_text pattern, uint32_t flags,
                              const lr_regex **out)
{
    const bool ignore_case = flags & LR_REGEX_IGNORE_CASE;
    lr_translation translation;
    LR_TRY(lr_regex_translate(cx, pattern, ignore_case, false, &translation));
    lr_regex *regex = LR_NEW(arena, lr_regex);
    if (!regex)
        return LR_NOMEM;
    *regex = (lr_regex){
        .pattern = { lr_arena_copy(arena, pattern), pattern.length },
        .literal = { lr_arena_copy(arena, translation.literal), translation.literal.length },
        .ignore_case = ignore_case,
        .codes = lr_arena_array(arena, LR_FORM_COUNT, sizeof *regex->codes),
    };
    if (!regex->pattern.data || !regex->literal.data || !regex->codes)
        return LR_NOMEM;
    if (regex->literal.length == 0) {
        const pcre2_code *code = NULL;
        LR_TRY(lr_arena_defer(arena, free_codes, regex));
        LR_TRY(build(cx, regex, translation.pattern, 0, &code));
        pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
        LR_TRY(lr_scan_finish(translation.scan, arena, &regex->scan));
    }
    *out = regex;
    return LR_OK;
}

lr_status lr_regex_compile(lr_context *cx, lr_text pattern, uint32_t flags, const lr_regex **out)
{
    return compile_into(cx, &cx->arena, pattern, flags, out);
}

typedef struct cached_regex {
    lr_arena arena;
    const lr_regex *regex;
} cached_regex;

static void release_cache(void *state)
{
    cached_regex *cache = state;
    for (size_t i = 0; i < CACHED_PATTERNS; i++)
        lr_arena_release(&cache[i].arena);
}

static const lr_local_kind cache_kind = { CACHED_PATTERNS * sizeof(cached_regex), release_cache };

lr_status lr_regex_cached(lr_context *cx, lr_text pattern, const lr_regex **out)
{
    cached_regex *cache = lr_context_local(cx, &cache_kind);
    if (!cache)
        return LR_NOMEM;
    cached_regex *entry = &cache[lr_hash_text(pattern, 0) % CACHED_PATTERNS];
    if (!entry->regex || !lr_text_equal(entry->regex->pattern, pattern)) {
        entry->regex = NULL;
        lr_arena_reset(&entry->arena);
        LR_TRY(compile_into(cx, &entry->arena, pattern, 0, &entry->regex));
    }
    *out = entry->regex;
    return LR_OK;
}

uint32_t lr_regex_group_count(const lr_regex *regex)
{
    return regex->group_count;
}

int32_t lr_regex_group_named(const lr_regex *regex, lr_text name)
{
    char terminated[LONGEST_GROUP_NAME + 1] = { 0 };
    if (regex->group_count == 0 || name.length > LONGEST_GROUP_NAME)
        return -1;
    memcpy(terminated, name.data, name.length);
    const int group =
        pcre2_substring_number_from_name(atomic_load(&regex->codes[0]), (PCRE2_SPTR)terminated);
    return group < 0 ? -1 : group;
}
