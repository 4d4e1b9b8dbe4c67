#include "runtime/formats/excel/cells.h"

#include "runtime/formats/excel/markup.h"
#include "runtime/number/parse.h"
#include "runtime/simd/kernels.h"
#include "runtime/time/scan.h"

enum { ALPHABET = 26 };

lr_column_letters lr_letters_of_column(uint32_t column)
{
    lr_column_letters letters = { "" };
    for (uint32_t rest = column + 1; rest > 0; rest = (rest - 1) / ALPHABET) {
        memmove(letters.text + 1, letters.text, sizeof letters.text - 2);
        letters.text[0] = (char)('A' + (rest - 1) % ALPHABET);
    }
    return letters;
}

uint32_t lr_take_column_letters(lr_text *rest)
{
    uint32_t number = 0;
    for (; rest->length > 0 && lr_is_letter(rest->data[0]) && number <= LR_SHEET_COLUMNS;
         lr_scan_skip(rest, 1))
        number = number * ALPHABET + (uint32_t)((rest->data[0] | ('a' - 'A')) - 'a' + 1);
    return number;
}

/* A cell's attributes as they are written, and its text. */
typedef struct stored_cell {
    lr_text address;
    lr_text style;
    lr_text type;
    lr_text text;
    bool has_formula;
    bool is_inline;
} stored_cell;

/* ---- Cells in the one spelling that nearly all have ---- */

static LR_ALWAYS_INLINE bool take_literal(lr_text *rest, lr_text wanted)
{
    if (rest->length < wanted.length || memcmp(rest->data, wanted.data, wanted.length) != 0)
        return false;
    lr_scan_skip(rest, wanted.length);
    return true;
}

/* Leaves `*out` as it is if the attribute is not next. */
static LR_ALWAYS_INLINE void take_attribute(lr_text *rest, lr_text start, lr_text *out)
{
    if (!lr_text_starts_with(*rest, start))
        return;
    size_t end = start.length;
    while (end < rest->length && rest->data[end] != '"')
        end++;
    if (end < rest->length) {
        *out = lr_text_slice(*rest, start.length, end);
        lr_scan_skip(rest, end + 1);
    }
}

/* Stops at the next tag, or at the first thing that would need decoding. */
static LR_ALWAYS_INLINE lr_text take_undecoded(lr_text *rest)
{
    static const bool is_special[UINT8_MAX + 1] = { ['<'] = 1, ['&'] = 1, ['\r'] = 1, ['_'] = 1 };
    size_t end = 0;
    for (; end < rest->length; end++)
        if (is_special[(uint8_t)rest->data[end]] &&
            (rest->data[end] != '_' || (end + 1 < rest->length && rest->data[end + 1] == 'x')))
            break;
    const lr_text text = { rest->data, end };
    lr_scan_skip(rest, end);
    return text;
}

/* If this gives false, it has taken nothing, and take_any_cell must read the cell. */
static bool take_common_cell(lr_text *row, stored_cell *out)
{
    lr_text rest = *row;
    *out = (stored_cell){ .text = LR_TEXT("") };
    if (!take_literal(&rest, LR_TEXT("<c")))
        return false;
    take_attribute(&rest, LR_TEXT(" r=\""), &out->address);
    take_attribute(&rest, LR_TEXT(" s=\""), &out->style);
    take_attribute(&rest, LR_TEXT(" t=\""), &out->type);
    if (take_literal(&rest, LR_TEXT("><v>"))) {
        out->text = take_undecoded(&rest);
        if (!take_literal(&rest, LR_TEXT("</v></c>")))
            return false;
    } else if (take_literal(&rest, LR_TEXT("><is><t>"))) {
        out->text = take_undecoded(&rest);
        out->is_inline = true;
        if (!take_literal(&rest, LR_TEXT("</t></is></c>")))
            return false;
    } else if (!take_literal(&rest, LR_TEXT("/>"))) {
        return false;
    }
    *row = rest;
    return true;
}

/* ---- Cells in any spelling ---- */

/* An inline string is the cell's value even if a number is stored beside it. */
static lr_status take_cell_content(lr_context *cx, lr_text *rest, stored_cell *out)
{
    lr_buffer value = lr_scratch(cx);
    lr_buffer string = lr_scratch(cx);
    bool has_string = false;
    lr_tag tag;
    do {
        if (!lr_next_tag(rest, &tag) || lr_tag_starts(&tag, "c"))
            return lr_reject_markup(cx, "a cell is not closed");
        out->has_formula |= lr_tag_starts(&tag, "f");
        has_string |= lr_tag_starts(&tag, "is");
        if (tag.kind == LR_TAG_OPEN && lr_text_is(tag.name, "v"))
            LR_TRY(lr_take_plain_text(cx, rest, &value));
        else if (tag.kind == LR_TAG_OPEN && lr_text_is(tag.name, "is"))
            LR_TRY(lr_take_rich_text(cx, rest, &string));
    } while (!lr_tag_closes(&tag, "c"));
    out->is_inline = has_string && (value.length == 0 || lr_text_is(out->type, "inlineStr"));
    lr_buffer *text = out->is_inline ? &string : &value;
    lr_decode_cell_escapes(text);
    out->text = lr_buffer_view(text);
    return LR_OK;
}

static lr_status take_any_cell(lr_context *cx, lr_text *rest, stored_cell *out)
{
    lr_tag tag;
    do {
        if (!lr_next_tag(rest, &tag))
            return memchr(rest->data, '<', rest->length)
                       ? lr_reject_markup(cx, "a tag is not closed")
                       : LR_END;
        if (lr_tag_starts(&tag, "row"))
            return lr_reject_markup(cx, "a row is not closed");
    } while (!lr_tag_starts(&tag, "c"));
    *out = (stored_cell){ lr_tag_attribute(&tag, "r"), lr_tag_attribute(&tag, "s"),
                          lr_tag_attribute(&tag, "t"), LR_TEXT("") };
    return tag.kind == LR_TAG_OPEN ? take_cell_content(cx, rest, out) : LR_OK;
}

/* ---- What a cell's attributes mean ---- */

static lr_cell_kind kind_of(const stored_cell *cell)
{
    if (cell->is_inline || cell->type.length > 1)
        return LR_CELL_TEXT;
    switch (cell->type.length > 0 ? cell->type.data[0] : 'n') {
    case 'n':
        return LR_CELL_NUMBER;
    case 'b':
        return LR_CELL_BOOLEAN;
    case 'e':
        return LR_CELL_ERROR;
    case 'd':
        return LR_CELL_ISO_TIME;
    default:
        return LR_CELL_TEXT;
    }
}

static lr_status look_up_string(lr_cell_reader *reader, lr_cell *cell)
{
    lr_context *cx = reader->cx;
    int64_t number = 0;
    const lr_status status =
        lr_parse_long(lr_text_trim(cell->text), &number)
            ? lr_shared_string(reader->book->strings, cx, (uint64_t)number, &cell->text)
            : LR_NOT_FOUND;
    if (status == LR_NOT_FOUND)
        return lr_reject(cx, "in column %s, there is no shared string `%.*s`",
                         lr_letters_of_column(cell->column).text, LR_SHOW(cell->text));
    LR_TRY(status);
    /* A few bytes can repeat a huge string, so what a row stands for is bounded too. */
    reader->shared_bytes += cell->text.length;
    return reader->shared_bytes > cx->limits.record_bytes ? lr_reject_limit(cx, record_bytes)
                                                          : LR_OK;
}

lr_status lr_cell_reader_start(lr_context *cx, const lr_workbook *book, lr_text row,
                               lr_cell_reader *out)
{
    *out = (lr_cell_reader){ cx, book, row };
    return cx->kernels->is_utf8(row) ? LR_OK : lr_reject_markup(cx, "a row is not UTF-8");
}

lr_status lr_next_cell(lr_cell_reader *reader, lr_cell *out)
{
    const lr_workbook *book = reader->book;
    stored_cell stored;
    if (reader->rest.length == 0)
        return LR_END;
    if (LR_UNLIKELY(!take_common_cell(&reader->rest, &stored)))
        LR_TRY(take_any_cell(reader->cx, &reader->rest, &stored));

    /* A cell without an address follows the one before. */
    lr_text address = stored.address;
    const uint32_t number = lr_take_column_letters(&address);
    const uint32_t column = number > 0 ? number - 1 : reader->next_column;
    if (column >= LR_SHEET_COLUMNS && number > 0)
        return lr_reject(reader->cx, "cell `%.*s` is past the last column of a sheet",
                         LR_SHOW(stored.address));
    if (column >= LR_SHEET_COLUMNS || reader->count++ == LR_SHEET_COLUMNS)
        return lr_reject(reader->cx, "a row has more cells than a sheet has columns");
    reader->next_column = column + 1;

    int64_t style = 0;
    const bool has_style = (stored.style.length == 0 || lr_parse_long(stored.style, &style)) &&
                           (uint64_t)style < book->style_count;
    *out = (lr_cell){ column, kind_of(&stored), stored.has_formula,
                      has_style ? book->date_formats[style] : NULL, stored.text };
    const bool is_shared = lr_text_is(stored.type, "s") && !stored.is_inline;
    return is_shared && stored.text.length > 0 ? look_up_string(reader, out) : LR_OK;
}
