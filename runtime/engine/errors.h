/* Error records: rejections as rows, which any sink can take and `--from errors` can read back. */
#pragma once

#include "runtime/engine/output.h"

/* All that is known of a rejected record. */
typedef struct lr_error {
    const lr_record *record; /* its original bytes, and its message's attributes */
    const lr_value *cells;   /* its values if it was a typed row, or else NULL */
    const lr_origin *origin;
    uint64_t position; /* from 1 */
    lr_text header;    /* of its file; `data` is NULL if there is none */
    lr_fault_code code;
    uint32_t line;
    const char *directive; /* NULL if none is to blame */
    const char *message;
    const char *stage; /* NULL unless the plan has stages */
    bool is_fatal;     /* it stopped the run */
} lr_error;

/* Makes the row that stands for an error, in the context's arena. */
typedef lr_status lr_error_row_maker(lr_context *cx, const lr_error *error, lr_row *out);

/* The usual error record. */
lr_error_row_maker lr_error_row;

/* Encodes error records, in one thread at a time. Only `output` needs setting, to one that has no
 * writer. The rest starts as zero. */
typedef struct lr_error_encoder {
    lr_output output;
    lr_error_row_maker *make_row; /* NULL for lr_error_row */
    lr_context *cx;
} lr_error_encoder;

/* Appends the error record of one of a batch's records. Gives LR_IO if the output cannot take it.
 */
lr_status lr_encode_error(lr_error_encoder *encoder, const lr_error *error, uint32_t record,
                          lr_chunk *out, lr_fault *fault);
void lr_error_encoder_release(lr_error_encoder *encoder);
