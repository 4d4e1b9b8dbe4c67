#include "runtime/engine/errors.h"

#include "runtime/base/secrets.h"
#include "runtime/base/vector.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/errors/column_types.h"
#include "runtime/formats/errors/members.h"
#include "runtime/formats/errors/reading.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/formats/row_reader.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/base64.h"
#include "runtime/text/charset.h"

#include <inttypes.h>
#include <unicode/utf8.h>

enum {
    SHORT_BYTES = 1024, /* of the input, and of the header with the attributes */
    BARE_BYTES = 100,   /* of the reason, and of a message's id */
    LARGE_BYTES = 1 << 20,
};

/* ---- The usual row ---- */

static lr_status add(lr_context *cx, lr_row *row, const char *name, lr_value value)
{
    return lr_row_add_named(cx, row, lr_text_of(name), value);
}

static lr_status add_cause(lr_context *cx, const lr_error *error, lr_row *row)
{
    LR_TRY(add(cx, row, "record", lr_long((int64_t)error->position)));
    char *source = lr_arena_copy(&cx->arena, lr_text_of(error->origin->name));
    LR_TRY(source ? lr_add_text_member(cx, row, "source",
                                       (lr_text){ source, lr_hide_secrets(source, strlen(source)) })
                  : LR_NOMEM);
    if (error->stage)
        LR_TRY(lr_add_text_member(cx, row, "stage", lr_text_of(error->stage)));
    LR_TRY(add(cx, row, "line", error->line > 0 ? lr_long(error->line) : lr_null()));
    LR_TRY(add(cx, row, "directive",
               error->directive ? lr_string(lr_text_of(error->directive)) : lr_null()));
    LR_TRY(add(cx, row, "code", lr_long((int32_t)error->code)));
    LR_TRY(add(cx, row, "message", lr_string(lr_text_of(error->message))));
    if (error->earlier_count > 0)
        LR_TRY(add(cx, row, "repeat", lr_boolean(true)));
    return error->unlisted_count > 0 ? add(cx, row, "unlisted_rows", lr_long(error->unlisted_count))
                                     : LR_OK;
}

static lr_status add_input(lr_context *cx, const lr_error *error, lr_row *row)
{
    const lr_record *record = error->record;
    if (cx->kernels->is_utf8(record->bytes))
        LR_TRY(add(cx, row, "input", lr_string(record->bytes)));
    else
        LR_TRY(add(cx, row, "input_base64", lr_bytes(record->bytes)));
    const bool was_read_in_part = record->early_result && record->early_result->is_truncated;
    if (!was_read_in_part && error->size == LR_ERROR_WHOLE)
        return LR_OK;
    if (was_read_in_part)
        LR_TRY(add(cx, row, "offset", lr_long((int64_t)record->early_result->offset)));
    const uint64_t length = was_read_in_part ? record->early_result->length : error->whole_length;
    LR_TRY(add(cx, row, "length", lr_long((int64_t)length)));
    return add(cx, row, "truncated", lr_boolean(true));
}

static lr_status add_types(lr_context *cx, const lr_error *error, lr_row *row)
{
    lr_value types = lr_null();
    if (error->origin->schema) {
        LR_TRY(lr_name_column_types(cx, error->origin->schema, &types));
    } else if (error->origin->row_reader) {
        lr_row input = lr_row_empty(cx);
        LR_TRY(lr_show_typed_row(cx, error->origin, error->typed_bytes, &input));
        LR_TRY(lr_name_value_types(cx, &input, &types));
    }
    return types.type != LR_NULL ? add(cx, row, "types", types) : LR_OK;
}

/* What a replay needs in order to read the input as it was read this time. */
static lr_status add_read_options(lr_context *cx, const lr_error *error, lr_row *row)
{
    if (error->origin->format != LR_FROM_ERRORS)
        LR_TRY(add(cx, row, "from", lr_string(lr_input_format_name(error->origin->format))));
    if (error->size < LR_ERROR_SHORT)
        LR_TRY(add_types(cx, error, row));
    if (error->origin->delimiter.length > 0)
        LR_TRY(lr_add_text_member(cx, row, "delimiter", error->origin->delimiter));
    if (error->header.data)
        LR_TRY(lr_add_text_member(cx, row, "header", error->header));
    return error->size < LR_ERROR_SHORT ? lr_add_reading_options(cx, error->origin, row) : LR_OK;
}

/* JSON cannot hold a value that is not UTF-8, such as a Kafka key, so those are given again. */
static lr_status add_binary_attributes(lr_context *cx, const lr_message *message, lr_row *row)
{
    lr_message binary = { 0 };
    for (uint32_t i = 0; i < message->attribute_count; i++) {
        const lr_attribute attribute = message->attributes[i];
        if (cx->kernels->is_utf8(attribute.value))
            continue;
        lr_buffer encoded = lr_scratch(cx);
        lr_base64_encode(attribute.value, &encoded);
        LR_TRY(lr_buffer_status(&encoded));
        LR_TRY(LR_APPEND(&cx->arena, binary.attributes, binary.attribute_count,
                         binary.attribute_capacity,
                         (lr_attribute){ attribute.key, lr_buffer_view(&encoded) }));
    }
    if (binary.attribute_count == 0)
        return LR_OK;
    lr_value attributes;
    LR_TRY(lr_attribute_map(cx, &binary, &attributes));
    return add(cx, row, "attributes_base64", attributes);
}

static lr_status add_message(lr_context *cx, const lr_message *message, lr_row *row)
{
    LR_TRY(lr_add_text_member(cx, row, "message_id", message->id));
    LR_TRY(add(cx, row, "published_micros", lr_long(message->published_micros)));
    lr_value attributes;
    LR_TRY(lr_attribute_map(cx, message, &attributes));
    LR_TRY(add(cx, row, "attributes", attributes));
    LR_TRY(add_binary_attributes(cx, message, row));
    return message->ordering_key.length > 0
               ? lr_add_text_member(cx, row, "ordering_key", message->ordering_key)
               : LR_OK;
}

lr_status lr_error_row(lr_context *cx, const lr_error *error, lr_row *out)
{
    *out = lr_row_empty(cx);
    LR_TRY(add_cause(cx, error, out));
    LR_TRY(add_input(cx, error, out));
    LR_TRY(add_read_options(cx, error, out));
    return error->record->message ? add_message(cx, error->record->message, out) : LR_OK;
}

/* ---- What a row maker is shown ---- */

/* A copy of an error that may be changed. `error` points to the other two. */
typedef struct error_copy {
    lr_error error;
    lr_record record;
    lr_message message;
} error_copy;

/* The bytes that an error record takes from the header and from the message, besides its data. */
static size_t metadata_length(const lr_error *error)
{
    const lr_message *message = error->record->message;
    size_t length =
        error->header.length + (message ? message->id.length + message->ordering_key.length : 0);
    for (uint32_t i = 0; message && i < message->attribute_count; i++)
        length += message->attributes[i].key.length + message->attributes[i].value.length + 1;
    return length;
}

/* It does not end within a character. */
static lr_text start_of(lr_text text, size_t max_length)
{
    if (text.length <= max_length)
        return text;
    size_t length = max_length;
    while (length > 0 && max_length - length < U8_MAX_LENGTH && U8_IS_TRAIL(text.data[length]))
        length--;
    return lr_text_slice(text, 0, length);
}

/* The reason says that the record was cut, because a dead-letter table has no column for that. */
static lr_status cut_to_size(lr_context *cx, error_copy *copy)
{
    lr_error *error = &copy->error;
    const bool has_long_metadata = metadata_length(error) > SHORT_BYTES;
    lr_text reason = lr_text_of(error->message);
    error->whole_length = copy->record.bytes.length;
    if (has_long_metadata || error->size == LR_ERROR_BARE) {
        error->header = (lr_text){ 0 };
        copy->message.id = start_of(copy->message.id, BARE_BYTES);
        copy->message.attribute_count = 0;
        copy->message.ordering_key.length = 0;
    }
    if (error->size == LR_ERROR_BARE) {
        copy->record = (lr_record){ LR_TEXT(""), .early_result = copy->record.early_result };
        reason = start_of(reason, BARE_BYTES);
    } else if (error->size == LR_ERROR_SHORT || !has_long_metadata) {
        copy->record.bytes = start_of(copy->record.bytes, SHORT_BYTES);
    }
    error->message =
        lr_arena_printf(&cx->arena, "%.*s (error record truncated; the input has %zu bytes)",
                        (int)reason.length, reason.data, error->whole_length);
    return error->message ? LR_OK : LR_NOMEM;
}

/* ---- Encoding ---- */

static lr_status make_context(lr_error_encoder *encoder)
{
    if (!encoder->cx)
        encoder->cx = lr_context_new(NULL);
    return encoder->cx ? LR_OK : LR_NOMEM;
}

static lr_status write_row(lr_context *cx, const lr_error *error, lr_buffer *out)
{
    lr_row input = lr_row_empty(cx);
    LR_TRY(error->origin->has_packed_rows
               ? lr_unpack_row(cx, error->record->bytes, &input)
               : lr_show_typed_row(cx, error->origin, error->record->bytes, &input));
    LR_TRY(lr_json_write_row(cx, &input, out));
    return lr_buffer_status(out);
}

lr_status lr_spell_error_input(lr_error_encoder *encoder, lr_error *error)
{
    if (!error->origin->row_reader && !error->origin->has_packed_rows)
        return LR_OK;
    LR_TRY(make_context(encoder));
    lr_buffer_recycle(&encoder->spelt_input);
    const lr_status status = write_row(encoder->cx, error, &encoder->spelt_input);
    lr_context_next_record(encoder->cx);
    if (status == LR_REJECT)
        error->size = LR_ERROR_BARE; /* The row is past a limit on what may be written. */
    error->typed_bytes = error->record->bytes;
    encoder->spelt_record = *error->record;
    encoder->spelt_record.bytes =
        status == LR_OK ? lr_buffer_view(&encoder->spelt_input) : LR_TEXT("");
    error->record = &encoder->spelt_record;
    return status == LR_REJECT ? LR_OK : status;
}

static lr_status encode_in_size(const lr_error_encoder *encoder, const lr_error *error,
                                lr_error_size size, uint32_t record, lr_chunk *out)
{
    lr_context *cx = encoder->cx;
    error_copy copy = { *error, *error->record };
    copy.error.record = &copy.record;
    copy.error.size = size;
    if (error->record->message) {
        copy.message = *error->record->message;
        copy.record.message = &copy.message;
    }
    if (size != LR_ERROR_WHOLE)
        LR_TRY(cut_to_size(cx, &copy));
    lr_row row;
    LR_TRY((encoder->make_row ? encoder->make_row : lr_error_row)(cx, &copy.error, &row));
    return lr_chunk_add(out, &encoder->output, cx, &row, record);
}

lr_status lr_encode_error(lr_error_encoder *encoder, const lr_error *error, uint32_t record,
                          lr_chunk *out, lr_fault *fault)
{
    LR_TRY(make_context(encoder));
    const uint64_t length = error->record->bytes.length + metadata_length(error);
    /* If each of a long record's many errors held it whole, they would grow as its square. */
    const bool is_much_repeated =
        length > SHORT_BYTES && length * error->earlier_count > LARGE_BYTES;
    /* A file can be run again with more memory, but such a message would stop every run. */
    const bool may_lack_memory = error->record->message && length > LARGE_BYTES;
    const size_t row_count = out->row_count;
    lr_error_size size =
        is_much_repeated && error->size < LR_ERROR_SHORT ? LR_ERROR_SHORT : error->size;
    for (;; size++) {
        const lr_status status = encode_in_size(encoder, error, size, record, out);
        lr_context_next_record(encoder->cx);
        if (status == LR_OK)
            return LR_OK;
        lr_chunk_cut(out, row_count);
        if (status == LR_NOMEM && (!may_lack_memory || size >= LR_ERROR_SHORT))
            return LR_NOMEM;
        if (size == LR_ERROR_BARE)
            return lr_fail_to_store_error(error, encoder->cx->fault.message, fault);
    }
}

lr_status lr_fail_to_store_error(const lr_error *error, const char *reason, lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot store the error of record %" PRIu64 " of %s: %s",
                   error->position, error->origin->name, reason);
}

void lr_error_encoder_release(lr_error_encoder *encoder)
{
    lr_context_free(encoder->cx);
    encoder->cx = NULL;
    lr_buffer_release(&encoder->spelt_input);
}
