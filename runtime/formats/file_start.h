/* What a framer does at the start of a file, before its format's own reader takes over. */
#pragma once

#include "runtime/formats/splitter.h"

lr_splitter lr_start_file;

/* For a file that proves to be of this format. The framer's format becomes that one, or
 * LR_FROM_BLOB if the recipe wants such a file whole. Gives LR_IO if another was asked for. */
lr_status lr_framer_take_proof(lr_framer *framer, lr_input_format proven, lr_fault *fault);

/* Gives LR_USAGE if the options do not suit the framer's format. */
lr_status lr_framer_check_options(const lr_framer *framer, lr_fault *fault);

lr_status lr_ask_for_record_element(lr_fault *fault);
