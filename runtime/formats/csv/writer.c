/* CSV and TSV: a header, then a line for each row, quoted as RFC 4180 has it. */
#include "runtime/formats/writer.h"
#include "runtime/data/schema/view.h"
#include "runtime/number/print.h"
#include "runtime/simd/kernels.h"
#include "runtime/time/print.h"

static bool starts_formula(lr_text text)
{
    return text.length > 0 && text.data[0] != '\0' && strchr("=+-@\t\r\n", text.data[0]);
}

/* Appends the text, unless it has a delimiter, a quote or a line end. */
static LR_ALWAYS_INLINE bool write_unquoted(const lr_kernels *kernels, lr_text text, char delimiter,
                                            lr_buffer *out)
{
    char *end = lr_buffer_reserve(out, text.length + LR_KERNEL_SLACK);
    if (end && kernels->copy_csv_field(text, delimiter, end))
        return false;
    out->length += end ? text.length : 0;
    return true;
}

static void write_quoted(lr_text text, bool is_formula, lr_buffer *out)
{
    lr_buffer_string(out, is_formula ? "\"'" : "\"");
    for (const char *quote = NULL; (quote = memchr(text.data, '"', text.length));) {
        const size_t length = (size_t)(quote + 1 - text.data);
        lr_buffer_append(out, text.data, length);
        lr_buffer_put(out, '"');
        text = lr_text_slice(text, length, text.length);
    }
    lr_buffer_text(out, text);
    lr_buffer_put(out, '"');
}

static LR_ALWAYS_INLINE void write_field(const lr_writer *writer, lr_text text, bool is_number,
                                         lr_buffer *out)
{
    const bool is_formula = writer->options.escapes_formulas && !is_number && starts_formula(text);
    /* A lone empty field would be a blank line, which readers skip. */
    if (is_formula || (writer->columns->count == 1 && text.length == 0) ||
        !write_unquoted(writer->row_cx->kernels, text, writer->ops->delimiter, out))
        write_quoted(text, is_formula, out);
}

static lr_status write_cell(const lr_writer *writer, lr_context *cx, lr_value value, lr_buffer *out)
{
    if (value.type == LR_LAZY_SCALAR || value.type == LR_JSON)
        LR_TRY(lr_view_plain(cx, &value));
    if (lr_is(value, LR_INTEGERS | LR_A(DOUBLE) | LR_TEMPORALS)) {
        char *start = lr_buffer_reserve(out, LR_NUMBER_SIZE + LR_ISO_TIME_SIZE);
        if (!start)
            return LR_NOMEM;
        const char *end = value.type == LR_DOUBLE     ? lr_print_double(start, value.real)
                          : lr_is(value, LR_INTEGERS) ? lr_print_long(start, value.integer)
                                                      : lr_print_iso_time(start, value);
        out->length += (size_t)(end - start);
        return LR_OK;
    }
    lr_text text = lr_chars(value);
    if (value.type != LR_STRING)
        LR_TRY(lr_view_text(cx, value, &text));
    write_field(writer, text, lr_is(value, LR_NUMBERS), out);
    return LR_OK;
}

/* A value that would be spelt as null is told from it by quotes. */
static lr_status write_nullable_cell(const lr_writer *writer, lr_context *cx, lr_value value,
                                     lr_buffer *out)
{
    const lr_text null_text = writer->options.null_text;
    if (value.type == LR_LAZY_SCALAR || value.type == LR_JSON)
        LR_TRY(lr_view_plain(cx, &value));
    if (value.type == LR_NULL) {
        lr_buffer_text(out, null_text);
        return LR_OK;
    }
    const size_t start = out->length;
    LR_TRY(write_cell(writer, cx, value, out));
    if (lr_text_equal(lr_text_slice(lr_buffer_view(out), start, out->length), null_text)) {
        out->length = start;
        write_quoted(null_text, false, out);
    }
    return LR_OK;
}

/* Writes cells that are strings which need no quotes, each followed by a delimiter, for as long as
 * there is room. Gives how many. */
static LR_ALWAYS_INLINE size_t write_plain_strings(const lr_kernels *kernels, const lr_value *cells,
                                                   size_t count, char delimiter, lr_buffer *out)
{
    size_t length = out->length;
    size_t done = 0;
    for (; done < count && cells[done].type == LR_STRING; done++) {
        const lr_text text = lr_chars(cells[done]);
        if (length + text.length + LR_KERNEL_SLACK >= out->capacity ||
            kernels->copy_csv_field(text, delimiter, out->data + length))
            break;
        length += text.length;
        out->data[length++] = delimiter;
    }
    out->length = length;
    return done;
}

static lr_status encode(const lr_writer *writer, lr_context *cx, const lr_row *row, lr_buffer *out)
{
    const lr_value *cells = NULL;
    LR_TRY(lr_writer_cells(writer, cx, row, &cells));
    const size_t count = writer->columns->count;
    const char delimiter = writer->ops->delimiter;
    const bool has_null_text = writer->options.null_text.data != NULL;
    const bool is_plain = !has_null_text && !writer->options.escapes_formulas && count > 1;
    for (size_t i = 0; i < count; i++) {
        if (is_plain &&
            (i += write_plain_strings(cx->kernels, cells + i, count - i, delimiter, out)) == count)
            break;
        LR_TRY(has_null_text ? write_nullable_cell(writer, cx, cells[i], out)
                             : write_cell(writer, cx, cells[i], out));
        lr_buffer_put(out, delimiter);
    }
    LR_TRY(lr_buffer_status(out));
    out->length -= count > 0; /* the last delimiter */
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

/* The text for null is never quoted, so it cannot hold a delimiter. */
static lr_status check_null_text(const lr_writer *writer, lr_text delimiter)
{
    const lr_text text = writer->options.null_text;
    if (text.length > 0 && memmem(text.data, text.length, delimiter.data, delimiter.length))
        return lr_reject(writer->row_cx, "--null `%.*s` has the delimiter in it", LR_SHOW(text));
    return LR_OK;
}

static lr_status begin(lr_writer *writer)
{
    LR_TRY(check_null_text(writer, (lr_text){ &writer->ops->delimiter, 1 }));
    const uint32_t count = writer->options.omits_header ? 0 : writer->columns->count;
    for (uint32_t i = 0; i < count; i++) {
        write_field(writer, writer->columns->fields[i].name, false, &writer->head);
        lr_buffer_put(&writer->head, (char)(i + 1 < count ? writer->ops->delimiter : '\n'));
    }
    return lr_buffer_status(&writer->head);
}

const lr_writer_ops lr_csv_ops = { .delimiter = ',', .begin = begin, .encode = encode };
const lr_writer_ops lr_tsv_ops = { .delimiter = '\t', .begin = begin, .encode = encode };

/* ---- Any other delimiter ---- */

/* A field that ends in part of a long delimiter could seem to end sooner, so it is quoted too. */
static void write_delimited(const lr_writer *writer, lr_text text, bool is_number, lr_buffer *out)
{
    const lr_text delimiter = writer->options.delimiter;
    const bool is_formula = writer->options.escapes_formulas && !is_number && starts_formula(text);
    bool is_ambiguous =
        text.length == 0 ? writer->columns->count == 1
                         : memmem(text.data, text.length, delimiter.data, delimiter.length) != NULL;
    for (size_t length = 1; length < delimiter.length && length <= text.length; length++)
        is_ambiguous |= memcmp(text.data + text.length - length, delimiter.data, length) == 0;
    is_ambiguous |=
        writer->options.null_text.data && lr_text_equal(text, writer->options.null_text);
    if (is_formula || is_ambiguous || !write_unquoted(writer->row_cx->kernels, text, '"', out))
        write_quoted(text, is_formula, out);
}

static void end_field(const lr_writer *writer, uint32_t column, lr_buffer *out)
{
    const bool is_last = column + 1 == writer->columns->count;
    lr_buffer_text(out, is_last ? LR_TEXT("\n") : writer->options.delimiter);
}

static lr_status encode_delimited(const lr_writer *writer, lr_context *cx, const lr_row *row,
                                  lr_buffer *out)
{
    const lr_value *cells = NULL;
    LR_TRY(lr_writer_cells(writer, cx, row, &cells));
    for (uint32_t i = 0; i < writer->columns->count; i++) {
        lr_value value = cells[i];
        lr_text text;
        LR_TRY(lr_view_plain(cx, &value));
        LR_TRY(lr_view_text(cx, value, &text));
        if (value.type == LR_NULL && writer->options.null_text.data)
            lr_buffer_text(out, writer->options.null_text);
        else
            write_delimited(writer, text, lr_is(value, LR_NUMBERS), out);
        end_field(writer, i, out);
    }
    return lr_buffer_status(out);
}

static lr_status begin_delimited(lr_writer *writer)
{
    LR_TRY(check_null_text(writer, writer->options.delimiter));
    for (uint32_t i = 0; !writer->options.omits_header && i < writer->columns->count; i++) {
        write_delimited(writer, writer->columns->fields[i].name, false, &writer->head);
        end_field(writer, i, &writer->head);
    }
    return lr_buffer_status(&writer->head);
}

const lr_writer_ops lr_delimited_ops = { .begin = begin_delimited, .encode = encode_delimited };
