/* An acknowledgement token stands for records that a source is waiting to hear about. It is small
 * and does not point into its batch, so an operator can hold it for as long as it keeps the rows,
 * while the batch's memory is used again. The source is told once, when the last holder lets go. */
#pragma once

#include <stdbool.h>

typedef struct lr_ack lr_ack;

/* `is_stored` is true only if every holder said so. This may be called from any thread. */
typedef void lr_ack_callback(void *owner, void *receipt, bool is_stored);

/* The caller is the one holder. If memory runs out, this calls back at once and gives NULL. */
lr_ack *lr_ack_new(lr_ack_callback *callback, void *owner, void *receipt);

/* Both accept NULL, which stands for records that need no acknowledgement. */
lr_ack *lr_ack_hold(lr_ack *ack);
void lr_ack_release(lr_ack *ack, bool is_stored);
