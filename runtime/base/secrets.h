/* Texts that no message may show. Any part of lariat may quote what it was given, so secrets are
 * hidden in the one place that all messages pass through, which is the setting of a fault. */
#pragma once

#include "runtime/base/arena.h"

/* Has the text hidden, in every thread, until the arena is reset. */
lr_status lr_keep_secret(lr_arena *arena, lr_text text);

/* Puts asterisks in place of each secret, and of the start of one that was cut short. Gives the new
 * length, which is never greater. */
size_t lr_hide_secrets(char *message, size_t length);
