/* Parquet as a format of input and output. column.h says how lariat and DuckDB share the work. */
#pragma once

#include "runtime/formats/file_reader.h"
#include "runtime/formats/writer.h"

lr_file_reader_opener lr_open_parquet;

extern const lr_writer_ops lr_parquet_ops;

/* The values of the writer's option `codec`. The first is the default. */
#define LR_PARQUET_CODEC_CHOICES "snappy|none|gzip|zstd"

/* Gives LR_USAGE for another codec, and LR_IO if DuckDB is missing. */
lr_status lr_parquet_open_transcoder(const lr_writer *writer, lr_transcoder **out, lr_fault *fault);
