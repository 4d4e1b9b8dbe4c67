/* Error records: rejections as rows, which any sink can take and `--from errors` can read back. */
#ifndef LR_ENGINE_ERRORS_H
#define LR_ENGINE_ERRORS_H

#include "runtime/engine/outcome.h"

/* The usual error record. */
lr_error_row_maker lr_error_row;

/* Encodes the error records of one batch after another, in one thread at a time. Only `output`
 * needs setting, to one without a writer that holds rows; the rest starts as zero. */
typedef struct lr_error_encoder {
    lr_output output;
    lr_error_row_maker *form; /* NULL for lr_error_row */
    lr_context *cx;
    void *encoder_state;
} lr_error_encoder;

/* Fills `out` afresh. Gives LR_IO if the packing cannot take an error record. */
lr_status lr_encode_errors(lr_error_encoder *packer, const lr_batch *batch,
                           const lr_outcome *outcome, lr_packed *out, lr_fault *fault);
void lr_error_encoder_release(lr_error_encoder *packer);

#endif
