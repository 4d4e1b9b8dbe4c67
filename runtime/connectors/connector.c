#include "runtime/connectors/connector.h"

#include "runtime/base/capacity.h"

/* NULL for a raw copy. */
static const lr_output_format *format_to_write(const lr_output_name *name,
                                               const lr_sink_options *options)
{
    if (options->is_raw)
        return NULL;
    const lr_output_format *format = options->format ? options->format : name->format;
    return format && !options->is_for_errors ? format : lr_output_format_named("jsonl");
}

static bool breaks_promise(const lr_output_choice *choice)
{
    return choice->format && choice->name.format &&
           strcmp(choice->format->media_type, choice->name.format->media_type) != 0;
}

lr_status lr_choose_output(const char *address, const lr_sink_options *options,
                           lr_output_choice *out, lr_fault *fault)
{
    const lr_output_name name = lr_output_name_parse(address);
    const lr_output_format *format = format_to_write(&name, options);
    *out = (lr_output_choice){ name, format };
    if (!format)
        return LR_OK;
    const bool is_binary = format->is_binary || (name.format && name.format->is_binary);
    if (options->is_for_errors && (name.foreign || is_binary))
        return lr_fail(fault, LR_USAGE,
                       "error records are JSON Lines, which %s is not named as; end the name with "
                       ".jsonl, .jsonl.gz or .jsonl.zst",
                       address);
    if (name.foreign)
        return lr_fail(fault, LR_USAGE,
                       "%s is named as %s, which lariat cannot write; end the name with .parquet "
                       "or .avro, or with .csv, .tsv or .jsonl, which .gz or .zst may follow",
                       address, name.foreign->description);
    if (is_binary && breaks_promise(out))
        return lr_fail(fault, LR_USAGE,
                       "%s is named as %s, but the format to write is %s; change one of the two",
                       address, name.format->name, format->name);
    if (is_binary && name.compression)
        return lr_fail(fault, LR_USAGE,
                       "%s files are not compressed as a whole, so leave `%s` off %s", format->name,
                       name.extension + name.format_extension.length, address);
    return LR_OK;
}

/* One kind of text under the name of another can be meant, as TSV in a `.csv` file often is. */
static void warn_of_name(const char *address, const lr_sink_options *options,
                         const lr_output_choice *choice)
{
    lr_fault warning;
    lr_fault_set(&warning, LR_FAULT_FAILED, "warning: %s is named as %s, but %s %s", address,
                 choice->name.format->name,
                 options->is_for_errors ? "error records are always" : "is written as",
                 choice->format->name);
    options->environment.notice(options->environment.user, warning.message);
}

static lr_status add_compressor(const lr_compression *compression, uint32_t max_threads,
                                lr_output *output, lr_fault *fault)
{
    lr_transcoder *compressor = NULL;
    LR_TRY(compression->open(max_threads > 0 ? max_threads : lr_usable_processors(), &compressor,
                             fault));
    return lr_output_transcode(output, compressor);
}

lr_status lr_open_chosen_output(const char *address, const lr_sink_options *options,
                                const lr_output_choice *choice, lr_output *out, lr_fault *fault)
{
    if (options->environment.notice && breaks_promise(choice))
        warn_of_name(address, options, choice);
    *out = (lr_output){ .encoder = options->raw_encoder ? options->raw_encoder : &lr_raw_encoder };
    if (choice->format)
        LR_TRY(lr_output_open(choice->format, &options->writer, out, fault));
    if (!choice->name.compression)
        return LR_OK;
    const lr_status status =
        add_compressor(choice->name.compression, options->max_threads, out, fault);
    if (status != LR_OK)
        lr_output_release(out);
    return status;
}

lr_status lr_output_for(const char *address, const lr_sink_options *options, lr_output *out,
                        lr_fault *fault)
{
    lr_output_choice choice;
    LR_TRY(lr_choose_output(address, options, &choice, fault));
    return lr_open_chosen_output(address, options, &choice, out, fault);
}
