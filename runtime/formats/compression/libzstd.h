/* libzstd, which is loaded on first use. */
#pragma once

#include "runtime/base/library.h"

#include <zstd.h>
#include <zstd_errors.h>

#define LR_ZSTD_FUNCTIONS(X)                                                                       \
    X(ZSTD_isError)                                                                                \
    X(ZSTD_getErrorCode)                                                                           \
    X(ZSTD_getErrorName)                                                                           \
    X(ZSTD_createDCtx)                                                                             \
    X(ZSTD_freeDCtx)                                                                               \
    X(ZSTD_DCtx_setParameter)                                                                      \
    X(ZSTD_decompressStream)                                                                       \
    X(ZSTD_createCCtx)                                                                             \
    X(ZSTD_freeCCtx)                                                                               \
    X(ZSTD_CCtx_setParameter)                                                                      \
    X(ZSTD_compressStream2)
LR_LIBRARY_DECLARE(lr_libzstd, LR_ZSTD_FUNCTIONS);
