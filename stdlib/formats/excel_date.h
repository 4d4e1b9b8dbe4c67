/* Numbers shown as dates and times, by Excel's format codes, in English. */
#pragma once

#include "runtime/base/buffer.h"

/* The formats that a workbook need not spell out, by id; NULL for one that shows no date. */
enum { LR_EXCEL_BUILT_IN_FORMATS = 48 };
extern const char *const lr_excel_date_formats[LR_EXCEL_BUILT_IN_FORMATS];

bool lr_excel_shows_date(const char *format);

/* `serial` counts days. Gives false, having written nothing, if Excel has no such date. */
bool lr_excel_write_date(const char *format, double serial, bool from_1904, lr_buffer *out);
