#include "runtime/text/sed.h"

#include "runtime/text/regex.h"
#include "runtime/text/utf8.h"

#include <stdlib.h>

typedef struct mapping {
    uint32_t from;
    uint32_t to;
    size_t position;
} mapping;

struct lr_sed {
    enum { SUBSTITUTE, TRANSLITERATE, DELETE } command;
    const lr_regex *regex;
    lr_text replacement;
    lr_occurrences which;
    const mapping *mappings; /* ordered by `from`, each of which is there once */
    size_t mapping_count;
};

typedef struct script_reader {
    lr_context *cx;
    lr_text script;
    size_t at;
    uint32_t delimiter;
} script_reader;

static lr_status refuse(const script_reader *reader, const char *why)
{
    return lr_reject(reader->cx, "the script `%.*s` %s", LR_SHOW(reader->script), why);
}

static lr_text rest(const script_reader *reader)
{
    return lr_text_trim(lr_text_slice(reader->script, reader->at, reader->script.length));
}

/* Up to the next delimiter, with its backslashes kept. */
static lr_status read_part(script_reader *reader, lr_text *part)
{
    const size_t start = reader->at;
    bool quoted = false;
    while (reader->at < reader->script.length) {
        *part = lr_text_slice(reader->script, start, reader->at);
        const uint32_t next = lr_utf8_next(reader->script, &reader->at);
        if (next == reader->delimiter && !quoted)
            return LR_OK;
        quoted = next == '\\' && !quoted;
    }
    return refuse(reader, "lacks its closing delimiter");
}

static lr_status read_flags(const script_reader *reader, lr_sed_use use, lr_sed *sed,
                            uint32_t *regex_flags)
{
    const lr_text flags = rest(reader);
    size_t at = 0;
    uint64_t nth = 0;
    for (; at < flags.length && lr_is_digit(flags.data[at]) && nth <= UINT32_MAX; at++)
        nth = nth * 10 + (uint64_t)(flags.data[at] - '0');
    if (at > 0 && nth == 0)
        return refuse(reader, "asks for match 0, but matches count from 1");
    sed->which = at > 0 ? (lr_occurrences){ nth, nth } : LR_FIRST_MATCH;

    for (; at < flags.length; at++) {
        const char flag = flags.data[at];
        if (flag == 'g')
            sed->which.last = LR_EVERY_MATCH.last;
        else if (flag == 'I' || (flag == 'i' && use == LR_SED_FOR_VALUES))
            *regex_flags |= LR_REGEX_IGNORE_CASE;
        else if (flag == ';')
            return refuse(reader, "has more than one command; give each a line of its own");
        else if (flag != 'p')
            return refuse(reader, "has a bad flag; a number may come first, then `g`, `I` or `p`");
    }
    return LR_OK;
}

static lr_status read_substitution(script_reader *reader, lr_sed_use use, lr_sed *sed)
{
    lr_text pattern;
    uint32_t regex_flags = 0;
    sed->command = SUBSTITUTE;
    LR_TRY(read_part(reader, &pattern));
    LR_TRY(read_part(reader, &sed->replacement));
    LR_TRY(read_flags(reader, use, sed, &regex_flags));
    LR_TRY(lr_regex_compile(reader->cx, pattern, regex_flags, &sed->regex));
    return lr_replacement_check(reader->cx, sed->regex, sed->replacement);
}

static int compare_sources(const void *a, const void *b)
{
    return (int)((const mapping *)a)->from - (int)((const mapping *)b)->from;
}

static int compare_mappings(const void *a, const void *b)
{
    const int order = compare_sources(a, b);
    if (order != 0)
        return order;
    return ((const mapping *)a)->position < ((const mapping *)b)->position ? -1 : 1;
}

static lr_status read_transliteration(script_reader *reader, lr_sed *sed)
{
    lr_text from;
    lr_text to;
    LR_TRY(read_part(reader, &from));
    LR_TRY(read_part(reader, &to));
    if (rest(reader).length > 0)
        return refuse(reader, "has flags, which `y` does not take");
    mapping *mappings = LR_NEW_ARRAY(&reader->cx->arena, mapping, from.length);
    if (!mappings)
        return LR_NOMEM;
    size_t count = 0;
    for (size_t in_from = 0, in_to = 0; in_from < from.length && in_to < to.length; count++)
        mappings[count] =
            (mapping){ lr_utf8_next(from, &in_from), lr_utf8_next(to, &in_to), count };
    qsort(mappings, count, sizeof *mappings, compare_mappings);

    *sed = (lr_sed){ .command = TRANSLITERATE, .mappings = mappings };
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || mappings[i + 1].from != mappings[i].from)
            mappings[sed->mapping_count++] = mappings[i];
    return LR_OK;
}

static lr_status read_deletion(script_reader *reader, lr_sed *sed)
{
    lr_text pattern;
    sed->command = DELETE;
    reader->delimiter = '/';
    LR_TRY(read_part(reader, &pattern));
    if (!lr_text_is(rest(reader), "d"))
        return refuse(reader, "is not supported; only `d` may follow `/regex/`");
    return lr_regex_compile(reader->cx, pattern, 0, &sed->regex);
}

lr_status lr_sed_compile(lr_context *cx, lr_text script, lr_sed_use use, const lr_sed **out)
{
    lr_sed *sed = LR_NEW(&cx->arena, lr_sed);
    if (!sed)
        return LR_NOMEM;
    *out = sed;
    script_reader reader = { .cx = cx, .script = script };
    while (reader.at < script.length && script.data[reader.at] == ' ')
        reader.at++;
    const uint32_t command = reader.at < script.length ? lr_utf8_next(script, &reader.at) : 0;
    if (command == '/' && use == LR_SED_FOR_VALUES)
        return read_deletion(&reader, sed);
    if ((command != 's' && command != 'y') || reader.at == script.length)
        return refuse(&reader, "is not of the form `s/regex/replacement/flags` or `y/abc/xyz/`");
    reader.delimiter = lr_utf8_next(script, &reader.at);
    if (reader.delimiter == '\\')
        return refuse(&reader, "has a backslash as its delimiter");
    return command == 's' ? read_substitution(&reader, use, sed)
                          : read_transliteration(&reader, sed);
}

static lr_status transliterate(lr_context *cx, const lr_sed *sed, lr_text text, lr_text *out)
{
    lr_buffer mapped = lr_scratch(cx);
    for (size_t at = 0; at < text.length;) {
        const mapping wanted = { .from = lr_utf8_next(text, &at) };
        const mapping *found =
            bsearch(&wanted, sed->mappings, sed->mapping_count, sizeof wanted, compare_sources);
        lr_buffer_code_point(&mapped, found ? found->to : wanted.from);
    }
    *out = lr_buffer_view(&mapped);
    return lr_buffer_status(&mapped);
}

lr_status lr_sed_apply(lr_context *cx, const lr_sed *sed, lr_text text, lr_text *out)
{
    if (sed->command == SUBSTITUTE)
        return lr_regex_replace(cx, sed->regex, text, sed->replacement, sed->which, out);
    if (sed->command == TRANSLITERATE)
        return transliterate(cx, sed, text, out);
    lr_search search = { .regex = sed->regex, .text = text };
    LR_TRY(lr_search_next(cx, &search));
    *out = search.found ? LR_TEXT("") : text;
    return LR_OK;
}
