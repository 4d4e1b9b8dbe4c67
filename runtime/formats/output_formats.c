#include "runtime/formats/avro/compressor.h"
#include "runtime/formats/output_name.h"
#include "runtime/formats/parquet/parquet.h"
#include "runtime/formats/writer.h"

static const lr_output_format formats[] = {
    { "jsonl",
      { ".jsonl", ".ndjson", ".json" },
      "application/x-ndjson",
      .line_encoder = &lr_jsonl_encoder },
    { "csv", { ".csv" }, "text/csv; charset=utf-8", &lr_csv_ops },
    { "tsv", { ".tsv", ".tab" }, "text/tab-separated-values; charset=utf-8", &lr_tsv_ops },
    { "avro",
      { ".avro" },
      "application/avro",
      &lr_avro_ops,
      .open_compressor = lr_avro_compressor_open,
      .is_binary = true },
    { "parquet",
      { ".parquet", ".parq" },
      "application/vnd.apache.parquet",
      &lr_parquet_ops,
      .open_transcoder = lr_parquet_open_transcoder,
      .is_binary = true },
    { "table", { NULL }, "text/plain; charset=utf-8", &lr_table_ops },
    { "typed", { NULL }, "application/x-ndjson", .line_encoder = &lr_typed_encoder },
};

const lr_output_format *lr_output_format_named(const char *name)
{
    for (size_t i = 0; i < LR_COUNT(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

const lr_output_format *lr_output_format_of_extension(lr_text extension)
{
    for (size_t i = 0; i < LR_COUNT(formats); i++)
        for (size_t k = 0; k < LR_COUNT(formats[i].extensions); k++)
            if (formats[i].extensions[k] && lr_text_is_word(extension, formats[i].extensions[k]))
                return &formats[i];
    return NULL;
}

const lr_output_format *lr_output_format_of_path(const char *path)
{
    return lr_output_name_parse(path).format;
}
