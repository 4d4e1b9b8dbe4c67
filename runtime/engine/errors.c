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
static lr_status add_read_options(lr_context *cx, const lr_error *error, lr_row *row)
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

/* A typed row has no bytes, so its input is written as a line of JSON, which a replay can read. */
static lr_status add_typed_input(lr_context *cx, const lr_error *error, lr_row *row)
{
    lr_row input = lr_row_empty(cx);
    for (uint32_t i = 0; i < error->origin->column_count; i++)
        LR_TRY(lr_row_add_named(cx, &input, error->origin->columns[i], error->cells[i]));
    lr_buffer json = lr_scratch(cx);
    LR_TRY(lr_json_write_row(cx, &input, &json));
    LR_TRY(lr_buffer_status(&json));
    return add(cx, row, "input", lr_string(lr_buffer_view(&json)));
}

lr_status lr_error_row(lr_context *cx, const lr_error *error, lr_row *out)
{
    *out = lr_row_empty(cx);
    LR_TRY(add_cause(cx, error, out));
    LR_TRY(error->cells ? add_typed_input(cx, error, out) : add_input(cx, error->record, out));
    LR_TRY(add_read_options(cx, error, out));
    return error->record->message ? add_message(cx, error->record->message, out) : LR_OK;
}

lr_status lr_encode_error(lr_error_encoder *encoder, const lr_error *error, uint32_t record,
                          lr_chunk *out, lr_fault *fault)
{
    if (!encoder->cx)
        encoder->cx = lr_context_new(NULL);
    if (!encoder->cx)
        return LR_NOMEM;
    lr_row row;
    lr_status status =
        (encoder->make_row ? encoder->make_row : lr_error_row)(encoder->cx, error, &row);
    if (status == LR_OK)
        status = lr_chunk_add(out, &encoder->output, encoder->cx, &row, record);
    if (status != LR_OK && status != LR_NOMEM)
        status = lr_fail(fault, LR_IO, "cannot store the error of record %" PRIu64 " of %s: %s",
                         error->position, error->origin->name, encoder->cx->fault.message);
    lr_context_next_record(encoder->cx);
    return status;
}

void lr_error_encoder_release(lr_error_encoder *encoder)
{
    lr_context_free(encoder->cx);
    encoder->cx = NULL;
}
