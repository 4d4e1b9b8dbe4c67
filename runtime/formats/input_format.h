/* Choosing the format of an input, from the options, the program and the name. */
#pragma once

#include "runtime/formats/read_options.h"

/* The format of the file or queue of that name. */
lr_input_format lr_input_format_for(const lr_read_options *read_options, const char *name,
                                    bool is_queue);

/* What the extension says, behind that of any compression; else LR_FROM_DEFAULT. */
lr_input_format lr_input_format_of_name(lr_text name);

/* The format to read a file as, given what its name says or its first bytes prove. */
lr_input_format lr_choose_file_format(const lr_read_options *read_options, lr_input_format told,
                                      bool is_proven);

/* Whether lines are cut as CSV, for a recipe that parses them so. */
bool lr_is_csv_body(const lr_read_options *read_options, lr_input_format format);

/* In any case. */
bool lr_has_extension(lr_text name, const char *extension);
