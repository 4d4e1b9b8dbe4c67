/* Opening a source or a sink by its address: a path, `-`, or SCHEME://... */
#pragma once

#include "runtime/connectors/connector.h"

#define LR_TRASH_ADDRESS "trash://"

extern const lr_scheme lr_file_scheme;
extern const lr_scheme lr_trash_scheme;

/* NULL if the address has a scheme that is unknown. */
const lr_scheme *lr_scheme_of(const char *address);
bool lr_is_queue(const char *address);

/* The addresses must share a scheme. None stands for standard input. */
lr_source_opener lr_source_open;
lr_sink_opener lr_sink_open;
