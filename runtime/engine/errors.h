/* Error records: rejections as rows, which any sink can take and `--from errors` can read back. */
#pragma once

#include "runtime/engine/output.h"

/* How much an error record keeps. Any but the first is marked as truncated. */
typedef enum lr_error_size {
    LR_ERROR_WHOLE,
    LR_ERROR_WHOLE_INPUT, /* a long header or long attributes are left out */
    LR_ERROR_SHORT,       /* and only the start of the input is kept */
    LR_ERROR_BARE,        /* only the position and the start of the reason */
} lr_error_size;

/* All that is known of one failure of a rejected record. */
typedef struct lr_error {
    const lr_record *record; /* its original bytes, and its message's attributes */
    lr_text typed_bytes;     /* of a typed row, once `record` holds it as JSON */
    const lr_origin *origin;
    uint64_t position; /* from 1 */
    lr_text header;    /* of its file; `data` is NULL if there is none */
    lr_fault_code code;
    uint32_t line;
    const char *directive; /* NULL if none is to blame */
    const char *message;
    const char *stage; /* NULL unless the plan has stages */
    bool is_fatal;     /* its record stopped the run */

    /* A record has an error for each of its rows that failed. */
    uint32_t earlier_count;  /* of its errors that come before this one */
    uint32_t unlisted_count; /* of its rows that failed after this one, and have no error */

    lr_error_size size;  /* the most that its error record is to keep */
    size_t whole_length; /* for a row maker: of the input, before it was cut to that size */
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
    lr_buffer spelt_input;
    lr_record spelt_record;
} lr_error_encoder;

/* Gives the error of a typed or packed row a record that holds the row as a line of JSON, which a
 * person or a replay can read. It comes before any other use, and lasts until the next call. */
lr_status lr_spell_error_input(lr_error_encoder *encoder, lr_error *error);

/* Appends an error record for one of a batch's records, cut short if it cannot be encoded whole.
 * Gives LR_IO if the output cannot take even the shortest. */
lr_status lr_encode_error(lr_error_encoder *encoder, const lr_error *error, uint32_t record,
                          lr_chunk *out, lr_fault *fault);
void lr_error_encoder_release(lr_error_encoder *encoder);

/* Gives LR_IO, and says that the error's record cannot be stored for this reason. */
lr_status lr_fail_to_store_error(const lr_error *error, const char *reason, lr_fault *fault);
