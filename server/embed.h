/* Builds a file into the binary. The object that does so must be given the file as a prerequisite.
 *
 *     LR_EMBED(page, "server/web/index.html");
 *     ... LR_EMBEDDED(page) is its bytes, as an lr_text ... */
#pragma once

#include "runtime/base/slice.h"

/* The compiler passes its -I folders on to the assembler, so the path is from the root. */
#define LR_EMBED(name, path)                                                                       \
    __asm__(".pushsection .rodata\n"                                                               \
            "lr_" #name "_start: .incbin \"" path "\"\n"                                           \
            "lr_" #name "_end:\n"                                                                  \
            ".popsection");                                                                        \
    extern const char lr_##name##_start[], lr_##name##_end[]

#define LR_EMBEDDED(name)                                                                          \
    ((lr_text){ lr_##name##_start, (uintptr_t)lr_##name##_end - (uintptr_t)lr_##name##_start })
