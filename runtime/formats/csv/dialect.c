/* The delimiter is chosen by splitting the first lines at each candidate in turn. A good candidate
 * gives at least two fields, and as many on every line. The delimiter that the extension or the
 * recipe suggests wins unless another is clearly better. If two are equally good, or the first
 * lines look like a title, the file is refused with the option that would decide. */
#include "runtime/formats/csv/dialect.h"

#include "runtime/formats/csv/fields.h"
#include "runtime/simd/kernels.h"

#include <inttypes.h>

static const char common_delimiters[] = ",;\t|";

/* How some lines look when split at one delimiter. Blank ones do not count. */
typedef struct candidate {
    lr_text delimiter;
    uint32_t lines;
    uint32_t fields;      /* on the first line */
    uint32_t even_lines;  /* lines with that many fields */
    uint32_t wide_lines;  /* lines with something after their first field */
    uint32_t title_lines; /* lines before the first wide one */
    size_t title_end;
} candidate;

static uint32_t filled_width(const lr_csv_fields *line)
{
    uint32_t width = line->count;
    while (width > 0 && lr_text_trim(lr_chars(line->fields[width - 1])).length == 0)
        width--;
    return width;
}

/* Looks at the first line of the text, and gives its length with its line end. */
static bool has_unpaired_quote(lr_text text, size_t *length)
{
    bool is_unpaired = false;
    size_t at = 0;
    for (; at < text.length && text.data[at] != '\n' && text.data[at] != '\r'; at++)
        is_unpaired ^= text.data[at] == '"';
    *length = at + 1;
    return is_unpaired;
}

static lr_status try_delimiter(lr_context *cx, lr_text sample, lr_text delimiter, candidate *out)
{
    *out = (candidate){ .delimiter = delimiter };
    lr_csv_fields line;
    for (size_t at = 0; at < sample.length; at += line.end) {
        const lr_status status =
            lr_csv_split(cx, lr_text_slice(sample, at, sample.length), delimiter, &line);
        /* A stray quote on the first line must not hide the delimiter of the others. */
        if (status == LR_REJECT && out->lines == 0 &&
            has_unpaired_quote(lr_text_slice(sample, at, sample.length), &line.end))
            continue;
        if (status != LR_OK || line.count == 0)
            return status == LR_NOMEM ? LR_NOMEM : LR_OK;
        const uint32_t width = filled_width(&line);
        if (width == 0)
            continue;
        if (out->lines++ == 0)
            out->fields = line.count;
        out->even_lines += line.count == out->fields;
        out->wide_lines += width > 1;
        if (out->wide_lines == 0) {
            out->title_lines++;
            out->title_end = at + line.end;
        }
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

static lr_status refuse_title(lr_context *cx, const lr_read_options *read_options, lr_text sample,
                              const candidate *seen)
{
    if (seen->title_lines == 0 || 2 * seen->wide_lines < seen->lines)
        return LR_OK;
    uint64_t lines = read_options->skip_lines;
    for (size_t i = 0; i < seen->title_end; i++)
        lines += sample.data[i] == '\n';
    return lr_reject(cx,
                     "it seems to have a title above its header, which --skip-lines %" PRIu64
                     " passes over; if the first line is the header, say --skip-lines 0",
                     lines);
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
    } else if (is_even(other) && other->fields > expected->fields && format != LR_FROM_TSV) {
        if (!is_even(expected))
            *out = other;
        else if (format == LR_FROM_CSV)
            return lr_reject(cx,
                             "its fields may be separated by %s or by %s; say which with "
                             "--delimiter",
                             name_of_delimiter(expected->delimiter),
                             name_of_delimiter(other->delimiter));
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

lr_status lr_csv_choose_delimiter(lr_context *cx, const lr_read_options *read_options,
                                  lr_input_format format, lr_text sample, lr_text *out)
{
    candidate candidates[sizeof common_delimiters] = { 0 };
    const candidate *expected = &candidates[0];
    LR_TRY(try_delimiter(cx, sample, expected_delimiter(read_options, format), &candidates[0]));
    const bool is_open = given_delimiter(read_options).length == 0 &&
                         strchr(common_delimiters, expected->delimiter.data[0]);
    const candidate *other = &candidates[1];
    for (size_t i = 1; is_open && i < LR_COUNT(candidates); i++) {
        const lr_text delimiter = { &common_delimiters[i - 1], 1 };
        if (!lr_text_equal(delimiter, expected->delimiter))
            LR_TRY(try_delimiter(cx, sample, delimiter, &candidates[i]));
        if (is_better(&candidates[i], other))
            other = &candidates[i];
    }
    const candidate *chosen = NULL;
    LR_TRY(choose_between(cx, format, expected, other, &chosen));
    *out = chosen->delimiter;

    if (read_options->is_start_known ||
        !(lr_is_delimited(format) || read_options->hint.csv_has_header))
        return LR_OK;
    for (size_t i = 0; i < LR_COUNT(candidates); i++)
        if (chosen == &candidates[i] || chosen->fields < 2)
            LR_TRY(refuse_title(cx, read_options, sample, &candidates[i]));
    return LR_OK;
}

lr_status lr_origin_set_delimiter(lr_origin *origin, const lr_read_options *read_options,
                                  lr_text delimiter)
{
    const lr_text hinted = read_options->hint.csv_delimiter;
    if (origin->format == LR_FROM_LINES && hinted.length > 0 && delimiter.length > 0 &&
        !lr_text_equal(delimiter, hinted))
        LR_TRY(lr_origin_keep(origin, hinted, &origin->body_delimiter));
    return lr_origin_keep(origin, delimiter, &origin->delimiter);
}

/* ---- The header ---- */

/* Finds the first name that is used twice, or NULL. */
static lr_status find_repeat(lr_context *cx, lr_text *names, uint32_t count, const lr_text **out)
{
    lr_hash_map seen = { 0 };
    lr_status status = LR_OK;
    *out = NULL;
    for (uint32_t i = 0; status == LR_OK && i < count && !*out; i++) {
        const lr_hash_key key = { (uintptr_t)lr_name_of(&cx->shapes, names[i]) };
        *out = lr_hash_map_get(&seen, key);
        status = key.first ? lr_hash_map_add(&seen, key, &names[i]) : LR_NOMEM;
    }
    lr_hash_map_release(&seen);
    return status;
}

static lr_status name_column(lr_origin *origin, lr_context *cx, lr_text field, uint32_t number,
                             lr_text *out)
{
    field = lr_text_trim(field);
    if (field.length > 0)
        return lr_origin_keep(origin, field, out);
    if (!lr_is_delimited(origin->format))
        return lr_reject(cx,
                         "column %" PRIu32 " of its header has no name, so parse-as-csv would take "
                         "the header for data; name it, or say --from lines to let that be",
                         number);
    const char *name = lr_arena_printf(&origin->arena, "column_%" PRIu32, number);
    if (!name)
        return LR_NOMEM;
    *out = lr_text_of(name);
    return LR_OK;
}

lr_status lr_origin_take_header(lr_origin *origin, lr_context *cx, lr_text line)
{
    if (!cx->kernels->is_utf8(line))
        return lr_reject(cx, "its header is not UTF-8; name its encoding with --encoding");
    if (memchr(line.data, '\0', line.length))
        return lr_reject(cx, "its header has NUL bytes, as UTF-16 would; name its encoding with "
                             "--encoding");
    lr_csv_fields split;
    const lr_status status = lr_csv_split(cx, line, origin->delimiter, &split);
    if (status == LR_REJECT)
        return lr_reject(cx, "in its header, %s; see --delimiter and --skip-lines",
                         cx->fault.message);
    LR_TRY(status);

    const bool is_for_recipe = !lr_is_delimited(origin->format);
    const uint32_t count = filled_width(&split);
    lr_text *names = LR_NEW_ARRAY(&origin->arena, lr_text, count);
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++)
        LR_TRY(name_column(origin, cx, lr_chars(split.fields[i]), i + 1, &names[i]));
    const lr_text *repeat = NULL;
    LR_TRY(find_repeat(cx, names, count, &repeat));
    if (repeat)
        return lr_reject(
            cx,
            "its header repeats the name `%.*s`; rename one, or say --skip-lines 1 and "
            "name the columns in the recipe, with parse-as-csv and set-headers",
            LR_SHOW(*repeat));
    origin->columns = names;
    origin->column_count = count;
    /* Rewriting the lines takes a trailing delimiter off each. */
    if (is_for_recipe && count < split.count && origin->body_delimiter.length == 0)
        origin->body_delimiter = origin->delimiter;
    if (is_for_recipe)
        return LR_OK;
    return lr_origin_keep(origin, line, &origin->header);
}
