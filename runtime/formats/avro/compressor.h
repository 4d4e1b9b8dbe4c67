/* Compressing the blocks of an Avro output. */
#pragma once

#include "runtime/formats/output_formats.h"

/* For the writer's `codec`. Gives LR_USAGE unless that is `deflate` or `snappy`. */
lr_status lr_avro_compressor_open(const lr_writer *writer, lr_transcoder **out, lr_fault *fault);
