#include "cli/common/read_settings.h"

#include "runtime/formats/framer.h"
#include "runtime/simd/kernels.h"

#include <inttypes.h>

/* Only a framer knows the encodings. */
static lr_status check_encoding(const char *encoding, lr_fault *fault)
{
    lr_framer *framer = NULL;
    const lr_status status =
        lr_framer_new(&(lr_read_options){ .encoding = encoding }, "-", &framer, fault);
    lr_framer_free(framer);
    return status;
}

/* The list is in the order of the options' table, so that the order of the flags changes no file.
 */
static lr_status list(const lr_command_line *line, const lr_read_options *read_options,
                      lr_arena *arena, lr_settings *out, lr_fault *fault)
{
    for (lr_read_option option = 0; option < LR_READ_OPTION_COUNT; option++)
        for (size_t i = 0; i < line->option_count; i++) {
            if (line->options[i].option != &lr_input_options[option])
                continue;
            const char *value = line->options[i].value;
            if (lr_is_read_switch(option))
                value = "true";
            else if (option == LR_READ_SKIP_LINES)
                value = lr_arena_printf(arena, "%" PRIu64, read_options->skip_lines);
            if (value && !lr_kernels_choose()->is_utf8(lr_text_of(value)))
                return lr_fail(fault, LR_USAGE, "the value of --%s is not UTF-8",
                               lr_read_option_names[option]);
            LR_TRY(value ? LR_PUSH(arena, *out, (lr_setting){ lr_read_option_names[option], value })
                         : LR_NOMEM);
        }
    return LR_OK;
}

lr_exit lr_list_read_settings(const lr_command_line *line, lr_arena *arena, lr_settings *out)
{
    lr_read_options read_options = { 0 };
    if (!lr_take_read_options(line, &read_options))
        return LR_EXIT_USAGE;
    lr_fault fault;
    lr_status status = check_encoding(read_options.encoding, &fault);
    if (status == LR_OK)
        status = list(line, &read_options, arena, out, &fault);
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
}
