/* How workers turn the XML of a sheet's rows into typed rows. */
#pragma once

#include "runtime/formats/excel/layout.h"
#include "runtime/formats/origin.h"

/* Makes the origin's records rows of that layout. It and the workbook must last as long as the
 * origin. The origin has no schema, because each cell has its own type. */
lr_status lr_origin_take_sheet(lr_origin *origin, const lr_workbook *book,
                               const lr_sheet_layout *layout);

bool lr_origin_is_sheet(const lr_origin *origin);
