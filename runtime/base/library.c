#include "runtime/base/library.h"

#include <dlfcn.h>
#include <string.h>

bool lr_library_open(const char *soname, const char *const *symbols, size_t count, void *functions,
                     lr_fault *fault)
{
    /* Binding all of DuckDB's own functions at once would take longer than a small run does. */
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return lr_fail(fault, false, "this needs the library %s: %s", soname, dlerror());
    for (size_t i = 0; i < count; i++) {
        const void *address = dlsym(library, symbols[i]);
        if (!address)
            return lr_fail(fault, false, "the library %s is too old: it lacks %s", soname,
                           symbols[i]);
        memcpy((char *)functions + i * sizeof address, &address, sizeof address);
    }
    return true;
}
