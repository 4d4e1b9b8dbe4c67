/* A title is told by its lines having one field each. Any other preamble is told by a later line
 * that would make a better start: most lines after it fit it, and would be rejected under the first
 * line. A few damaged rows must not look like that, so there has to be more evidence, such as names
 * above numbers or a blank line above. The search then goes on from the better start, because a
 * preamble may have several parts. */
#include "runtime/formats/csv/preamble.h"

#include "runtime/formats/csv/line_role.h"

#include <sys/param.h>

enum { TITLE_SAMPLE_LINES = 20 };

static uint32_t count_title_lines(const lr_csv_sample *sample, bool lacks_header)
{
    const uint32_t count = MIN(sample->count, (uint32_t)TITLE_SAMPLE_LINES);
    uint32_t title_lines = 0;
    uint32_t wide_lines = 0;
    for (uint32_t i = 0; i < count; i++) {
        wide_lines += sample->lines[i].filled > 1;
        title_lines += wide_lines == 0;
    }
    if (wide_lines == 0 || 2 * wide_lines < count)
        return 0;
    /* Without a header, a first line of full width is a row whose other fields are empty. */
    const bool is_row =
        lacks_header && sample->lines[0].split.count >= sample->lines[title_lines].filled;
    return is_row ? 0 : title_lines;
}

static bool fits(const lr_csv_line *row, const lr_csv_line *header)
{
    return row->split.count >= header->filled && row->filled <= header->split.count;
}

uint32_t lr_csv_count_rows(const lr_csv_sample *sample, uint32_t header)
{
    uint32_t rows = 0;
    for (uint32_t i = header + 1; i < sample->count; i++)
        rows += fits(&sample->lines[i], &sample->lines[header]);
    return rows;
}

/* A line that may be a better start than `first`, and how the lines around it look. */
typedef struct candidate {
    const lr_csv_sample *sample;
    const lr_csv_line *first;
    const lr_csv_line *line;
    uint32_t index;
    uint32_t lines_above; /* from `first` on */
    uint32_t rows;
    bool saves_rows; /* most of those lack a field that `first` names, or fill one that it lacks */
    bool is_widest;  /* of the lines so far */
    bool is_wider;   /* than those, by more than an unnamed last column would explain */
} candidate;

static candidate measure(const lr_csv_sample *sample, uint32_t first, uint32_t index)
{
    candidate seen = {
        sample, &sample->lines[first], &sample->lines[index],
        index,  index - first,         lr_csv_count_rows(sample, index),
    };
    uint32_t saved_rows = 0;
    for (const lr_csv_line *row = seen.line + 1; row < sample->lines + sample->count; row++)
        saved_rows += fits(row, seen.line) &&
                      (row->split.count < seen.first->filled || row->filled > seen.first->filled);
    seen.saves_rows = 2 * saved_rows > seen.rows;
    uint32_t widest = 0;
    for (const lr_csv_line *above = seen.first; above < seen.line; above++)
        widest = MAX(widest, above->filled);
    const bool is_padded = seen.first->split.count >= seen.line->filled;
    seen.is_widest = seen.line->filled > widest;
    seen.is_wider = seen.line->filled > widest + is_padded;
    return seen;
}

/* Keys are words, so these lines are rows rather than a preamble. */
static uint32_t count_values_at_start(const candidate *seen)
{
    uint32_t count = 0;
    for (const lr_csv_line *above = seen->first; above < seen->line; above++)
        count += lr_is_value_kind(lr_csv_field_kind(above, 0));
    return count;
}

/* Widths say nothing if the preamble is as wide as the table. */
static bool starts_dated_table(const candidate *seen)
{
    const lr_csv_line *row = seen->line + 1;
    return seen->line->follows_blank && lr_csv_field_kind(row, 0) == LR_FIELD_DATE &&
           row->filled <= seen->line->filled &&
           (seen->lines_above > 1 || lr_csv_has_value(seen->first));
}

static bool is_better_start(const candidate *seen, lr_preamble_search search)
{
    const lr_csv_line *line = seen->line;
    const uint32_t lines_below = seen->sample->count - seen->index - 1;
    if (line->filled < 2 || seen->rows == 0 || 2 * seen->rows < lines_below ||
        !(seen->saves_rows || seen->is_widest || line->follows_blank))
        return false;
    const bool is_longer = seen->rows >= seen->lines_above;
    if (!is_longer && 2 * count_values_at_start(seen) > seen->lines_above)
        return false;

    if (lr_csv_line_role(seen->sample, seen->index) == LR_ROLE_HEADER) {
        if (!seen->saves_rows)
            return count_values_at_start(seen) == 0 &&
                   (seen->is_widest || starts_dated_table(seen));
        return line->filled > seen->first->filled || line->follows_blank ||
               lr_csv_has_value(seen->first);
    }
    if (search.is_other_delimiter || !seen->saves_rows || !seen->is_wider)
        return false;
    if (!lr_csv_has_value(line))
        return line->follows_blank || is_longer;
    /* The table has no header, so what is above it must not look like one. */
    const bool is_under_keys = !search.lacks_header && lr_csv_has_value(seen->first) &&
                               lr_csv_field_kind(seen->first, 0) == LR_FIELD_TEXT;
    return line->follows_blank || is_under_keys;
}

uint32_t lr_csv_find_table(const lr_csv_sample *sample, lr_preamble_search search)
{
    uint32_t start = search.is_other_delimiter ? 0 : count_title_lines(sample, search.lacks_header);
    for (uint32_t index = start + 1; index < sample->count; index++) {
        const candidate seen = measure(sample, start, index);
        if (is_better_start(&seen, search))
            start = index;
    }
    return start;
}
