/* The two ways in which an export reads workbooks: the `xls` format, and the `Excel` source. */
#pragma once

#include "compiler/fusion/plugin.h"
#include "runtime/formats/excel/workbook.h"

/* The node of a File or GCSFile source whose format is `xls`. */
lr_status lr_add_xls_source(lr_lowering *l, lr_node_address address);

/* By the properties `sheet` and `sheetValue`, which both have. Notes a refusal and goes on. */
lr_sheet_choice lr_choose_sheet(lr_lowering *l);
