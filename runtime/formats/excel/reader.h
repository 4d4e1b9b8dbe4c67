/* `--from xlsx`: one record for each row of a sheet. */
#pragma once

#include "runtime/formats/file_reader.h"

lr_file_reader_opener lr_open_workbook;
