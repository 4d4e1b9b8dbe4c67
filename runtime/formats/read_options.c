#include "runtime/formats/read_options.h"
#include "runtime/number/parse.h"

#include <unicode/utf8.h>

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

lr_status lr_queue_origin(const lr_read_options *read_options, const char *name, lr_origin **out,
                          lr_fault *fault)
{
    const lr_input_format format = lr_input_format_for(read_options, name, true);
    *out = NULL;
    if (lr_is_delimited(format) || format == LR_FROM_ERRORS)
        return lr_fail(fault, LR_USAGE,
                       "--from %.*s reads files, and %s is a queue; use --from lines and parse "
                       "`body` in the recipe, or `lariat copy` the queue to a file",
                       LR_SHOW(lr_input_format_name(format)), name);
    if (read_options->encoding || read_options->delimiter.length > 0 ||
        read_options->skip_lines > 0)
        return lr_fail(fault, LR_USAGE,
                       "--encoding, --delimiter and --skip-lines are for files, and %s is a queue",
                       name);
    *out = lr_origin_new(name, format);
    if (!*out)
        return LR_NOMEM;
    (*out)->has_raw_attributes = read_options->hint.has_raw_attributes;
    return LR_OK;
}

bool lr_is_delimiter(lr_text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (strchr("\"\n\r", text.data[i]))
            return false;
    return text.length > 0;
}

lr_status lr_delimiter_parse(lr_text spelling, lr_text *out, lr_fault *fault)
{
    *out = lr_text_is(spelling, "\\t") || lr_text_is(spelling, "tab") ? LR_TEXT("\t") : spelling;
    UChar32 character = -1;
    size_t used = 0;
    if (out->length > 0)
        U8_NEXT(out->data, used, out->length, character);
    if (character <= 0 || used != out->length || !lr_is_delimiter(*out))
        return lr_fail(fault, LR_USAGE,
                       "a delimiter is `tab` or one character other than a quote or a line end, "
                       "not `%.*s`",
                       LR_SHOW(spelling));
    return LR_OK;
}

const char *const lr_read_option_names[] = { "from", "delimiter", "encoding", "skip-lines", NULL };

lr_status lr_read_option_set(lr_read_options *read_options, const char *name, const char *value,
                             lr_fault *fault)
{
    lr_read_options changed = *read_options;
    if (strcmp(name, "from") == 0) {
        changed.format = lr_input_format_named(lr_text_of(value));
        if (changed.format == LR_FROM_DEFAULT)
            return lr_fail(fault, LR_USAGE, "from takes " LR_INPUT_FORMAT_CHOICES ", not `%s`",
                           value);
    } else if (strcmp(name, "delimiter") == 0) {
        LR_TRY(lr_delimiter_parse(lr_text_of(value), &changed.delimiter, fault));
    } else if (strcmp(name, "encoding") == 0) {
        changed.encoding = value;
    } else if (strcmp(name, "skip-lines") == 0) {
        LR_TRY(lr_parse_setting(name, value, 0, &changed.skip_lines, fault));
        changed.is_start_known = true;
    } else {
        return LR_NOT_FOUND;
    }
    *read_options = changed;
    return LR_OK;
}
