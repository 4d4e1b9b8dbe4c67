/* Writing whole pieces of text to a descriptor. Both functions give false, with errno, on failure.
 */
#pragma once

#include "runtime/base/slice.h"

#include <stdatomic.h>

enum { LR_MAX_PIECES = 5 };

/* To a regular file. If only some of the bytes fit, they are cut off again. */
bool lr_write_all_or_none(int descriptor, const lr_text *pieces, size_t count);

/* To a pipe, a socket or a device, whose reader may stall. Soon after `*is_given_up` is true, this
 * fails with ECANCELED. The flag may be NULL; otherwise the process gets a handler for SIGURG. */
bool lr_write_all_or_give_up(int descriptor, const lr_text *pieces, size_t count,
                             const atomic_bool *is_given_up);

size_t lr_total_length(const lr_text *pieces, size_t count);
