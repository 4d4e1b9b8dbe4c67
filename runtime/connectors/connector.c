#include "runtime/connectors/connector.h"

lr_status lr_output_for(const char *address, const lr_sink_options *options, lr_output *out,
                        lr_fault *fault)
{
    const lr_output_format *format =
        options->format ? options->format : lr_output_format_of_path(address);
    *out = (lr_output){ .encoder = options->is_raw ? &lr_raw_encoder : &lr_jsonl_encoder };
    if (options->is_raw || options->is_for_errors || !format)
        return LR_OK;
    return lr_output_open(format, &options->writer, out, fault);
}
