/* Choosing the format of an input, from the options, the program and the name. */
#pragma once

#include "runtime/formats/read_options.h"

/* The format of the file or queue of that name. */
lr_input_format lr_input_format_for(const lr_read_options *read_options, const char *name,
                                    bool is_queue);

/* In any case. */
bool lr_has_extension(lr_text name, const char *extension);
