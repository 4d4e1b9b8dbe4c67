/* What a build without QuickJS has instead. */
#include "runtime/js/function.h"

lr_status lr_js_step(lr_plan *plan, const lr_js_function *function, const lr_program **out,
                     lr_fault *fault)
{
    (void)plan;
    *out = NULL;
    return lr_fail(fault, LR_INVALID,
                   "cannot run %s: this lariat was built without QuickJS; install libquickjs, or "
                   "micromamba to fetch it, and build again with `build-aux/setup --with-quickjs`",
                   function->path);
}
