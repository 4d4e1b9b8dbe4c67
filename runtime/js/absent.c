/* What a build without QuickJS has instead. */
#include "runtime/js/transform.h"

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

const bool lr_has_javascript = false;

lr_status lr_js_transform_step(lr_plan *plan, const lr_js_transform *transform,
                               const lr_program **out, lr_fault *fault)
{
    return lr_js_step(plan, &transform->function, out, fault);
}
