#include "runtime/connectors/files/selection.h"

#include "runtime/text/charset.h"

enum { MAX_PATTERNS = 1000 };

/* The first comma or closing brace from `at` on that is in no inner braces, or NULL. */
static const char *end_of_choice(const char *at)
{
    for (size_t depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (depth == 0 && (*at == ',' || *at == '}'))
            return at;
        else if (*at == '{')
            depth++;
        else if (*at == '}')
            depth--;
    }
    return NULL;
}

/* Finds the first braces that hold a comma. Any others are part of a name. */
static bool find_choices(const char *pattern, const char **opening, const char **closing)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
            continue;
        }
        const char *end = *at == '{' ? end_of_choice(at + 1) : NULL;
        if (!end || *end != ',')
            continue;
        while (end && *end == ',')
            end = end_of_choice(end + 1);
        *opening = at;
        *closing = end;
        return end != NULL;
    }
    return false;
}

lr_status lr_expand_braces(const lr_file_selection *selection, lr_arena *arena, const char *address,
                           lr_patterns *out, lr_fault *fault)
{
    /* The work is kept on a stack, whose top is the next pattern in order. */
    lr_patterns pending = { 0 };
    *out = (lr_patterns){ 0 };
    LR_TRY(LR_PUSH(arena, pending, address));
    while (pending.count > 0) {
        const char *pattern = pending.items[--pending.count];
        const char *opening = NULL;
        const char *closing = NULL;
        if (!selection->follows_hadoop || !find_choices(pattern, &opening, &closing)) {
            LR_TRY(LR_PUSH(arena, *out, pattern));
            continue;
        }
        const uint32_t first = pending.count;
        for (const char *at = opening; at != closing; at = end_of_choice(at + 1)) {
            if (out->count + pending.count >= MAX_PATTERNS)
                return lr_fail(fault, LR_USAGE, "the braces in %s make more than %d patterns",
                               address, MAX_PATTERNS);
            const char *choice =
                lr_arena_printf(arena, "%.*s%.*s%s", (int)(opening - pattern), pattern,
                                (int)(end_of_choice(at + 1) - at - 1), at + 1, closing + 1);
            LR_TRY(choice ? LR_PUSH(arena, pending, choice) : LR_NOMEM);
            memmove(&pending.items[first + 1], &pending.items[first],
                    (pending.count - 1 - first) * sizeof *pending.items);
            pending.items[first] = choice;
        }
    }
    return LR_OK;
}

static lr_status match_path(lr_context *cx, const lr_regex *pattern, const char *folder,
                            const char *path, bool *out)
{
    while (lr_text_starts_with(lr_text_of(path), LR_TEXT("./")))
        path += strlen("./");
    const char *whole = path[0] == '/' ? path : lr_arena_printf(&cx->arena, "%s/%s", folder, path);
    lr_text text;
    LR_TRY(whole ? lr_utf8_decode(cx, lr_text_of(whole), &text) : LR_NOMEM);
    return lr_regex_matches(cx, pattern, text, out);
}

lr_status lr_selects_path(const lr_file_selection *selection, const char *folder, const char *path,
                          bool *out, lr_fault *fault)
{
    *out = true;
    if (!selection->pattern)
        return LR_OK;
    lr_context *cx = lr_context_new(NULL);
    lr_status status = cx ? match_path(cx, selection->pattern, folder, path, out) : LR_NOMEM;
    if (status == LR_REJECT)
        status = lr_fail(fault, LR_IO, "cannot match the pattern of files against %s: %s", path,
                         cx->fault.message);
    lr_context_free(cx);
    return status;
}
