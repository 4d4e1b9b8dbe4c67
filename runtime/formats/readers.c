#include "runtime/formats/readers.h"

#include "runtime/formats/avro/framing.h"
#include "runtime/formats/excel/reader.h"
#include "runtime/formats/parquet/parquet.h"
#include "runtime/formats/xml/framing.h"

#define TEXT_OPTIONS (LR_OPTION(ENCODING) | LR_OPTION(SKIP_LINES))
#define CSV_OPTIONS                                                                                \
    (TEXT_OPTIONS | LR_OPTION(DELIMITER) | LR_OPTION(NO_HEADER) | LR_OPTION(QUOTE) |               \
     LR_OPTION(COMMENT) | LR_OPTION(TRIM))

const lr_format_reader lr_format_readers[LR_FORMAT_COUNT] = {
    [LR_FROM_LINES] = { "lines of text", { ".txt", ".log" }, .options = TEXT_OPTIONS,
                        .split = lr_start_lines },
    [LR_FROM_BLOB] = { "a blob", .options = LR_OPTION(ENCODING), .split = lr_split_blob },
    [LR_FROM_JSONL] = { "JSON Lines", { ".jsonl", ".ndjson" }, .options = TEXT_OPTIONS,
                        .split = lr_start_lines },
    [LR_FROM_JSON] = { "JSON", { ".json" }, .options = TEXT_OPTIONS, .split = lr_start_json },
    [LR_FROM_CSV] = { "CSV", { ".csv" }, .options = CSV_OPTIONS, .split = lr_start_csv },
    [LR_FROM_TSV] = { "TSV", { ".tsv", ".tab" }, .options = CSV_OPTIONS, .split = lr_start_csv },
    [LR_FROM_MESSAGE] = { "messages", .options = TEXT_OPTIONS, .split = lr_start_lines },
    /* A replay may be given the same options as the run that it follows. */
    [LR_FROM_ERRORS] = { "error records", .options = UINT32_MAX, .split = lr_split_errors },
    [LR_FROM_XLSX] = {
        "a workbook",
        { ".xlsx", ".xlsm", ".xltx", ".xltm", ".xls" },
        .options = LR_OPTION(SHEET) | LR_OPTION(SKIP_LINES) | LR_OPTION(NO_HEADER),
        .open = lr_open_workbook,
    },
    [LR_FROM_AVRO] = {
        "Avro",
        { ".avro" },
        .split = lr_start_avro,
        .is_binary = true,
    },
    [LR_FROM_PARQUET] = {
        "Parquet",
        { ".parquet", ".parq" },
        .open = lr_open_parquet,
    },
    [LR_FROM_XML] = {
        "XML",
        { ".xml" },
        .options = TEXT_OPTIONS | LR_OPTION(RECORD_ELEMENT),
        .split = lr_start_xml,
    },
};
