/* Opening a source or a sink by its address: a path, `-`, or SCHEME://... */
#pragma once

#include "runtime/connectors/connector.h"

#define LR_TRASH_ADDRESS "trash://"

extern const lr_scheme lr_file_scheme;
extern const lr_scheme lr_trash_scheme;

/* NULL if the address has a scheme that is unknown. */
const lr_scheme *lr_scheme_of(const char *address);
bool lr_is_queue(const char *address);

/* Whether the address is of a file or an object, where a dot starts an extension. */
bool lr_names_file(const char *address);

/* Fails as opening a sink would for what its name promises. The address may be NULL. */
lr_status lr_check_output_name(const char *address, const lr_sink_options *options,
                               lr_fault *fault);

/* The addresses must share a scheme. None stands for standard input. */
lr_source_opener lr_source_open;
lr_sink_opener lr_sink_open;
