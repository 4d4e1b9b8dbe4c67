/* Regular expressions, sed scripts and escapes that are valid but do not say what they seem to. */
#include "tools/lint/rules.h"

lr_quotation lr_quote_argument(const lr_flow *flow, size_t param)
{
    return (lr_quotation){ flow->bound->args[param].text, lr_flow_place(flow, param) };
}

static bool is_verbatim(const lr_flow *flow, lr_quotation quotation)
{
    return lr_text_equal(quotation.text, lr_recipe_text(flow->recipe, quotation.span));
}

lr_span lr_quoted_span(const lr_flow *flow, lr_quotation quotation, size_t at, size_t length)
{
    const uint32_t start = quotation.span.start + (uint32_t)at;
    return is_verbatim(flow, quotation) ? (lr_span){ start, start + (uint32_t)length }
                                        : quotation.span;
}

void lr_advise_part(lr_flow *flow, lr_diagnostic *finding, lr_quotation quotation, size_t at,
                    size_t length, lr_edit edit)
{
    finding->help = lr_flow_text(flow, "write `%s`", edit.replacement);
    edit.span = lr_quoted_span(flow, quotation, at, length);
    if (is_verbatim(flow, quotation))
        lr_recipe_advise(flow->recipe, finding, finding->help, edit);
}

void lr_check_regex(lr_flow *flow, lr_quotation regex)
{
    const lr_text opening = LR_TEXT("[[:");
    const char *class = memmem(regex.text.data, regex.text.length, opening.data, opening.length);
    if (class)
        lr_flow_report(
            flow, SED_HABIT,
            lr_quoted_span(flow, regex, (size_t)(class - regex.text.data), opening.length),
            "this is a set of single characters, not a named class")
            ->help = "write a class as `\\d`, `\\s` or `\\p{Alpha}`";
}

void lr_check_separator(lr_flow *flow, lr_quotation separator)
{
    static const char *const traps[] = { "|", "||", ".", "^", "$" };
    lr_check_regex(flow, separator);
    for (size_t i = 0; i < LR_COUNT(traps); i++) {
        if (!lr_text_is(separator.text, traps[i]))
            continue;
        lr_diagnostic *finding =
            lr_flow_report(flow, REGEX_SEPARATOR, separator.span,
                           "`%s` is read as a regular expression, not as text", traps[i]);
        const char *escaped = traps[i][1] ? "\\|\\|" : lr_flow_text(flow, "\\%s", traps[i]);
        lr_advise_part(flow, finding, separator, 0, separator.text.length,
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

static void check_replacement(lr_flow *flow, lr_quotation script, size_t start, size_t end)
{
    for (size_t at = start; at + 1 < end; at++) {
        if (script.text.data[at] != '\\')
            continue;
        const char escaped = script.text.data[++at];
        if (!lr_is_digit(escaped) && escaped != 'n' && escaped != 't')
            continue;
        lr_diagnostic *finding =
            lr_flow_report(flow, SED_HABIT, lr_quoted_span(flow, script, at - 1, 2),
                           "in a replacement, `\\%c` is just `%c`", escaped, escaped);
        if (lr_is_digit(escaped))
            lr_advise_part(flow, finding, script, at - 1, 2,
                           (lr_edit){ .replacement = lr_flow_text(flow, "$%c", escaped) });
        return;
    }
}

/* An `&` that replaces `and` or an entity is meant as itself; one beside brackets seldom is. */
static void check_ampersand(lr_flow *flow, lr_quotation script, size_t start, size_t end)
{
    const char *text = script.text.data;
    for (size_t at = start + 1; at + 1 < end; at++) {
        if (text[at] != '&' || !strchr("[(<{\"", text[at - 1]))
            continue;
        lr_advise_part(flow,
                       lr_flow_report(flow, SED_HABIT, lr_quoted_span(flow, script, at, 1),
                                      "in a replacement, `&` is itself and not the match"),
                       script, at, 1, (lr_edit){ .replacement = "$0" });
        return;
    }
}

void lr_check_sed(lr_flow *flow, lr_quotation script)
{
    const lr_text text = script.text;
    lr_check_regex(flow, script);
    if (text.length < 2 || text.data[0] != 's')
        return;
    const size_t middle = end_of_part(text, 2);
    const size_t end = end_of_part(text, middle + 1);
    check_replacement(flow, script, middle + 1, end);
    check_ampersand(flow, script, middle + 1, end);
    const char *flag =
        end < text.length ? memchr(text.data + end + 1, 'i', text.length - end - 1) : NULL;
    if (!flag)
        return;
    const size_t at = (size_t)(flag - text.data);
    lr_advise_part(
        flow,
        lr_flow_report(flow, OTHER_RESULT, lr_quoted_span(flow, script, at, 1),
                       "with the flag `i` Wrangler replaces nothing; lariat ignores case"),
        script, at, 1, (lr_edit){ .replacement = "I", .is_safe = true });
}

/* A backslash among letters, as in a path, is taken to be meant. */
void lr_check_backslashes(lr_flow *flow, lr_quotation text)
{
    const lr_text written = lr_recipe_text(flow->recipe, text.span);
    for (size_t at = 0; at + 1 < written.length; at++) {
        if (written.data[at] != '\\' || !strchr("nrt", written.data[++at]))
            continue;
        if (at + 1 < written.length && lr_is_letter(written.data[at + 1]))
            continue;
        lr_flow_report(flow, LITERAL_BACKSLASH, text.span,
                       "`\\%c` is a backslash and a letter here, not a control character",
                       written.data[at]);
        return;
    }
}
