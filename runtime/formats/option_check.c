#include "runtime/formats/option_check.h"

#include "runtime/formats/input_format.h"
#include "runtime/formats/readers.h"

#define FOR_ANY_FORMAT (LR_OPTION(FROM) | LR_OPTION(NULL) | LR_OPTION(SOURCE_COLUMN))

void lr_option_check_add(lr_option_check *check, const lr_read_options *read_options,
                         lr_input_format format)
{
    if (check->first_format == LR_FROM_DEFAULT)
        check->first_format = format;
    check->applicable |=
        lr_format_readers[lr_is_csv_body(read_options, format) ? LR_FROM_CSV : format].options;
    /* Nobody is misled if text that has no fields is not split, and scripts pass it for any file.
     */
    if (format < LR_FROM_XLSX)
        check->applicable |= LR_OPTION(DELIMITER);
}

void lr_option_check_add_name(lr_option_check *check, const lr_read_options *read_options,
                              const char *name)
{
    lr_option_check_add(check, read_options, lr_input_format_for(read_options, name, false));
    if (lr_has_extension(lr_text_of(name), ".zip"))
        check->applicable = UINT32_MAX;
}

static uint32_t options_without_effect(const lr_read_options *read_options)
{
    return (read_options->skip_lines == 0 ? LR_OPTION(SKIP_LINES) : 0) |
           (read_options->lacks_header ? 0 : LR_OPTION(NO_HEADER)) |
           (read_options->csv.trims ? 0 : LR_OPTION(TRIM));
}

lr_status lr_option_check_finish(const lr_option_check *check, const lr_read_options *read_options,
                                 lr_fault *fault)
{
    const uint32_t unused = read_options->given & ~check->applicable & ~FOR_ANY_FORMAT &
                            ~options_without_effect(read_options);
    if (unused == 0 || check->first_format == LR_FROM_DEFAULT)
        return LR_OK;
    const char *option = lr_read_option_names[__builtin_ctz(unused)];
    if (check->first_format == LR_FROM_BLOB && read_options->format == LR_FROM_DEFAULT)
        return lr_fail(fault, LR_USAGE,
                       "--%s does not apply, because the recipe is given the whole file as `body`; "
                       "leave it out, or use a recipe that starts from the file's own columns",
                       option);
    return lr_fail(fault, LR_USAGE,
                   "--%s does not apply to input that is read as %s; leave it out, or give --from",
                   option, lr_format_readers[check->first_format].title);
}
