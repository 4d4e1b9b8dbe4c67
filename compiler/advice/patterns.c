#include "compiler/advice/patterns.h"

void lr_check_regex(lr_advice *advice, lr_quotation regex)
{
    const lr_text opening = LR_TEXT("[[:");
    const char *class = memmem(regex.text.data, regex.text.length, opening.data, opening.length);
    if (class)
        lr_advice_report(
            advice, SED_DIFFERENCE,
            lr_quoted_span(advice, regex, (size_t)(class - regex.text.data), opening.length),
            "this is a set of single characters, not a named class")
            ->help = "write a class as `\\d`, `\\s` or `\\p{Alpha}`";
}

void lr_check_separator(lr_advice *advice, lr_quotation separator)
{
    static const char *const traps[] = { "|", "||", ".", "^", "$" };
    lr_check_regex(advice, separator);
    for (size_t i = 0; i < LR_COUNT(traps); i++) {
        if (!lr_text_is(separator.text, traps[i]))
            continue;
        lr_diagnostic *finding =
            lr_advice_report(advice, REGEX_SEPARATOR, separator.span,
                             "`%s` is read as a regular expression, not as text", traps[i]);
        const char *escaped = traps[i][1] ? "\\|\\|" : lr_advice_text(advice, "\\%s", traps[i]);
        lr_advise_part(advice, finding, separator, 0, separator.text.length,
                       (lr_edit){ .replacement = escaped });
    }
}

/* The next delimiter that no backslash escapes, or the end. */
static size_t end_of_part(lr_text script, size_t at)
{
    while (at < script.length && script.data[at] != script.data[1])
        at += script.data[at] == '\\' ? 2 : 1;
    return at < script.length ? at : script.length;
}

static void check_replacement(lr_advice *advice, lr_quotation script, size_t start, size_t end)
{
    for (size_t at = start; at + 1 < end; at++) {
        if (script.text.data[at] != '\\')
            continue;
        const char escaped = script.text.data[++at];
        if (!lr_is_digit(escaped) && escaped != 'n' && escaped != 't')
            continue;
        lr_diagnostic *finding =
            lr_advice_report(advice, SED_DIFFERENCE, lr_quoted_span(advice, script, at - 1, 2),
                             "in a replacement, `\\%c` is just `%c`", escaped, escaped);
        if (lr_is_digit(escaped))
            lr_advise_part(advice, finding, script, at - 1, 2,
                           (lr_edit){ .replacement = lr_advice_text(advice, "$%c", escaped) });
        return;
    }
}

/* An `&` that replaces `and` or an entity is meant as itself; one beside brackets seldom is. */
static void check_ampersand(lr_advice *advice, lr_quotation script, size_t start, size_t end)
{
    const char *text = script.text.data;
    for (size_t at = start + 1; at + 1 < end; at++) {
        if (text[at] != '&' || !strchr("[(<{\"", text[at - 1]))
            continue;
        lr_advise_part(advice,
                       lr_advice_report(advice, SED_DIFFERENCE,
                                        lr_quoted_span(advice, script, at, 1),
                                        "in a replacement, `&` is itself and not the match"),
                       script, at, 1, (lr_edit){ .replacement = "$0" });
        return;
    }
}

void lr_check_sed(lr_advice *advice, lr_quotation script)
{
    const lr_text text = script.text;
    lr_check_regex(advice, script);
    if (text.length < 2 || text.data[0] != 's')
        return;
    const size_t middle = end_of_part(text, 2);
    const size_t end = end_of_part(text, middle + 1);
    check_replacement(advice, script, middle + 1, end);
    check_ampersand(advice, script, middle + 1, end);
    const char *flag =
        end < text.length ? memchr(text.data + end + 1, 'i', text.length - end - 1) : NULL;
    if (!flag)
        return;
    const size_t at = (size_t)(flag - text.data);
    lr_advise_part(
        advice,
        lr_advice_report(advice, OTHER_RESULT, lr_quoted_span(advice, script, at, 1),
                         "with the flag `i` Wrangler replaces nothing; lariat ignores case"),
        script, at, 1, (lr_edit){ .replacement = "I", .is_safe = true });
}

/* A backslash among letters, as in a path, is taken to be meant. */
void lr_check_backslashes(lr_advice *advice, lr_quotation text)
{
    const lr_text written = lr_recipe_text(advice->recipe, text.span);
    for (size_t at = 0; at + 1 < written.length; at++) {
        if (written.data[at] != '\\' || !strchr("nrt", written.data[++at]))
            continue;
        if (at + 1 < written.length && lr_is_letter(written.data[at + 1]))
            continue;
        lr_advice_report(advice, LITERAL_BACKSLASH, text.span,
                         "`\\%c` is a backslash and a letter here, not a control character",
                         written.data[at]);
        return;
    }
}

void lr_advise_on_separator(lr_advice *advice)
{
    lr_check_separator(advice, lr_quote_argument(advice, 1));
}
