#include "runtime/formats/input_format.h"

#include "runtime/formats/readers.h"
#include "runtime/formats/signature.h"

bool lr_has_extension(lr_text name, const char *extension)
{
    const size_t length = strlen(extension);
    return name.length >= length &&
           lr_text_is_word(lr_text_slice(name, name.length - length, name.length), extension);
}

lr_input_format lr_input_format_of_name(lr_text name)
{
    const lr_signature *packing = lr_packing_named(name);
    if (packing)
        name.length -= strlen(packing->extension);
    for (uint32_t format = 0; format < LR_FORMAT_COUNT; format++) {
        const char *const *extensions = lr_format_readers[format].extensions;
        for (size_t i = 0; i < LR_MAX_EXTENSIONS && extensions[i]; i++)
            if (lr_has_extension(name, extensions[i]))
                return (lr_input_format)format;
    }
    return LR_FROM_DEFAULT;
}

/* LR_FROM_DEFAULT if no option implies a format, or the file is plainly of another. */
static lr_input_format implied_format(const lr_read_options *read_options, lr_input_format told)
{
    if (read_options->record_element &&
        (told == LR_FROM_DEFAULT || told == LR_FROM_XML || told == LR_FROM_LINES))
        return LR_FROM_XML;
    if (read_options->sheet && (told == LR_FROM_DEFAULT || told == LR_FROM_XLSX))
        return LR_FROM_XLSX;
    return LR_FROM_DEFAULT;
}

lr_input_format lr_choose_file_format(const lr_read_options *read_options, lr_input_format told,
                                      bool is_proven)
{
    const lr_input_hint *hint = &read_options->hint;
    if (read_options->format != LR_FROM_DEFAULT)
        return read_options->format;
    /* XML has no rows of its own unless an element is named. */
    const bool yields = hint->yields_to_extension && told != LR_FROM_DEFAULT && told != LR_FROM_XML;
    if ((hint->is_declared || hint->format == LR_FROM_BLOB) && hint->format && !yields)
        return hint->format;
    const lr_input_format implied = implied_format(read_options, told);
    if (implied != LR_FROM_DEFAULT)
        return implied;
    if (hint->format == LR_FROM_LINES && !yields && !(is_proven && hint->body_may_be_column))
        return LR_FROM_LINES;
    if (hint->body_may_be_file && (told == LR_FROM_XLSX || told == LR_FROM_AVRO))
        return LR_FROM_BLOB;
    return told != LR_FROM_DEFAULT ? told : LR_FROM_JSONL;
}

lr_input_format lr_input_format_for(const lr_read_options *read_options, const char *name,
                                    bool is_queue)
{
    if (!is_queue)
        return lr_choose_file_format(read_options, lr_input_format_of_name(lr_text_of(name)),
                                     false);
    if (read_options->format != LR_FROM_DEFAULT)
        return read_options->format;
    return read_options->hint.format != LR_FROM_DEFAULT ? read_options->hint.format : LR_FROM_JSONL;
}

bool lr_is_csv_body(const lr_read_options *read_options, lr_input_format format)
{
    const bool has_csv_option = read_options->delimiter.length > 0 || read_options->lacks_header ||
                                read_options->comment.length > 0 || read_options->csv.trims ||
                                read_options->csv.quoting != LR_QUOTE_DEFAULT;
    return format == LR_FROM_LINES && read_options->hint.csv_delimiter.length > 0 &&
           (read_options->format == LR_FROM_DEFAULT || has_csv_option);
}
