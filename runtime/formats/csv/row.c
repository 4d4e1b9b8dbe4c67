#include "runtime/formats/csv/row.h"

#include "runtime/time/scan.h"

#include <inttypes.h>

lr_status lr_csv_advise_on_quotes(lr_context *cx, const lr_origin *origin, lr_status status)
{
    const bool is_settled = origin->csv_style && origin->csv_style->quoting != LR_QUOTE_DEFAULT;
    if (status != LR_REJECT || cx->fault.code == LR_FAULT_LIMIT || is_settled)
        return status;
    return lr_reject(cx, "%s; if the file does not quote its fields, say --quote none",
                     cx->fault.message);
}

/* Blank fields past the last column are only trailing delimiters. */
static uint32_t useful_count(const lr_csv_fields *split, uint32_t width)
{
    if (width == 0 || split->count <= width)
        return split->count;
    const uint32_t filled = lr_csv_filled_width(split);
    return filled > width ? filled : width;
}

/* A row may leave out the delimiters before unnamed columns that it does not fill. */
static lr_status pad(lr_context *cx, const lr_origin *origin, lr_csv_fields *split)
{
    const uint32_t width = origin->column_count;
    lr_value *fields = LR_NEW_ARRAY(&cx->arena, lr_value, width);
    if (!fields)
        return LR_NOMEM;
    const bool is_null = origin->csv_style && lr_csv_is_null(origin->csv_style, LR_TEXT(""));
    for (uint32_t i = 0; i < width; i++)
        fields[i] = i < split->count ? split->fields[i]
                    : is_null        ? lr_null()
                                     : lr_string(LR_TEXT(""));
    *split = (lr_csv_fields){ fields, width, split->end, width };
    return LR_OK;
}

static lr_status fit_to_header(lr_context *cx, const lr_origin *origin, lr_csv_fields *split)
{
    const uint32_t width = origin->column_count;
    const uint32_t count = useful_count(split, width);
    /* Only a row of one null has no fields. */
    if (count > 0 && count < origin->named_columns)
        return lr_reject(cx,
                         "the row has %" PRIu32 " fields but the header has %" PRIu32
                         "; if the header was misread, use --delimiter or --skip-lines, and to "
                         "keep short rows, start the recipe with parse-as-csv",
                         count, width);
    if (count > width && split->count > origin->header_fields)
        return lr_reject(cx,
                         "the row has %" PRIu32 " fields but the header has %" PRIu32
                         "; if the header was misread, use --delimiter or --skip-lines",
                         split->count, width);
    split->count = count;
    return LR_OK;
}

lr_status lr_csv_finish_cells(lr_context *cx, const lr_origin *origin, lr_text record,
                              lr_status status, lr_csv_fields *out)
{
    LR_TRY(lr_csv_advise_on_quotes(cx, origin, status));
    LR_TRY(fit_to_header(cx, origin, out));
    if (origin->csv_style)
        lr_csv_mark_nulls(origin->csv_style, record, out);
    return out->count < origin->column_count ? pad(cx, origin, out) : LR_OK;
}

/* In a style, a field keeps its own quotes, which tell a text from the null that is spelt alike. */
static bool needs_quotes(const lr_origin *origin, lr_text record, const lr_csv_fields *split,
                         uint32_t column)
{
    const lr_text field = lr_chars(split->fields[column]);
    const lr_text delimiter = origin->body_delimiter;
    return !origin->csv_style || lr_csv_was_quoted(record, split->fields[column]) ||
           (field.length > 0 ? field.data[0] == '"' : split->count == 1) ||
           memmem(field.data, field.length, delimiter.data, delimiter.length) != NULL;
}

lr_status lr_csv_rewrite_body(lr_context *cx, const lr_origin *origin, lr_text record,
                              lr_value *out)
{
    lr_csv_fields split;
    LR_TRY(lr_csv_advise_on_quotes(
        cx, origin, lr_csv_split_as(cx, record, origin->delimiter, origin->csv_style, &split)));
    split.count = useful_count(&split, origin->column_count);
    lr_buffer line = lr_scratch(cx);
    for (uint32_t i = 0; i < split.count; i++) {
        if (i > 0)
            lr_buffer_text(&line, origin->body_delimiter);
        if (needs_quotes(origin, record, &split, i))
            lr_csv_write_quoted(lr_chars(split.fields[i]), &line);
        else
            lr_buffer_text(&line, lr_chars(split.fields[i]));
    }
    return lr_string_from(&line, out);
}

bool lr_csv_is_row_of_nulls(const lr_origin *origin, lr_text record)
{
    if (!origin->csv_style || !lr_csv_is_null(origin->csv_style, LR_TEXT("")))
        return false;
    size_t fields = 1;
    while (lr_scan_literal(&record, origin->delimiter))
        fields++;
    return record.length == 0 &&
           (origin->column_count > 0 ? fields == origin->column_count : fields > 1);
}
