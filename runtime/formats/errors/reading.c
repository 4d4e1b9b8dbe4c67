#include "runtime/formats/errors/reading.h"

#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/csv/header.h"
#include "runtime/formats/errors/column_types.h"
#include "runtime/formats/errors/members.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/splitter.h"
#include "runtime/json/print.h"
#include "runtime/text/charset.h"

/* ---- Recording ---- */

static lr_status add_style(lr_context *cx, const lr_csv_style *style, lr_row *error)
{
    if (style->quoting != LR_QUOTE_DEFAULT)
        LR_TRY(lr_add_text_member(cx, error, "quote",
                                  lr_text_of(style->quoting == LR_QUOTE_NONE ? "none" : "double")));
    if (style->trims)
        LR_TRY(lr_row_add_named(cx, error, LR_TEXT("trim"), lr_boolean(true)));
    if (style->has_spaces)
        LR_TRY(lr_row_add_named(cx, error, LR_TEXT("spaces"), lr_boolean(true)));
    if (style->null_count == 0)
        return LR_OK;
    lr_value *nulls = LR_NEW_ARRAY(&cx->arena, lr_value, style->null_count);
    if (!nulls)
        return LR_NOMEM;
    for (uint32_t i = 0; i < style->null_count; i++) {
        lr_text text;
        LR_TRY(lr_utf8_decode(cx, style->nulls[i], &text));
        nulls[i] = lr_string(text);
    }
    return lr_row_add_named(cx, error, LR_TEXT("null"),
                            lr_sequence(LR_LIST, nulls, style->null_count));
}

lr_status lr_add_reading_options(lr_context *cx, const lr_origin *origin, lr_row *error)
{
    if (lr_is_delimited(origin->format) && origin->column_count > origin->named_columns)
        LR_TRY(lr_row_add_named(cx, error, LR_TEXT("width"), lr_long(origin->column_count)));
    if (origin->csv_style)
        LR_TRY(add_style(cx, origin->csv_style, error));
    if (origin->source_column.length > 0)
        LR_TRY(lr_add_text_member(cx, error, "source_column", origin->source_column));
    return origin->first_source.data
               ? lr_add_text_member(cx, error, "first_source", origin->first_source)
               : LR_OK;
}

/* ---- Replaying ---- */

lr_status lr_check_replay_options(const lr_read_options *read_options, lr_fault *fault)
{
    const lr_read_option unfit = read_options->skip_lines > 0   ? LR_READ_SKIP_LINES
                                 : read_options->sheet          ? LR_READ_SHEET
                                 : read_options->record_element ? LR_READ_RECORD_ELEMENT
                                                                : LR_READ_OPTION_COUNT;
    if (unfit == LR_READ_OPTION_COUNT)
        return LR_OK;
    return lr_fail(fault, LR_USAGE,
                   "--%s chooses records from a file, and the first run has done that; leave it "
                   "out with --from errors",
                   lr_read_option_names[unfit]);
}

lr_status lr_describe_reading(lr_context *cx, const lr_json *error, lr_text *out)
{
    static const char *const keys[] = {
        "source", "first_source", "from", "delimiter", "header", "width",
        "quote",  "trim",         "null", "spaces",    "types",  "source_column",
    };
    lr_buffer description = lr_scratch(cx);
    for (size_t i = 0; i < LR_COUNT(keys); i++) {
        const lr_json *member = lr_json_get(error, lr_text_of(keys[i]));
        if (member)
            lr_json_write(cx, member, LR_JSON_PLAIN, &description);
        lr_buffer_put(&description, '\n');
    }
    *out = lr_buffer_view(&description);
    return lr_buffer_status(&description);
}

/* Fills in what the replay's own options leave open. */
static void recall_style(const lr_json *error, lr_read_options *read_options)
{
    lr_csv_style *style = &read_options->csv;
    const lr_text quote = lr_text_at(error, "quote");
    if (style->quoting == LR_QUOTE_DEFAULT && quote.data)
        style->quoting = lr_text_is(quote, "none") ? LR_QUOTE_NONE : LR_QUOTE_DOUBLE;
    if (!lr_is_option_given(read_options, LR_READ_TRIM))
        style->trims |= lr_is_true_at(error, "trim");
    style->has_spaces = lr_is_true_at(error, "spaces");
    const lr_json *nulls = lr_json_get(error, LR_TEXT("null"));
    if (style->null_count > 0 || !nulls || nulls->kind != LR_JSON_ARRAY)
        return;
    for (uint32_t i = 0; i < nulls->length && style->null_count < LR_MAX_NULL_TEXTS; i++)
        if (nulls->items[i].kind == LR_JSON_STRING)
            style->nulls[style->null_count++] = lr_json_chars(&nulls->items[i]);
}

static lr_status refuse_csv_options(const lr_read_options *read_options, lr_input_format format,
                                    lr_fault *fault)
{
    static const lr_read_option options[] = { LR_READ_QUOTE, LR_READ_COMMENT, LR_READ_TRIM };
    for (size_t i = 0; i < LR_COUNT(options); i++)
        if (lr_is_option_given(read_options, options[i]))
            return lr_fail(fault, LR_USAGE,
                           "--%s is for CSV and TSV, and these records were read as %.*s",
                           lr_read_option_names[options[i]], LR_SHOW(lr_input_format_name(format)));
    return LR_OK;
}

static lr_status recall_csv(lr_origin *origin, lr_context *cx, const lr_json *error,
                            lr_read_options *read_options)
{
    const lr_text header = lr_text_at(error, "header");
    lr_text delimiter = read_options->delimiter.length > 0 ? read_options->delimiter
                                                           : lr_text_at(error, "delimiter");
    if (!lr_is_delimiter(delimiter) &&
        lr_delimiter_parse(delimiter, &delimiter, &cx->fault) != LR_OK)
        return LR_REJECT;
    recall_style(error, read_options);
    LR_TRY(lr_origin_set_delimiter(origin, read_options, delimiter));
    if (!header.data)
        return LR_OK;
    const int64_t width = lr_integer_at(cx, error, "width");
    return lr_origin_recall_header(origin, cx, header,
                                   width > 0 && width <= UINT32_MAX ? (uint32_t)width : 0,
                                   read_options->lacks_header);
}

static lr_status recall_source(lr_origin *origin, const lr_json *error,
                               const lr_read_options *read_options, lr_fault *fault)
{
    const lr_text first = lr_text_at(error, "first_source");
    const lr_text source = first.data ? first : lr_text_at(error, "source");
    if (source.data)
        LR_TRY(lr_origin_keep(origin, source, &origin->first_source));
    const char *column = read_options->source_column;
    const lr_text recorded = lr_text_at(error, "source_column");
    if (!column && recorded.length > 0 && !(column = lr_arena_copy(&origin->arena, recorded)))
        return LR_NOMEM;
    return lr_origin_add_source_column(origin, column, fault);
}

lr_status lr_adopt_reading(lr_framer *framer, lr_context *cx, const lr_json *error, lr_fault *fault)
{
    lr_read_options read_options = framer->read_options;
    read_options.format = lr_input_format_named(lr_text_at(error, "from"));
    if (read_options.format == LR_FROM_ERRORS)
        read_options.format = LR_FROM_DEFAULT;
    const lr_input_format format = lr_input_format_for(&read_options, "", false);
    const lr_text header = lr_text_at(error, "header");
    const bool is_csv = lr_text_at(error, "delimiter").data ||
                        (format == LR_FROM_LINES && read_options.delimiter.length > 0);
    if (lr_is_delimited(format) && (!header.data || !is_csv))
        return lr_reject(cx, "an error record of CSV lacks its `header` or its `delimiter`");

    LR_TRY(lr_framer_renew_origin(framer, format, LR_TEXT("")));
    lr_origin *origin = framer->origin;
    const lr_json *types = lr_json_get(error, LR_TEXT("types"));
    if (types)
        LR_TRY(lr_read_column_types(cx, types, &origin->arena, &origin->schema));
    LR_TRY(is_csv ? recall_csv(origin, cx, error, &read_options)
                  : refuse_csv_options(&read_options, format, fault));
    if (header.data && !is_csv)
        LR_TRY(lr_origin_keep(origin, header, &origin->header));
    return recall_source(origin, error, &read_options, fault);
}
