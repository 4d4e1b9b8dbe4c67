/* How `window` reaches the directive that comes after it. */
#pragma once

#include "runtime/engine/operators/columns.h"
#include "runtime/engine/plan.h"

/* Gives a step that compares rows by their keys the window that is still open before it, if there
 * is one. Its keys are those of an argument, after the window's start if `adds_start`. */
lr_status lr_prepare_keys(lr_setup *setup, int32_t argument, bool adds_start, lr_window *window,
                          lr_column_list *keys);

/* Refuses a name that is in the list in any case, since later lines could not tell the two apart.
 */
lr_status lr_check_new_name(lr_setup *setup, int32_t argument, const lr_column_list *names,
                            lr_text name);
