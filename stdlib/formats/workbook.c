#include "stdlib/formats/workbook.h"

#include "runtime/base/vector.h"
#include "runtime/number/parse.h"
#include "runtime/text/escape.h"
#include "stdlib/formats/excel_date.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

enum { FORMAT_IDS = 1 << 16 };

void lr_cell_text_tag(lr_cell_text *text, const char *name, bool opens)
{
    if (lr_is_tag(name, "v") || lr_is_tag(name, "t"))
        text->is_in_value = opens;
    else if (lr_is_tag(name, "rPh"))
        text->is_in_reading_aid = opens;
}

lr_status lr_cell_text_add(void *state, lr_text piece)
{
    lr_cell_text *text = state;
    if (text->is_in_value && !text->is_in_reading_aid)
        lr_buffer_text(&text->gathered, piece);
    if (text->gathered.length > text->cx->limits.record_bytes)
        return lr_reject_limit(text->cx, record_bytes);
    return lr_buffer_status(&text->gathered);
}

/* A character that XML cannot hold is written as a UTF-16 unit. Gives it, or -1. */
#define ESCAPE_LENGTH (sizeof "_x000D_" - 1)
static int32_t escaped_unit(lr_text text, size_t at)
{
    const char *escape = text.data + at;
    if (text.length - at < ESCAPE_LENGTH || escape[0] != '_' || escape[1] != 'x' ||
        escape[ESCAPE_LENGTH - 1] != '_')
        return -1;
    at += strlen("_x");
    return lr_read_hex(text, &at, strlen("000D"));
}

lr_status lr_cell_text_take(lr_cell_text *text, lr_text *out)
{
    const lr_text raw = lr_buffer_view(&text->gathered);
    lr_buffer_clear(&text->gathered);
    char *plain = lr_arena_alloc(&text->cx->arena, raw.length);
    if (!plain)
        return LR_NOMEM;
    size_t length = 0;
    for (size_t at = 0; at < raw.length;) {
        int32_t character = escaped_unit(raw, at);
        size_t end = at + ESCAPE_LENGTH;
        if (U16_IS_LEAD(character) && U16_IS_TRAIL(escaped_unit(raw, end))) {
            character = U16_GET_SUPPLEMENTARY(character, escaped_unit(raw, end));
            end += ESCAPE_LENGTH;
        }
        if (character < 0 || U_IS_SURROGATE(character)) {
            plain[length++] = raw.data[at++];
        } else {
            U8_APPEND_UNSAFE(plain, length, character);
            at = end;
        }
    }
    *out = (lr_text){ plain, length };
    return LR_OK;
}

typedef struct strings_reader {
    lr_cell_text text;
    lr_workbook *book;
} strings_reader;

static lr_status open_in_strings(void *state, const char *name, lr_sax_attributes attributes)
{
    (void)attributes;
    lr_cell_text_tag(state, name, true);
    return LR_OK;
}

static lr_status close_in_strings(void *state, const char *name)
{
    strings_reader *reader = state;
    lr_workbook *book = reader->book;
    lr_cell_text_tag(&reader->text, name, false);
    if (!lr_is_tag(name, "si"))
        return LR_OK;
    LR_TRY(lr_spend(reader->text.cx, 1));
    LR_TRY(LR_RESERVE(&reader->text.cx->arena, book->strings, book->string_count,
                      book->string_capacity));
    return lr_cell_text_take(&reader->text, &book->strings[book->string_count++]);
}

static lr_status read_strings(lr_context *cx, lr_workbook *book, const char *path)
{
    static const lr_sax_handlers handlers = { open_in_strings, close_in_strings, lr_cell_text_add,
                                              lr_cell_text_add };
    strings_reader reader = { { cx, lr_scratch(cx) }, book };
    return path ? lr_package_parse(book->package, path, &handlers, &reader) : LR_OK;
}

typedef struct styles_reader {
    lr_context *cx;
    lr_workbook *book;
    const char **date_formats; /* by id */
    bool is_in_formats;
    bool is_in_cell_styles;
} styles_reader;

/* Where the format that an element names is kept, or NULL. */
static const char **format_slot(const styles_reader *reader, lr_sax_attributes attributes)
{
    int64_t id = 0;
    const bool is_valid = lr_parse_long(lr_text_of(lr_attribute(attributes, "numFmtId")), &id) &&
                          id >= 0 && id < FORMAT_IDS;
    return is_valid ? &reader->date_formats[id] : NULL;
}

static lr_status add_format(const styles_reader *reader, lr_sax_attributes attributes)
{
    const char **slot = format_slot(reader, attributes);
    lr_text code;
    LR_TRY(lr_sax_value(reader->cx, lr_attribute(attributes, "formatCode"), &code));
    const char *format = lr_arena_copy(&reader->cx->arena, code);
    if (!format)
        return LR_NOMEM;
    if (slot)
        *slot = lr_excel_shows_date(format) ? format : NULL;
    return LR_OK;
}

static lr_status add_style(const styles_reader *reader, lr_sax_attributes attributes)
{
    lr_workbook *book = reader->book;
    LR_TRY(lr_spend(reader->cx, 1));
    LR_TRY(LR_RESERVE(&reader->cx->arena, book->date_formats, book->style_count,
                      book->style_capacity));
    const char **slot = format_slot(reader, attributes);
    book->date_formats[book->style_count++] = slot ? *slot : NULL;
    return LR_OK;
}

/* Named styles and conditional formats use the same tags, in other lists. */
static void note_list(styles_reader *reader, const char *name, bool opens)
{
    if (lr_is_tag(name, "numFmts"))
        reader->is_in_formats = opens;
    else if (lr_is_tag(name, "cellXfs"))
        reader->is_in_cell_styles = opens;
}

static lr_status open_in_styles(void *state, const char *name, lr_sax_attributes attributes)
{
    styles_reader *reader = state;
    note_list(reader, name, true);
    if (reader->is_in_formats && lr_is_tag(name, "numFmt"))
        return add_format(reader, attributes);
    if (reader->is_in_cell_styles && lr_is_tag(name, "xf"))
        return add_style(reader, attributes);
    return LR_OK;
}

static lr_status close_in_styles(void *state, const char *name)
{
    note_list(state, name, false);
    return LR_OK;
}

static lr_status read_styles(lr_context *cx, lr_workbook *book, const char *path)
{
    static const lr_sax_handlers handlers = { open_in_styles, close_in_styles };
    styles_reader reader = { cx, book, LR_NEW_ARRAY(&cx->arena, const char *, FORMAT_IDS) };
    if (!reader.date_formats)
        return LR_NOMEM;
    memcpy(reader.date_formats, lr_excel_date_formats, sizeof lr_excel_date_formats);
    return path ? lr_package_parse(book->package, path, &handlers, &reader) : LR_OK;
}

typedef struct sheet_finder {
    lr_context *cx;
    lr_workbook *book;
    const lr_relationships *parts;
    lr_text wanted;
    int64_t position;
    bool is_found;
    lr_buffer names; /* for the message if it is not */
} sheet_finder;

static lr_status open_in_workbook(void *state, const char *tag, lr_sax_attributes attributes)
{
    sheet_finder *finder = state;
    if (lr_is_tag(tag, "workbookPr")) {
        const lr_text flag = lr_text_of(lr_attribute(attributes, "date1904"));
        finder->book->counts_from_1904 |= lr_text_is(flag, "1") || lr_text_is(flag, "true");
    }
    if (!lr_is_tag(tag, "sheet") || finder->is_found)
        return LR_OK;
    lr_text name;
    LR_TRY(lr_sax_value(finder->cx, lr_attribute(attributes, "name"), &name));
    int64_t position = 0;
    finder->is_found = lr_parse_long(finder->wanted, &position)
                           ? position == finder->position
                           : lr_text_equal_ignoring_case(name, finder->wanted);
    if (finder->is_found)
        finder->book->sheet_path = lr_related_path(finder->parts, lr_attribute(attributes, "id"));
    if (finder->names.length < LR_FAULT_SIZE)
        lr_buffer_printf(&finder->names, "%s`%.*s`", finder->position > 0 ? ", " : "",
                         LR_SHOW(name));
    finder->position++;
    return lr_buffer_status(&finder->names);
}

lr_status lr_workbook_open(lr_context *cx, lr_text bytes, lr_text sheet, lr_workbook *out)
{
    static const lr_sax_handlers handlers = { .open = open_in_workbook };
    *out = (lr_workbook){ NULL };
    lr_relationships parts;
    LR_TRY(lr_package_open(cx, bytes, &out->package));
    LR_TRY(lr_package_relationships(out->package, "", &parts));
    const char *path = lr_related_path(&parts, "officeDocument");
    if (!path)
        return lr_reject(cx, "this zip file holds no workbook");
    LR_TRY(lr_package_relationships(out->package, path, &parts));

    sheet_finder finder = { cx, out, &parts, sheet, .names = lr_scratch(cx) };
    LR_TRY(lr_package_parse(out->package, path, &handlers, &finder));
    const lr_text names = finder.position > 0 ? lr_buffer_view(&finder.names) : LR_TEXT("none");
    if (!out->sheet_path)
        return lr_reject(cx, "the workbook has no sheet `%.*s`; counting from 0, it has %.*s",
                         LR_SHOW(sheet), (int)names.length, names.data);
    LR_TRY(read_styles(cx, out, lr_related_path(&parts, "styles")));
    return read_strings(cx, out, lr_related_path(&parts, "sharedStrings"));
}
