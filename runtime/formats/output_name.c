#include "runtime/formats/output_name.h"

static const lr_compression compressions[] = {
    { { ".gz", ".gzip" }, "application/gzip", lr_gzip_compressor_open, &lr_gzip },
    { { ".zst", ".zstd" }, "application/zstd", lr_zstd_compressor_open, &lr_zstd },
};

#define WORKBOOK "a workbook"
#define ARCHIVE "an archive", LR_FOREIGN_PACKED
#define DATABASE "a database"
#define OTHER_CODEC "compressed otherwise than once by gzip or zstd", LR_FOREIGN_PACKED

static const lr_foreign_format foreign_formats[] = {
    { ".xlsx", WORKBOOK },    { ".xlsm", WORKBOOK },      { ".xlsb", WORKBOOK },
    { ".xls", WORKBOOK },     { ".ods", WORKBOOK },       { ".xml", "XML", LR_FOREIGN_XML },
    { ".orc", "ORC" },        { ".arrow", "Arrow" },      { ".feather", "Arrow" },
    { ".pdf", "a document" }, { ".docx", "a document" },  { ".sqlite", DATABASE },
    { ".duckdb", DATABASE },  { ".zip", ARCHIVE },        { ".tar", ARCHIVE },
    { ".tgz", ARCHIVE },      { ".7z", ARCHIVE },         { ".rar", ARCHIVE },
    { ".bz2", OTHER_CODEC },  { ".xz", OTHER_CODEC },     { ".lzma", OTHER_CODEC },
    { ".lz4", OTHER_CODEC },  { ".snappy", OTHER_CODEC }, { ".br", OTHER_CODEC },
    { ".gz", OTHER_CODEC },   { ".zst", OTHER_CODEC },
};

/* From the last dot, or the empty end if the last part of the path has none. */
static lr_text last_extension(lr_text name)
{
    const char *dot = memrchr(name.data, '.', name.length);
    const lr_text end =
        lr_text_slice(name, dot ? (size_t)(dot - name.data) : name.length, name.length);
    return memchr(end.data, '/', end.length) ? lr_text_slice(name, name.length, name.length) : end;
}

static const lr_compression *compression_of(lr_text extension)
{
    for (size_t i = 0; i < LR_COUNT(compressions); i++)
        for (size_t k = 0; k < LR_COUNT(compressions[i].extensions); k++)
            if (lr_text_is_word(extension, compressions[i].extensions[k]))
                return &compressions[i];
    return NULL;
}

lr_output_name lr_output_name_parse(const char *name)
{
    lr_text extension = last_extension(lr_text_of(name));
    const lr_compression *compression = compression_of(extension);
    if (compression)
        extension = last_extension((lr_text){ name, (size_t)(extension.data - name) });
    lr_output_name parsed = { extension.data, extension, lr_output_format_of_extension(extension),
                              .compression = compression };
    for (size_t i = 0; i < LR_COUNT(foreign_formats); i++)
        if (lr_text_is_word(extension, foreign_formats[i].extension))
            parsed.foreign = &foreign_formats[i];
    return parsed;
}
