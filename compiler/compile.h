/* Recipe text to a linked program. */
#pragma once

#include "compiler/diagnostic.h"
#include "runtime/vm/program.h"

/* Fills `${name}`. Of two with one name, the later counts. */
typedef struct lr_macro {
    lr_text name;
    lr_text value;
} lr_macro;

typedef struct lr_compile_options {
    const lr_registry *registry;
    const lr_environment *environment;
    const lr_macro *macros;
    size_t macro_count;
    bool unoptimised;     /* -O0 */
    bool tolerate_macros; /* a statement with an unfilled macro is skipped, not refused */
} lr_compile_options;

/* On LR_OK the caller owns `*out`; otherwise it is NULL. LR_INVALID means that an error was added
 * to the diagnostics; warnings may be added either way. */
lr_status lr_compile(const lr_source_file *source, const lr_compile_options *options,
                     lr_diagnostics *diagnostics, lr_program **out);
