/* Refuses a reading option that applies to none of the files that it was given for. */
#pragma once

#include "runtime/formats/read_options.h"

/* A zeroed one has seen no file. */
typedef struct lr_option_check {
    uint32_t applicable; /* a bit for each lr_read_option */
    lr_input_format first_format;
} lr_option_check;

void lr_option_check_add(lr_option_check *check, const lr_read_options *read_options,
                         lr_input_format format);

/* For one of several files, whose first bytes have not been seen. */
void lr_option_check_add_name(lr_option_check *check, const lr_read_options *read_options,
                              const char *name);

/* Gives LR_USAGE, and names the option. */
lr_status lr_option_check_finish(const lr_option_check *check, const lr_read_options *read_options,
                                 lr_fault *fault);
