/* A sheet's rows, then shared strings, styles and settings, which are put in a zip file. The rows
 * must not depend on where the sheet's pieces end, nor a cell on which of the two paths reads it.
 */
#include "runtime/formats/excel/cell_value.h"
#include "runtime/formats/excel/reader.h"
#include "runtime/formats/excel/sheet.h"
#include "runtime/formats/row_reader.h"
#include "runtime/json/print.h"
#include "runtime/simd/kernels.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_BATCHES = 4 };

/* ---- A zip file without compression ---- */

typedef struct zip_writer {
    lr_buffer entries;
    lr_buffer directory;
    uint32_t count;
} zip_writer;

static void put_number(lr_buffer *out, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++, number >>= 8)
        lr_buffer_put(out, (char)number);
}

static void put_facts(lr_buffer *out, const char *name, lr_text content)
{
    put_number(out, 0, 10); /* version, flags, method, time and date */
    put_number(out, crc32(0, (const Bytef *)content.data, (uInt)content.length), 4);
    put_number(out, content.length, 4);
    put_number(out, content.length, 4);
    put_number(out, strlen(name), 4);
}

static void add_part(zip_writer *zip, const char *name, const char *start, lr_text inside,
                     const char *end)
{
    lr_buffer xml = { .arena = zip->entries.arena };
    lr_buffer_string(&xml, start);
    lr_buffer_text(&xml, inside);
    lr_buffer_string(&xml, end);
    lr_buffer_text(&zip->directory, LR_TEXT("PK\1\2\0\0"));
    put_facts(&zip->directory, name, lr_buffer_view(&xml));
    put_number(&zip->directory, 0, 10); /* comment, disk and attributes */
    put_number(&zip->directory, zip->entries.length, 4);
    lr_buffer_string(&zip->directory, name);
    lr_buffer_text(&zip->entries, LR_TEXT("PK\3\4"));
    put_facts(&zip->entries, name, lr_buffer_view(&xml));
    lr_buffer_string(&zip->entries, name);
    lr_buffer_text(&zip->entries, lr_buffer_view(&xml));
    zip->count++;
}

/* If `is_cut`, a piece of the sheet ends somewhere within the rows. */
static lr_text pack(lr_context *cx, lr_text input, bool is_cut)
{
    static const char start[] = "<worksheet><sheetData>";
    const lr_text divider = LR_TEXT(FUZZ_DIVIDER);
    const lr_text rows = fuzz_take(cx, &input, divider);
    const size_t cut = lr_hash_text(rows, 0) % (rows.length + 1) % (LR_PART_PIECE_BYTES / 2);
    const int32_t width = is_cut ? (int32_t)(LR_PART_PIECE_BYTES - cut) : 0;
    zip_writer zip = { lr_scratch(cx), lr_scratch(cx) };
    add_part(&zip, "s", lr_arena_printf(&cx->arena, "%*s", width, start), rows,
             "</sheetData></worksheet>");
    add_part(&zip, "t", "<sst>", fuzz_take(cx, &input, divider), "</sst>");
    add_part(&zip, "y", "<styleSheet>", fuzz_take(cx, &input, divider), "</styleSheet>");
    add_part(&zip, "w", "<workbook>", fuzz_take(cx, &input, divider),
             "<sheet name='S' r:id='s'/></workbook>");
    add_part(&zip, "_rels/w.rels", "<R>", input,
             "<Relationship Id='s' Target='s'/><Relationship Type='sharedStrings' Target='t'/>"
             "<Relationship Type='styles' Target='y'/></R>");
    add_part(&zip, "_rels/.rels", "<Relationship Type='officeDocument' Target='w'/>", LR_TEXT(""),
             "");
    const size_t directory_offset = zip.entries.length;
    lr_buffer_text(&zip.entries, lr_buffer_view(&zip.directory));
    lr_buffer_text(&zip.entries, LR_TEXT("PK\5\6\0\0\0\0"));
    put_number(&zip.entries, zip.count, 2);
    put_number(&zip.entries, zip.count, 2);
    put_number(&zip.entries, zip.directory.length, 4);
    put_number(&zip.entries, directory_offset, 6);
    return lr_buffer_view(&zip.entries);
}

/* ---- Typed rows ---- */

static void describe_batch(lr_context *cx, const lr_origin *origin, const lr_batch *batch,
                           lr_buffer *out)
{
    for (size_t i = 0; i < batch->count; i++) {
        lr_row row;
        if (!batch->records[i].early_result &&
            lr_show_typed_row(cx, origin, batch->records[i].bytes, &row) == LR_OK)
            (void)lr_json_write_row(cx, &row, out);
        lr_buffer_put(out, '\n');
    }
}

static lr_text describe(lr_context *cx, lr_text file)
{
    const int descriptor = memfd_create("workbook", MFD_CLOEXEC);
    require(write(descriptor, file.data, file.length) == (ssize_t)file.length, "no memory file");
    const lr_read_options read_options = { .limits = &fuzz_limits };
    lr_origin *origin = lr_origin_new("book.xlsx", LR_FROM_XLSX);
    lr_file_reader *reader = NULL;
    lr_batch batch = { 0 };
    lr_buffer out = lr_scratch(cx);
    lr_fault fault;
    lr_status status = lr_open_workbook(descriptor, &read_options, origin, &reader, &fault);
    for (size_t i = 0; status == LR_OK && i < MAX_BATCHES; i++) {
        status = reader->next(reader, &batch, &fault);
        describe_batch(cx, origin, &batch, &out);
        lr_batch_clear(&batch);
    }
    if (status == LR_IO || status == LR_USAGE)
        lr_buffer_string(&out, fault.message);
    if (reader)
        reader->close(reader);
    lr_batch_release(&batch);
    lr_origin_drop(origin);
    close(descriptor);
    require(cx->kernels->is_utf8(lr_buffer_view(&out)), "a row is not UTF-8");
    return lr_buffer_view(&out);
}

/* ---- Cells ---- */

/* A space before a cell keeps it off the path for the common spelling. */
static void compare_paths(lr_context *cx, const lr_workbook *book, lr_text row)
{
    lr_cell_reader cells;
    lr_status status = lr_cell_reader_start(cx, book, row, &cells);
    while (status == LR_OK) {
        lr_cell_reader spaced = cells;
        spaced.rest = fuzz_join(cx, LR_TEXT(""), cells.rest);
        lr_cell cell;
        lr_cell same;
        status = lr_next_cell(&cells, &cell);
        require(lr_next_cell(&spaced, &same) == status, "only one path reads a cell");
        if (status != LR_OK)
            return;
        require(cell.column == same.column && cell.kind == same.kind &&
                    cell.date_format == same.date_format && cells.rest.length == spaced.rest.length,
                "the paths read a cell differently");
        require_same("a cell's text", cell.text, same.text);
        lr_text shown;
        require(lr_cell_show(cx, book, &cell, &shown) != LR_OK || cx->kernels->is_utf8(shown),
                "what a cell shows is not UTF-8");
    }
}

static void read_cells(lr_context *cx, lr_text file)
{
    lr_package *package = NULL;
    lr_workbook book;
    require_ok(cx, lr_package_open_bytes(cx, file, &package));
    if (lr_workbook_read(package, (lr_sheet_choice){ 0 }, &cx->arena, &book) != LR_OK)
        return;
    lr_sheet sheet;
    lr_sheet_row row;
    lr_status status = lr_sheet_open(package, &book, &sheet);
    while (status == LR_OK && (status = lr_sheet_next(&sheet, &row)) == LR_OK)
        compare_paths(cx, &book, row.cells.content);
    lr_sheet_release(&sheet);
}

static void run(lr_context *cx, lr_text input)
{
    const lr_text file = pack(cx, input, false);
    read_cells(cx, file);
    const lr_text rows = describe(cx, file);
    require_same("reading in two pieces", describe(cx, pack(cx, input, true)), rows);
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    (void)cx;
    if (!memmem(example.recipe.data, example.recipe.length, "excel", strlen("excel")))
        return;
    consume(LR_TEXT(
        "<row r=\"2\"><c r=\"B2\" t=\"s\"><v>0</v></c><c t=\"inlineStr\"><is><t>a</t></is></c>"
        "<c t=\"s\"><v>1</v></c></row><row><c r=\"B3\" s=\"1\"><v>45360.5</v></c><c "
        "s=\"2\"><f>1</f>"
        "<v>1.5E-1</v></c><c t=\"b\"><v>1</v></c></row><x:row r='9'><x:c t='d'><x:v>2024-03-09T14:"
        "30:00.25Z</x:v></x:c><c t=\"d\"><v>PT1H2M3S</v></c><!-- c --><c t=\"e\"><v>#N/A</v></c><c "
        "t=\"str\"><v><![CDATA[<]]></v></c></x:row>" FUZZ_DIVIDER
        "<si><t>a</t></si><si><r><t>&amp;&#x41;_x000D_</t></r><rPh><t>b</t></rPh></si>" FUZZ_DIVIDER
        "<numFmts><numFmt numFmtId=\"164\" formatCode=\"[$-411]ggge\\-mmm-d aaa [h]:mm:ss.00 "
        "AM/PM;@"
        "\"/></numFmts><cellXfs><xf/><xf numFmtId=\"22\"/><xf "
        "numFmtId=\"164\"/></cellXfs>" FUZZ_DIVIDER
        "<workbookPr date1904=\"1\"/><sheet name=\"H\" state=\"hidden\" r:id=\"h\"/>" FUZZ_DIVIDER
        "<Relationship Id=\"h\" Type=\"a/chartsheet\" Target=\"../s\"/>"));
}

const fuzz_target fuzz_workbook = { "workbook", run, seed };
