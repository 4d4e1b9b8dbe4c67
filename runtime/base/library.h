/* Libraries that few runs need are loaded on first use: together they would treble start-up time.
 *
 *     #define ZIP_FUNCTIONS(X) X(zip_open) X(zip_close)
 *     LR_LIBRARY_DECLARE(lr_zip, ZIP_FUNCTIONS);
 *     LR_LIBRARY_DEFINE(lr_zip, ZIP_FUNCTIONS, LR_SONAME_LIBZIP)
 *
 * lr_zip_load(fault) then gives a struct of those functions, or NULL with the fault set. */
#pragma once

#include "runtime/base/status.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Fills a struct of function pointers, in order. Gives false, with the reason, if one is absent. */
bool lr_library_open(const char *soname, const char *const *symbols, size_t count, void *functions,
                     lr_fault *fault);

#define LR_LIBRARY_FIELD(function) __typeof__(function) *(function);
#define LR_LIBRARY_SYMBOL(function) #function,

#define LR_LIBRARY_DECLARE(type, FUNCTIONS)                                                        \
    typedef struct type {                                                                          \
        FUNCTIONS(LR_LIBRARY_FIELD)                                                                \
    } type; /* NOLINT(bugprone-macro-parentheses): a declarator */                                 \
    const type *type##_load(lr_fault *fault)

#define LR_LIBRARY_DEFINE(type, FUNCTIONS, soname)                                                 \
    static type type##_functions;                                                                  \
    static lr_fault type##_failure;                                                                \
    static bool type##_is_open;                                                                    \
    static void type##_open(void)                                                                  \
    {                                                                                              \
        static const char *const symbols[] = { FUNCTIONS(LR_LIBRARY_SYMBOL) };                     \
        type##_is_open = lr_library_open((soname), symbols, LR_COUNT(symbols), &type##_functions,  \
                                         &type##_failure);                                         \
    }                                                                                              \
    const type *type##_load(lr_fault *fault)                                                       \
    {                                                                                              \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                            \
        (void)pthread_once(&once, type##_open);                                                    \
        if (!type##_is_open)                                                                       \
            *fault = type##_failure;                                                               \
        return type##_is_open ? &type##_functions : NULL;                                          \
    }
