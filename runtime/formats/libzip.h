/* libzip, which is loaded on first use. */
#pragma once

#include "runtime/base/library.h"

#include <zip.h>

#define LR_LIBZIP_FUNCTIONS(X)                                                                     \
    X(zip_source_buffer_create)                                                                    \
    X(zip_source_filep_create)                                                                     \
    X(zip_source_free)                                                                             \
    X(zip_open_from_source)                                                                        \
    X(zip_discard)                                                                                 \
    X(zip_error_init)                                                                              \
    X(zip_error_fini)                                                                              \
    X(zip_error_code_zip)                                                                          \
    X(zip_error_strerror)                                                                          \
    X(zip_get_error)                                                                               \
    X(zip_get_num_entries)                                                                         \
    X(zip_compression_method_supported)                                                            \
    X(zip_file_get_external_attributes)                                                            \
    X(zip_name_locate)                                                                             \
    X(zip_file_get_error)                                                                          \
    X(zip_fopen_index)                                                                             \
    X(zip_fread)                                                                                   \
    X(zip_fclose)                                                                                  \
    X(zip_stat_index)
LR_LIBRARY_DECLARE(lr_libzip, LR_LIBZIP_FUNCTIONS);

/* A source that reads the file through a descriptor of its own. NULL, with `errno`, if it fails. */
zip_source_t *lr_zip_file_source(const lr_libzip *zip, int descriptor);
