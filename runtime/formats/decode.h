/* A record's bytes as the row that a plan starts from. */
#pragma once

#include "runtime/formats/batch.h"
#include "runtime/json/keys.h"

/* The columns of LR_FROM_MESSAGE. */
enum { LR_MESSAGE_DATA, LR_MESSAGE_ID, LR_MESSAGE_TIME, LR_MESSAGE_ATTRIBUTES, LR_MESSAGE_WIDTH };

typedef struct lr_decoder {
    lr_context *cx;
    const lr_origin *origin;
    lr_input_format format;
    bool skips_blanks;
    bool is_known_utf8;
    uint64_t max_bytes;
    const lr_shape *shape; /* of every row, unless the records name their own columns */
    uint64_t epoch;        /* of the shape */
    const lr_batch *batch;
    lr_column source;   /* the column for the file's name; its text is empty if there is none */
    bool is_plain_text; /* there is none, and the records are not typed or packed rows */
    bool adds_offset;   /* a line's place in its file comes before `body`, as `offset` */
    lr_pruner *pruner;  /* optional: lets CSV and JSON leave out dead columns */
    lr_json_spreader spreader;
} lr_decoder;

/* For the records of one batch. With `as_bytes` they are not looked into. */
lr_decoder lr_decoder_for(lr_context *cx, const lr_batch *batch, bool as_bytes);

/* Gives LR_DROP for a header or a blank line. The row borrows from the record. */
lr_status lr_decode(lr_decoder *decoder, const lr_record *record, lr_row *out);

/* A map of strings; an empty one for NULL. */
lr_status lr_attribute_map(lr_context *cx, const lr_message *message, lr_value *out);

/* Whether the text holds nothing but white space and delimiters. */
bool lr_is_blank_record(lr_text text, lr_text delimiter);

/* Passes a status on, and marks a rejection as that of a record which cannot be read. */
static inline lr_status lr_blame_input(lr_context *cx, lr_status status)
{
    if (status == LR_REJECT && cx->fault.code == LR_FAULT_FAILED)
        cx->fault.code = LR_FAULT_UNREADABLE;
    return status;
}
