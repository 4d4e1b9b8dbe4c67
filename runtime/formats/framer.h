/* Cuts the bytes of one file, object or request into batches of records. The caller pushes bytes in
 * pieces of any size:
 *
 *     while (status == LR_OK) {
 *         if (lr_framer_needs_input(framer))
 *             ...lr_framer_push, or lr_framer_room and lr_framer_fill, or lr_framer_end...
 *         status = lr_framer_next(framer, &batch, &fault);
 *         ...use the records, if any, and clear the batch...
 *     }
 *
 * It decompresses them and converts the encoding. It holds one record and one batch, and while it
 * cannot tell whether that record is broken, as much again as a record may have, or 8 MiB. The
 * bytes of a zip, a workbook or Parquet go to a temporary file, and give no record until they end.
 */
#pragma once

#include "runtime/formats/batch.h"
#include "runtime/formats/read_options.h"

typedef struct lr_framer lr_framer;

/* The name gives the default format, and is copied. Gives LR_USAGE for an unknown encoding. */
lr_status lr_framer_new(const lr_read_options *read_options, const char *name, lr_framer **out,
                        lr_fault *fault);
void lr_framer_free(lr_framer *framer);

/* Says that the options are for other files too, so that one which does not apply to this file is
 * passed over. The caller checks them all, with option_check.h. */
void lr_framer_share_options(lr_framer *framer);

/* What the user should be told after lr_framer_next, or NULL. It lasts until the next call of that.
 */
const char *lr_framer_take_notice(lr_framer *framer);

/* Says that the bytes will be those of this regular file, from its start. A format that needs a
 * file then reads that one, and asks for no more bytes. The descriptor outlives the framer. */
void lr_framer_offer_file(lr_framer *framer, int descriptor);

/* Whether it has taken up that offer, and if so how much it has read, from 0 to 1. */
bool lr_framer_reads_file(const lr_framer *framer, double *progress);

/* Whether it needs more bytes, or their end, to go on. Only then may it be given any, in as many
 * pieces as suit the caller. */
bool lr_framer_needs_input(const lr_framer *framer);

/* Takes what it has room for from the front of `*bytes`, and leaves the rest there. */
lr_status lr_framer_push(lr_framer *framer, lr_text *bytes);

/* The same without a copy: room for LR_BATCH_BYTES, or NULL; then how many were put there. */
char *lr_framer_room(lr_framer *framer);
void lr_framer_fill(lr_framer *framer, size_t size);

void lr_framer_end(lr_framer *framer);

/* Moves the whole records at hand, if any, to an empty batch. Gives LR_END once all have been
 * taken, LR_IO if the file as a whole is damaged or ambiguous, and LR_USAGE if the options do not
 * suit it. The batch is then empty. */
lr_status lr_framer_next(lr_framer *framer, lr_batch *batch, lr_fault *fault);
