#include "runtime/formats/libzip.h"

LR_LIBRARY_DEFINE(lr_libzip, LR_LIBZIP_FUNCTIONS, LR_SONAME_LIBZIP)
