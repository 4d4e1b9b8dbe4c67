#include "runtime/formats/input_format.h"

static const struct {
    const char *extension;
    lr_input_format format;
} extensions[] = {
    { ".json", LR_FROM_JSON },    { ".csv", LR_FROM_CSV },   { ".tsv", LR_FROM_TSV },
    { ".tab", LR_FROM_TSV },      { ".txt", LR_FROM_LINES }, { ".log", LR_FROM_LINES },
    { ".xlsx", LR_FROM_BLOB },    { ".avro", LR_FROM_BLOB }, { ".jsonl", LR_FROM_JSONL },
    { ".ndjson", LR_FROM_JSONL },
};

bool lr_has_extension(lr_text name, const char *extension)
{
    const size_t length = strlen(extension);
    return name.length >= length &&
           lr_text_is_word(lr_text_slice(name, name.length - length, name.length), extension);
}

/* LR_FROM_DEFAULT if the name does not tell. */
static lr_input_format format_of_file(lr_text name)
{
    if (lr_has_extension(name, ".gz"))
        name.length -= strlen(".gz");
    for (size_t i = 0; i < LR_COUNT(extensions); i++)
        if (lr_has_extension(name, extensions[i].extension))
            return extensions[i].format;
    return LR_FROM_DEFAULT;
}

lr_input_format lr_input_format_for(const lr_read_options *read_options, const char *name,
                                    bool is_queue)
{
    if (read_options->format != LR_FROM_DEFAULT)
        return read_options->format;
    const lr_input_format hint = read_options->hint.format;
    const lr_input_format named = is_queue ? LR_FROM_DEFAULT : format_of_file(lr_text_of(name));
    const bool yields = read_options->hint.yields_to_extension && named != LR_FROM_DEFAULT;
    if (hint != LR_FROM_DEFAULT && !yields &&
        (is_queue || read_options->hint.is_declared || hint != LR_FROM_MESSAGE))
        return hint;
    return named != LR_FROM_DEFAULT ? named : LR_FROM_JSONL;
}
