/* Finding the table in a sheet: its header, and the columns that it spans. */
#pragma once

#include "runtime/formats/excel/layout.h"
#include "runtime/formats/read_options.h"

/* Looks at the first rows. The layout's names are in the arena, and it has none if the sheet is
 * empty. Rejects, naming the option that would decide, if the first row seems not to be a header.
 */
lr_status lr_find_table(lr_package *package, const lr_workbook *book,
                        const lr_read_options *read_options, lr_arena *arena, lr_sheet_layout *out);
