#include "runtime/formats/excel/sheet.h"

#include "runtime/number/parse.h"

lr_status lr_sheet_open(lr_package *package, const lr_workbook *book, lr_sheet *out)
{
    *out = (lr_sheet){ 0 };
    return lr_part_open(package, book->sheet_path, true, &out->part);
}

lr_status lr_sheet_next(lr_sheet *sheet, lr_sheet_row *out)
{
    lr_tag tag;
    do {
        LR_TRY(lr_part_next(&sheet->part, &tag));
        /* The anchors of drawings have elements named `row` too. */
        if (lr_text_is(tag.name, "sheetData"))
            sheet->is_in_data = tag.kind == LR_TAG_OPEN;
    } while (!sheet->is_in_data || !lr_tag_starts(&tag, "row"));

    /* A row that has no number, or is out of order, follows the one before. */
    int64_t number = 0;
    const bool is_later = lr_parse_long(lr_tag_attribute(&tag, "r"), &number) && number > 0 &&
                          (uint64_t)number > sheet->last_number;
    out->number = sheet->last_number = is_later ? (uint64_t)number : sheet->last_number + 1;
    return lr_part_take_element(&sheet->part, &tag, &out->cells);
}

void lr_sheet_release(lr_sheet *sheet)
{
    lr_part_release(&sheet->part);
}
