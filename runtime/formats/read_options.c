#include "runtime/formats/read_options.h"
#include "runtime/formats/input_format.h"
#include "runtime/number/parse.h"

#include <unicode/utf8.h>

lr_status lr_queue_origin(const lr_read_options *read_options, const char *name, lr_origin **out,
                          lr_fault *fault)
{
    const lr_input_format format = lr_input_format_for(read_options, name, true);
    *out = NULL;
    if (format > LR_FROM_ERRORS)
        return lr_fail(fault, LR_USAGE, "--from %.*s reads files, and %s is a queue",
                       LR_SHOW(lr_input_format_name(format)), name);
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
    for (lr_read_option option = LR_READ_NO_HEADER; option < LR_READ_SOURCE_COLUMN; option++)
        if (option != LR_READ_NULL && lr_is_option_given(read_options, option))
            return lr_fail(fault, LR_USAGE, "--%s is for files, and %s is a queue",
                           lr_read_option_names[option], name);
    *out = lr_origin_new(name, format);
    if (!*out)
        return LR_NOMEM;
    (*out)->has_raw_attributes = read_options->hint.has_raw_attributes;
    const lr_status status = lr_origin_add_source_column(*out, read_options->source_column, fault);
    if (status != LR_OK) {
        lr_origin_drop(*out);
        *out = NULL;
    }
    return status;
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

const char *const lr_read_option_names[] = { LR_READ_OPTIONS(LR_READ_OPTION_NAME) NULL };

#define AS_VALUE(tag, name, value, doc) value,
bool lr_is_read_switch(lr_read_option option)
{
    static const char *const values[] = { LR_READ_OPTIONS(AS_VALUE) };
    return !values[option];
}

static lr_status parse_switch(const char *name, const char *value, bool *out, lr_fault *fault)
{
    *out = strcmp(value, "false") != 0;
    if (*out && value[0] != '\0' && strcmp(value, "true") != 0)
        return lr_fail(fault, LR_USAGE, "%s takes true or false, not `%s`", name, value);
    return LR_OK;
}

static lr_status require_text(const char *name, const char *value, lr_fault *fault)
{
    return value[0] != '\0' ? LR_OK : lr_fail(fault, LR_USAGE, "%s cannot be empty", name);
}

static lr_status add_null(lr_csv_style *style, const char *value, lr_fault *fault)
{
    if (strpbrk(value, "\"\r\n"))
        return lr_fail(fault, LR_USAGE, "the text for null cannot have a quote or a line end");
    if (style->null_count == LR_MAX_NULL_TEXTS)
        return lr_fail(fault, LR_USAGE, "null can have at most %d spellings", LR_MAX_NULL_TEXTS);
    style->nulls[style->null_count++] = lr_text_of(value);
    return LR_OK;
}

static lr_status set(lr_read_options *options, lr_read_option option, const char *value,
                     lr_fault *fault)
{
    const char *name = lr_read_option_names[option];
    switch (option) {
    case LR_READ_FROM:
        options->format = lr_input_format_named(lr_text_of(value));
        return options->format != LR_FROM_DEFAULT
                   ? LR_OK
                   : lr_fail(fault, LR_USAGE, "from takes " LR_INPUT_FORMAT_CHOICES ", not `%s`",
                             value);
    case LR_READ_DELIMITER:
        return lr_delimiter_parse(lr_text_of(value), &options->delimiter, fault);
    case LR_READ_SKIP_LINES:
        options->is_start_known = true;
        return lr_parse_setting(name, value, 0, &options->skip_lines, fault);
    case LR_READ_ENCODING:
        options->encoding = value;
        return LR_OK;
    case LR_READ_NO_HEADER:
        return parse_switch(name, value, &options->lacks_header, fault);
    case LR_READ_QUOTE:
        options->csv.quoting = strcmp(value, "none") == 0 ? LR_QUOTE_NONE : LR_QUOTE_DOUBLE;
        return options->csv.quoting == LR_QUOTE_NONE || strcmp(value, "double") == 0
                   ? LR_OK
                   : lr_fail(fault, LR_USAGE, "quote takes double|none, not `%s`", value);
    case LR_READ_COMMENT:
        options->comment = lr_text_of(value);
        return require_text(name, value, fault);
    case LR_READ_TRIM:
        return parse_switch(name, value, &options->csv.trims, fault);
    case LR_READ_NULL:
        return add_null(&options->csv, value, fault);
    case LR_READ_SHEET:
        options->sheet = value;
        return require_text(name, value, fault);
    case LR_READ_RECORD_ELEMENT:
        options->record_element = value;
        return require_text(name, value, fault);
    case LR_READ_SOURCE_COLUMN:
        options->source_column = value;
        return require_text(name, value, fault);
    default:
        return LR_NOT_FOUND;
    }
}

/* LR_READ_OPTION_COUNT if there is none. */
static lr_read_option option_named(const char *name)
{
    lr_read_option option = 0;
    while (option < LR_READ_OPTION_COUNT && strcmp(lr_read_option_names[option], name) != 0)
        option++;
    return option;
}

lr_status lr_read_option_set(lr_read_options *read_options, const char *name, const char *value,
                             lr_fault *fault)
{
    const lr_read_option option = option_named(name);
    lr_read_options changed = *read_options;
    LR_TRY(set(&changed, option, value, fault));
    changed.given |= 1U << option;
    *read_options = changed;
    return LR_OK;
}

lr_status lr_read_options_fill(lr_read_options *read_options, lr_settings settings, lr_fault *fault)
{
    const lr_read_options before = *read_options;
    for (uint32_t i = 0; i < settings.count; i++) {
        const lr_setting *setting = &settings.items[i];
        const lr_read_option option = option_named(setting->name);
        if (option == LR_READ_OPTION_COUNT)
            return lr_fail(fault, LR_USAGE, "this lariat has no option `--%s`", setting->name);
        if (!lr_is_option_given(&before, option))
            LR_TRY(lr_read_option_set(read_options, setting->name, setting->value, fault));
    }
    return LR_OK;
}
