#include "runtime/engine/errors.h"

#include "runtime/formats/decode.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"

#include <inttypes.h>

static lr_status add(lr_context *cx, lr_row *row, const char *name, lr_value value)
{
    return lr_row_add_named(cx, row, lr_text_of(name), value);
}

static lr_status add_text(lr_context *cx, lr_row *row, const char *name, lr_text bytes)
{
    lr_text text;
    LR_TRY(lr_utf8_decode(cx, bytes, &text));
    return add(cx, row, name, lr_string(text));
}

static lr_status add_cause(lr_context *cx, const lr_error *error, lr_row *row)
{
    LR_TRY(add(cx, row, "record", lr_long((int64_t)error->position)));
    LR_TRY(add_text(cx, row, "source", lr_text_of(error->origin->name)));
    if (error->stage)
        LR_TRY(add_text(cx, row, "stage", lr_text_of(error->stage)));
    LR_TRY(add(cx, row, "line", error->line > 0 ? lr_long(error->line) : lr_null()));
    LR_TRY(add(cx, row, "directive",
               error->directive ? lr_string(lr_text_of(error->directive)) : lr_null()));
    LR_TRY(add(cx, row, "code", lr_long(error->code)));
    return add(cx, row, "message", lr_string(lr_text_of(error->message)));
}

static lr_status add_input(lr_context *cx, const lr_record *record, lr_row *row)
{
    if (cx->kernels->is_utf8(record->bytes))
        LR_TRY(add(cx, row, "input", lr_string(record->bytes)));
    else
        LR_TRY(add(cx, row, "input_base64", lr_bytes(record->bytes)));
    if (!record->early_result || !record->early_result->is_truncated)
        return LR_OK;
    LR_TRY(add(cx, row, "offset", lr_long((int64_t)record->early_result->offset)));
    LR_TRY(add(cx, row, "length", lr_long((int64_t)record->early_result->length)));
    return add(cx, row, "truncated", lr_boolean(true));
}

/* What a replay needs in order to read the input as it was read this time. */
static lr_status add_reading(lr_context *cx, const lr_error *error, lr_row *row)
{
    if (error->origin->format != LR_FROM_ERRORS)
        LR_TRY(add(cx, row, "from", lr_string(lr_input_format_name(error->origin->format))));
    if (error->origin->delimiter.length > 0)
        LR_TRY(add_text(cx, row, "delimiter", error->origin->delimiter));
    return error->header.data ? add_text(cx, row, "header", error->header) : LR_OK;
}

static lr_status add_message(lr_context *cx, const lr_message *message, lr_row *row)
{
    LR_TRY(add_text(cx, row, "message_id", message->id));
    LR_TRY(add(cx, row, "published_micros", lr_long(message->published_micros)));
    lr_value attributes;
    LR_TRY(lr_attribute_map(cx, message, &attributes));
    return add(cx, row, "attributes", attributes);
}

lr_status lr_error_row(lr_context *cx, const lr_error *error, lr_row *out)
{
    *out = lr_row_empty(cx);
    LR_TRY(add_cause(cx, error, out));
    LR_TRY(add_input(cx, error->record, out));
    LR_TRY(add_reading(cx, error, out));
    return error->record->message ? add_message(cx, error->record->message, out) : LR_OK;
}

static lr_status pack_error(lr_error_encoder *packer, const lr_error *error, uint32_t record,
                            lr_packed *out)
{
    lr_row row;
    LR_TRY((packer->form ? packer->form : lr_error_row)(packer->cx, error, &row));
    return lr_pack(&packer->output, packer->encoder_state, packer->cx, &row, record, out);
}

lr_status lr_encode_errors(lr_error_encoder *packer, const lr_batch *batch,
                           const lr_outcome *outcome, lr_packed *out, lr_fault *fault)
{
    lr_packed_clear(out);
    if (!packer->cx)
        packer->cx = lr_context_new(NULL);
    if (packer->cx && !packer->encoder_state)
        packer->encoder_state =
            lr_arena_array(&packer->cx->lasting, 1, packer->output.encoder->state_size);
    if (!packer->cx || !packer->encoder_state)
        return LR_NOMEM;
    lr_status status = LR_OK;
    for (size_t i = 0; status == LR_OK && i < outcome->rejection_count; i++) {
        const lr_error error = lr_outcome_error(outcome, batch, i);
        status = pack_error(packer, &error, outcome->rejections[i].record, out);
        if (status != LR_OK && status != LR_NOMEM)
            status = lr_fail(fault, LR_IO, "cannot store the error of record %" PRIu64 " of %s: %s",
                             error.position, error.origin->name, packer->cx->fault.message);
        lr_context_next_record(packer->cx);
    }
    return status;
}

void lr_error_encoder_release(lr_error_encoder *packer)
{
    lr_context_free(packer->cx);
    packer->cx = NULL;
    packer->encoder_state = NULL;
}
