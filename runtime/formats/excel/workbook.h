/* What must be known about an .xlsx workbook before a sheet's cells can be read. */
#pragma once

#include "runtime/formats/excel/date_format.h"
#include "runtime/formats/excel/shared_strings.h"

/* A sheet of that name, in any case; failing that, the one at that position from 0. Either may be
 * empty. If both are, it is the first sheet that has cells and is not hidden. */
typedef struct lr_sheet_choice {
    lr_text name;
    lr_text position;
} lr_sheet_choice;

/* It is read-only once it has been read, and needs nothing more of the package. */
typedef struct lr_workbook {
    lr_text sheet_name; /* of the chosen sheet */
    const char *sheet_path;
    const char *sheet_names; /* all of them, for a message */
    uint32_t sheet_count;
    bool counts_from_1904;
    const lr_shared_strings *strings;
    const lr_cell_format **date_formats; /* by style; NULL for one that does not show dates */
    uint32_t style_count;
} lr_workbook;

/* All that it points to is in the arena. Gives LR_NOT_FOUND, with a fault that lists the sheets, if
 * there is none such. */
lr_status lr_workbook_read(lr_package *package, lr_sheet_choice choice, lr_arena *arena,
                           lr_workbook *out);
