#include "runtime/formats/csv/fields.h"

#include <sys/param.h>

/* Marks are found a window at a time, so a long text costs no more than its first record. */
enum { WINDOW_BYTES = 512 };

/* Room for the columns that a recipe is about to add. */
enum { SPARE_FIELDS = 8 };

static lr_status halve_quotes(lr_context *cx, lr_text *field)
{
    char *copy = lr_arena_alloc(&cx->arena, field->length);
    if (!copy)
        return LR_NOMEM;
    size_t length = 0;
    for (size_t at = 0; at < field->length; at += 1 + (field->data[at] == '"'))
        copy[length++] = field->data[at];
    *field = (lr_text){ copy, length };
    return LR_OK;
}

/* ---- Regular records ---- */

/* `last` is the field's last byte. If it is empty, that is a delimiter instead. */
static LR_ALWAYS_INLINE void take_field(const char *text, uint32_t start, uint32_t end, char last,
                                        lr_value *out)
{
    const uint32_t is_quoted = last == '"';
    lr_put_chars(out, LR_STRING, text + start + is_quoted, end - start - 2 * is_quoted);
}

static LR_ALWAYS_INLINE void take_regular_field(const lr_regular_record *record, uint32_t number,
                                                lr_value *out)
{
    const char *text = record->text.data;
    const uint32_t end = record->ends[number + 1];
    take_field(text, record->ends[number] + 1, end, text[end - (end > 0)], out);
}

static LR_ALWAYS_INLINE void take_regular_fields(const lr_regular_record *record, lr_value *out)
{
    const char *text = record->text.data;
    take_regular_field(record, 0, out);
    for (size_t i = 1, count = record->count; i < count; i++) {
        const uint32_t end = record->ends[i + 1];
        take_field(text, record->ends[i] + 1, end, text[(size_t)end - 1], &out[i]);
    }
}

static LR_NEVER_INLINE lr_status halve_quotes_of_all(lr_context *cx, lr_value *fields,
                                                     uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        lr_text field = lr_chars(fields[i]);
        if (!lr_text_has_char(field, '"'))
            continue;
        LR_TRY(halve_quotes(cx, &field));
        fields[i] = lr_string(field);
    }
    return LR_OK;
}

lr_status lr_csv_append_regular(lr_context *cx, const lr_regular_record *record,
                                const lr_shape *whole, lr_pruner *pruner, lr_row *row)
{
    if (LR_UNLIKELY(whole->width > cx->limits.columns))
        return lr_reject_limit(cx, columns);
    const lr_projection *projection = NULL;
    LR_TRY(lr_pruner_project(cx, pruner, whole, record->count, &projection));
    const lr_shape *shape = projection ? projection->shape : whole;
    LR_TRY(lr_row_reserve(cx, row, shape->width));
    const uint32_t width = lr_row_width(row);
    if (!projection)
        take_regular_fields(record, row->cells + width);
    for (uint32_t i = 0; projection && i < projection->count; i++)
        take_regular_field(record, projection->sources[i], &row->cells[width + i]);
    row->shape = shape;
    return LR_UNLIKELY(record->has_doubled_quotes) && shape->width > width
               ? halve_quotes_of_all(cx, row->cells + width, shape->width - width)
               : LR_OK;
}

static lr_status split_regular(lr_context *cx, const lr_regular_record *record, lr_csv_fields *out)
{
    const size_t capacity = MIN((size_t)record->count + SPARE_FIELDS, cx->limits.columns);
    lr_value *fields = lr_arena_alloc(&cx->arena, capacity * sizeof *fields);
    if (!fields)
        return LR_NOMEM;
    take_regular_fields(record, fields);
    *out = (lr_csv_fields){ fields, record->count, record->text.length, (uint32_t)capacity };
    return record->has_doubled_quotes ? halve_quotes_of_all(cx, fields, record->count) : LR_OK;
}

/* ---- Any record ---- */

typedef struct scanner {
    lr_context *cx;
    lr_text text;
    lr_text delimiter;
    size_t window; /* where the marks are counted from */
    size_t scanned;
    const uint32_t *next;
    const uint32_t *end;
    uint32_t *marks;
} scanner;

static LR_ALWAYS_INLINE void scan_window(scanner *s)
{
    const size_t left = s->text.length - s->scanned;
    s->window = s->scanned;
    s->scanned += left < WINDOW_BYTES ? left : WINDOW_BYTES;
    s->next = s->marks;
    s->end =
        s->marks + s->cx->kernels->find_csv_marks(lr_text_slice(s->text, s->window, s->scanned),
                                                  s->delimiter.data[0], s->marks);
}

/* The next quote, line end or first byte of a delimiter; the length of the text if none is left. */
static LR_ALWAYS_INLINE size_t next_mark(scanner *s)
{
    while (s->next == s->end) {
        if (s->scanned == s->text.length)
            return s->text.length;
        scan_window(s);
    }
    return s->window + *s->next++;
}

static LR_ALWAYS_INLINE bool is_delimiter_at(const scanner *s, size_t at)
{
    return s->text.data[at] == s->delimiter.data[0] &&
           (s->delimiter.length == 1 ||
            lr_text_starts_with(lr_text_slice(s->text, at, s->text.length), s->delimiter));
}

/* Where the field ends: at a delimiter, a line end or the end of the text. */
static LR_ALWAYS_INLINE size_t find_field_end(scanner *s)
{
    size_t at = next_mark(s);
    while (at < s->text.length && !is_delimiter_at(s, at) && !lr_is_line_end(s->text.data[at]))
        at = next_mark(s);
    return at;
}

static LR_ALWAYS_INLINE lr_status read_quoted(scanner *s, size_t start, lr_text *field, size_t *end)
{
    const lr_text text = s->text;
    bool has_quotes = false;
    size_t closing = 0;
    (void)next_mark(s); /* the opening quote */
    for (;;) {
        do
            closing = next_mark(s);
        while (closing < text.length && text.data[closing] != '"');
        if (closing == text.length)
            return lr_reject(s->cx, "the quote that starts `%.*s` is never closed",
                             LR_SHOW(lr_text_slice(text, start, text.length)));
        if (closing + 1 == text.length || text.data[closing + 1] != '"')
            break;
        has_quotes = true;
        (void)next_mark(s);
    }
    *end = find_field_end(s);
    if (lr_text_trim(lr_text_slice(text, closing + 1, *end)).length > 0)
        return lr_reject(s->cx, "the field `%.*s` goes on after its closing quote",
                         LR_SHOW(lr_text_slice(text, start, *end)));
    *field = lr_text_slice(text, start + 1, closing);
    return has_quotes ? halve_quotes(s->cx, field) : LR_OK;
}

/* Most fields run from one delimiter to the very next mark, which is another. Gives the new count.
 */
static LR_ALWAYS_INLINE size_t take_plain_fields(scanner *s, size_t *start, lr_value *fields,
                                                 size_t count, size_t maximum)
{
    const char *window = s->text.data + s->window;
    const char *from = s->text.data + *start;
    const char delimiter = s->delimiter.data[0];
    const uint32_t *next = s->next;
    const uint32_t *end =
        (size_t)(s->end - next) < maximum - count ? s->end : next + (maximum - count);
    for (; next < end && window[*next] == delimiter; next++) {
        const char *to = window + *next;
        fields[count++] = lr_string((lr_text){ from, (size_t)(to - from) });
        from = to + 1;
    }
    s->next = next;
    *start = (size_t)(from - s->text.data);
    return count;
}

static size_t skip_line_ends(lr_text text, size_t at)
{
    while (at < text.length && lr_is_line_end(text.data[at]))
        at++;
    return at;
}

/* Moves past the spaces that are not part of a field, and tells whether it is quoted. */
static bool start_styled_field(const scanner *s, const lr_csv_style *style, bool is_first,
                               size_t *start)
{
    const lr_text text = s->text;
    const bool follows_space = style->has_spaces && !is_first;
    size_t at = *start;
    while ((style->trims || follows_space) && at < text.length &&
           lr_csv_is_space(text.data[at], s->delimiter))
        at++;
    const bool is_quoted =
        style->quoting != LR_QUOTE_NONE && at < text.length && text.data[at] == '"';
    if (is_quoted || style->trims)
        *start = at;
    else if (at > *start && text.data[*start] == ' ')
        ++*start;
    return is_quoted;
}

/* This is compiled twice, so that the default style, which is NULL, pays nothing for the others. */
static LR_ALWAYS_INLINE lr_status split(lr_context *cx, lr_text text, lr_text delimiter,
                                        const lr_csv_style *style, lr_csv_fields *out)
{
    size_t start = skip_line_ends(text, 0);
    *out = (lr_csv_fields){ .end = start };
    if (start == text.length)
        return LR_OK;
    uint32_t marks[WINDOW_BYTES + LR_KERNEL_SLACK];
    scanner s = { cx, text, delimiter, .scanned = start, .marks = marks };
    scan_window(&s);

    lr_value *fields = NULL;
    size_t capacity = 0;
    for (size_t count = 0;; count++) {
        if (count == capacity) {
            if (count >= cx->limits.columns)
                return lr_reject_limit(cx, columns);
            capacity = 2 * count + (size_t)(s.end - s.next) + 1 + SPARE_FIELDS;
            capacity = capacity < cx->limits.columns ? capacity : cx->limits.columns;
            lr_value *larger = lr_arena_alloc(&cx->arena, capacity * sizeof *larger);
            if (!larger)
                return LR_NOMEM;
            fields = count > 0 ? memcpy(larger, fields, count * sizeof *larger) : larger;
        }
        if (!style && delimiter.length == 1)
            count = take_plain_fields(&s, &start, fields, count, capacity - 1);
        size_t end = 0;
        if (style ? start_styled_field(&s, style, count == 0, &start)
                  : start < text.length && text.data[start] == '"') {
            lr_text field;
            LR_TRY(read_quoted(&s, start, &field, &end));
            fields[count] = lr_string(field);
        } else {
            end = find_field_end(&s);
            const lr_text field = lr_text_slice(text, start, end);
            fields[count] = lr_string(style && style->trims ? lr_text_trim(field) : field);
        }
        if (end == text.length || lr_is_line_end(text.data[end])) {
            *out = (lr_csv_fields){ fields, (uint32_t)count + 1, skip_line_ends(text, end),
                                    (uint32_t)capacity };
            return LR_OK;
        }
        start = end + delimiter.length;
        /* A delimiter such as `||` has more marks than its first. */
        for (size_t i = 1; i < delimiter.length; i++)
            if (delimiter.data[i] == delimiter.data[0])
                (void)next_mark(&s);
    }
}

lr_status lr_csv_split(lr_context *cx, lr_text text, lr_text delimiter, lr_csv_fields *out)
{
    lr_regular_record record;
    return lr_csv_find_regular(cx, text, delimiter, &record)
               ? split_regular(cx, &record, out)
               : split(cx, text, delimiter, NULL, out);
}

lr_status lr_csv_split_as(lr_context *cx, lr_text text, lr_text delimiter,
                          const lr_csv_style *style, lr_csv_fields *out)
{
    return style && lr_csv_changes_splitting(style) ? split(cx, text, delimiter, style, out)
                                                    : lr_csv_split(cx, text, delimiter, out);
}

/* A quoted field either lies just after its quote, or is a copy with its inner quotes halved. */
bool lr_csv_was_quoted(lr_text text, lr_value field)
{
    const uintptr_t place = (uintptr_t)field.chars - (uintptr_t)text.data;
    return place > text.length || (place > 0 && text.data[place - 1] == '"');
}

void lr_csv_mark_nulls(const lr_csv_style *style, lr_text text, const lr_csv_fields *split)
{
    for (uint32_t i = 0; style->null_count > 0 && i < split->count; i++)
        if (lr_csv_is_null(style, lr_chars(split->fields[i])) &&
            !lr_csv_was_quoted(text, split->fields[i]))
            split->fields[i] = lr_null();
}

uint32_t lr_csv_filled_width(const lr_csv_fields *split)
{
    uint32_t width = split->count;
    while (width > 0 && lr_text_trim(lr_chars(split->fields[width - 1])).length == 0)
        width--;
    return width;
}

void lr_csv_write_quoted(lr_text field, lr_buffer *out)
{
    lr_buffer_put(out, '"');
    for (size_t at = 0; at < field.length; at++) {
        if (field.data[at] == '"')
            lr_buffer_put(out, '"');
        lr_buffer_put(out, field.data[at]);
    }
    lr_buffer_put(out, '"');
}
