/* The delimiter is chosen by splitting the first lines at each candidate in turn. A good candidate
 * gives at least two fields, and as many on every line. The delimiter that the extension or the
 * recipe suggests wins unless another is clearly better. If two are equally good, or the table
 * seems to start further down, the file is refused with the option that would decide. */
#include "runtime/formats/csv/dialect.h"

#include "runtime/formats/csv/line_role.h"
#include "runtime/formats/csv/preamble.h"
#include "runtime/formats/decode.h"
#include "runtime/simd/kernels.h"
#include "runtime/time/scan.h"

#include <inttypes.h>
#include <unicode/utf8.h>

enum { DELIMITER_SAMPLE_LINES = 20 };

static const char common_delimiters[] = ",;\t|";

/* ---- What a file says of itself ---- */

lr_text lr_csv_declared_delimiter(lr_text line)
{
    const lr_text none = { 0 };
    const bool is_quoted = lr_scan_char(&line, '"');
    if (!lr_scan_word(&line, "sep") || !lr_scan_char(&line, '=') || line.length == 0)
        return none;
    UChar32 character = -1;
    size_t length = 0;
    U8_NEXT(line.data, length, line.length, character);
    const lr_text delimiter = lr_text_slice(line, 0, length);
    lr_scan_skip(&line, length);
    if (character <= 0 || lr_is_letter(delimiter.data[0]) || lr_is_digit(delimiter.data[0]) ||
        !lr_is_delimiter(delimiter) || (is_quoted && !lr_scan_char(&line, '"')))
        return none;
    /* A spreadsheet pads the line to the width of the others. */
    return lr_is_blank_record(line, delimiter) ? delimiter : none;
}

typedef enum spacing { SPACING_UNKNOWN, SPACING_ALWAYS, SPACING_LACKING } spacing;

/* Writers differ on whether an empty or a quoted field gets the space, so those need none. */
static spacing spacing_of(const lr_csv_dialect *dialect, lr_text line)
{
    const bool has_quotes = dialect->style.quoting != LR_QUOTE_NONE;
    spacing seen = SPACING_UNKNOWN;
    for (bool is_quoted = false; line.length > 0;) {
        if (is_quoted || !lr_scan_literal(&line, dialect->delimiter)) {
            is_quoted ^= has_quotes && line.data[0] == '"';
            lr_scan_skip(&line, 1);
        } else if (lr_text_starts_with(line, LR_TEXT(" "))) {
            seen = SPACING_ALWAYS;
        } else if (line.length > 0 && !lr_text_starts_with(line, dialect->delimiter) &&
                   !(has_quotes && line.data[0] == '"')) {
            return SPACING_LACKING;
        }
    }
    return seen;
}

/* A header with spaces needs a row to confirm it. Without such a header, most lines must. */
static bool has_spaces(const lr_csv_sample *sample, bool lacks_header)
{
    uint32_t spaced_lines = 0;
    bool is_header_spaced = false;
    for (uint32_t i = 0; i < sample->count; i++) {
        const spacing seen = spacing_of(&sample->dialect, sample->lines[i].text);
        if (seen == SPACING_LACKING)
            return false;
        spaced_lines += seen == SPACING_ALWAYS;
        is_header_spaced |= i == 0 && !lacks_header && seen == SPACING_ALWAYS;
    }
    return is_header_spaced ? spaced_lines > 1 : 2 * spaced_lines > sample->count;
}

/* A recipe that takes no header keeps Wrangler's result, and so does an export. */
static bool may_have_spaces(const lr_csv_start *start, const lr_csv_dialect *dialect)
{
    const lr_input_hint *hint = &start->read_options->hint;
    return (lr_is_delimited(start->format) || hint->csv_has_header) && !hint->is_declared &&
           !dialect->style.trims && dialect->delimiter.data[0] != ' ';
}

/* Reads the sample with a space after each delimiter if it has those, and otherwise as it is. */
static lr_status read_sample(lr_context *cx, const lr_csv_start *start, lr_text delimiter,
                             lr_csv_sample *out)
{
    const lr_read_options *read_options = start->read_options;
    lr_csv_dialect dialect = { delimiter, read_options->comment, read_options->csv };
    dialect.style.has_spaces = may_have_spaces(start, &dialect);
    LR_TRY(lr_csv_read_sample(cx, &dialect, start->text, out));
    if (!dialect.style.has_spaces || has_spaces(out, read_options->lacks_header))
        return LR_OK;
    dialect.style.has_spaces = false;
    return lr_csv_read_sample(cx, &dialect, start->text, out);
}

/* ---- The delimiter ---- */

/* How the first lines look when split at one delimiter. */
typedef struct candidate {
    lr_csv_sample sample;
    uint32_t lines;
    uint32_t fields;     /* on the first line */
    uint32_t even_lines; /* lines with that many fields */
    uint32_t wide_lines; /* lines with something after their first field */
} candidate;

static lr_status try_delimiter(lr_context *cx, const lr_csv_start *start, lr_text delimiter,
                               candidate *out)
{
    LR_TRY(read_sample(cx, start, delimiter, &out->sample));
    for (uint32_t i = 0; i < out->sample.count && i < DELIMITER_SAMPLE_LINES; i++) {
        const lr_csv_line *line = &out->sample.lines[i];
        if (line->is_broken)
            break;
        if (out->lines++ == 0)
            out->fields = line->split.count;
        out->even_lines += line->split.count == out->fields;
        out->wide_lines += line->filled > 1;
    }
    return LR_OK;
}

static bool is_even(const candidate *seen)
{
    return seen->even_lines == seen->lines;
}

/* Allows for a note or a damaged row among the others. */
static bool is_mostly_even(const candidate *seen)
{
    return 4 * seen->even_lines >= 3 * seen->lines;
}

static bool is_better(const candidate *a, const candidate *b)
{
    if (a->fields < 2 || b->fields < 2)
        return a->fields >= 2;
    return is_even(a) != is_even(b) ? is_even(a) : a->fields > b->fields;
}

static const char *name_of_delimiter(lr_text delimiter)
{
    switch (delimiter.data[0]) {
    case ',':
        return "commas";
    case ';':
        return "semicolons";
    case '\t':
        return "tabs";
    default:
        return "bars";
    }
}

/* Whether every comma comes before the cents of an amount, as in `3,50`. */
static bool has_only_decimal_commas(const candidate *seen)
{
    for (uint32_t i = 0; i < seen->lines; i++) {
        const lr_text line = seen->sample.lines[i].text;
        for (size_t at = 0; at < line.length; at++)
            if (line.data[at] == ',' &&
                (at == 0 || !lr_is_digit(line.data[at - 1]) ||
                 lr_leading_digits(lr_text_slice(line, at + 1, line.length)) != 2))
                return false;
    }
    return true;
}

/* Keeps the expected delimiter unless the other splits the lines clearly better. */
static lr_status choose_between(lr_context *cx, lr_input_format format, const candidate *expected,
                                const candidate *other, const candidate **out)
{
    *out = expected;
    if (other->fields < 2)
        return LR_OK;
    if (expected->fields < 2) {
        const bool is_seldom_split = 2 * expected->wide_lines < expected->lines;
        if (is_even(other) || (is_mostly_even(other) && is_seldom_split) || lr_is_delimited(format))
            *out = other;
    } else if (format == LR_FROM_CSV && is_even(other) && has_only_decimal_commas(other)) {
        *out = other;
    } else if (is_even(other) && other->fields > expected->fields && format != LR_FROM_TSV) {
        if (!is_even(expected))
            *out = other;
        else if (format == LR_FROM_CSV)
            return lr_reject(cx,
                             "its fields may be separated by %s or by %s; say which with "
                             "--delimiter",
                             name_of_delimiter(expected->sample.dialect.delimiter),
                             name_of_delimiter(other->sample.dialect.delimiter));
    }
    return LR_OK;
}

/* Empty unless the user or the program has said which it is. */
static lr_text given_delimiter(const lr_read_options *read_options)
{
    const bool follows_hint = read_options->delimiter.length == 0 &&
                              read_options->format == LR_FROM_DEFAULT &&
                              read_options->hint.is_declared;
    return follows_hint ? read_options->hint.csv_delimiter : read_options->delimiter;
}

static lr_text expected_delimiter(const lr_read_options *read_options, lr_input_format format)
{
    const lr_text given = given_delimiter(read_options);
    return given.length > 0        ? given
           : format == LR_FROM_CSV ? LR_TEXT(",")
           : format == LR_FROM_TSV ? LR_TEXT("\t")
                                   : read_options->hint.csv_delimiter;
}

/* ---- Where the table starts ---- */

typedef struct table {
    const lr_csv_sample *sample;
    uint32_t start;
    lr_line_role role;
    uint64_t fields; /* on its lines in the sample */
} table;

static table find_table(const lr_csv_sample *sample, lr_preamble_search search)
{
    const uint32_t start = lr_csv_find_table(sample, search);
    if (start == 0)
        return (table){ 0 };
    return (table){ sample, start, lr_csv_line_role(sample, start),
                    (uint64_t)sample->lines[start].filled *
                        (lr_csv_count_rows(sample, start) + 1) };
}

static bool is_clearer(const table *a, const table *b)
{
    if ((a->role == LR_ROLE_HEADER) != (b->role == LR_ROLE_HEADER))
        return a->role == LR_ROLE_HEADER;
    return a->fields > b->fields;
}

const char *lr_csv_delimiter_option(lr_context *cx, lr_text delimiter)
{
    const lr_text spelling = lr_text_is(delimiter, "\t") ? LR_TEXT("tab") : delimiter;
    return lr_arena_printf(&cx->arena, " --delimiter '%.*s'", LR_SHOW(spelling));
}

static lr_status refuse_preamble(lr_context *cx, const lr_csv_start *start, const table *found)
{
    const lr_csv_line *lines = found->sample->lines;
    const lr_text line = lines[found->start].text;
    const uint64_t above =
        start->lines_before + lr_csv_count_text_lines((lr_text){
                                  start->text.data, (size_t)(line.data - start->text.data) });
    bool is_title = true;
    bool is_comment = true;
    for (uint32_t i = 0; i < found->start; i++) {
        is_title &= lines[i].filled == 1;
        is_comment &= lines[i].text.data[0] == '#';
    }
    const bool lacks_header = start->read_options->lacks_header;
    const bool is_data = found->role >= LR_ROLE_LIKELY_DATA;
    const char *delimiter = start->has_delimiter_line
                                ? lr_csv_delimiter_option(cx, found->sample->dialect.delimiter)
                                : "";
    if (!delimiter)
        return LR_NOMEM;
    return lr_reject(
        cx,
        "it seems to have a %s above its %s, which starts `%.*s` on line %" PRIu64
        "; say --skip-lines %" PRIu64 "%s%s%s to start there%s, or --skip-lines 0 if the "
        "first line is %s",
        is_title ? "title" : "preamble", lacks_header || is_data ? "table" : "header",
        LR_SHOW(line), above + 1, above, is_data && !lacks_header ? " --no-header" : "", delimiter,
        is_comment ? " or --comment '#'" : "",
        cx->kernels->is_utf8(start->text) ? "" : " (with --encoding, as the file is not UTF-8)",
        lacks_header ? "a row" : "the header");
}

/* A preamble need not use the table's delimiter, so every candidate is looked at. */
static lr_status check_start(lr_context *cx, const lr_csv_start *start,
                             const candidate candidates[static sizeof common_delimiters],
                             const candidate *chosen)
{
    table clearest = { 0 };
    for (size_t i = 0; i < sizeof common_delimiters; i++) {
        const lr_preamble_search search = {
            .lacks_header = start->read_options->lacks_header,
            .is_other_delimiter = chosen != &candidates[i] && chosen->fields >= 2,
        };
        const table found = find_table(&candidates[i].sample, search);
        const bool is_rival =
            !search.is_other_delimiter || !is_even(chosen) ||
            (found.sample && found.sample->lines[found.start].filled > chosen->fields);
        if (found.sample && is_rival && (!clearest.sample || is_clearer(&found, &clearest)))
            clearest = found;
    }
    return clearest.sample ? refuse_preamble(cx, start, &clearest) : LR_OK;
}

lr_status lr_csv_choose_dialect(lr_context *cx, const lr_csv_start *start, lr_csv_dialect *out)
{
    const lr_read_options *read_options = start->read_options;
    const lr_text expected = expected_delimiter(read_options, start->format);
    candidate candidates[sizeof common_delimiters] = { 0 };
    LR_TRY(try_delimiter(cx, start, expected, &candidates[0]));
    const bool is_open =
        given_delimiter(read_options).length == 0 && strchr(common_delimiters, expected.data[0]);
    const candidate *other = &candidates[1];
    for (size_t i = 1; is_open && i < LR_COUNT(candidates); i++) {
        const lr_text delimiter = { &common_delimiters[i - 1], 1 };
        if (!lr_text_equal(delimiter, expected) &&
            memchr(start->text.data, delimiter.data[0], start->text.length))
            LR_TRY(try_delimiter(cx, start, delimiter, &candidates[i]));
        if (is_better(&candidates[i], other))
            other = &candidates[i];
    }
    const candidate *chosen = NULL;
    LR_TRY(choose_between(cx, start->format, &candidates[0], other, &chosen));
    *out = chosen->sample.dialect;
    const bool has_columns = lr_is_delimited(start->format) || read_options->hint.csv_has_header;
    return has_columns && !read_options->is_start_known ? check_start(cx, start, candidates, chosen)
                                                        : LR_OK;
}

/* ---- The origin ---- */

static lr_status keep_style(lr_origin *origin, const lr_csv_style *style)
{
    if (!lr_csv_changes_splitting(style) && style->quoting == LR_QUOTE_DEFAULT &&
        style->null_count == 0)
        return LR_OK;
    lr_csv_style *kept = LR_NEW(&origin->arena, lr_csv_style);
    if (!kept)
        return LR_NOMEM;
    *kept = *style;
    for (uint32_t i = 0; i < style->null_count; i++)
        LR_TRY(lr_origin_keep(origin, style->nulls[i], &kept->nulls[i]));
    origin->csv_style = kept;
    return LR_OK;
}

lr_status lr_origin_set_delimiter(lr_origin *origin, const lr_read_options *read_options,
                                  lr_text delimiter)
{
    if (delimiter.length == 0)
        return LR_OK;
    const lr_text hinted = read_options->hint.csv_delimiter;
    if (origin->format == LR_FROM_LINES && hinted.length > 0 &&
        (!lr_text_equal(delimiter, hinted) || lr_csv_changes_splitting(&read_options->csv)))
        LR_TRY(lr_origin_keep(origin, hinted, &origin->body_delimiter));
    LR_TRY(keep_style(origin, &read_options->csv));
    return lr_origin_keep(origin, delimiter, &origin->delimiter);
}
