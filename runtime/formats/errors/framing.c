/* Replays error records: each line gives back the record that was rejected, to be read as it was
 * the first time. A record with several errors is given back once, by the first. */
#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/errors/column_types.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/splitter.h"
#include "runtime/json/print.h"
#include "runtime/text/base64.h"

/* `data` is NULL unless the value is a string. */
static lr_text text_of_string(const lr_json *value)
{
    return value && value->kind == LR_JSON_STRING ? lr_json_chars(value) : (lr_text){ 0 };
}

static lr_text string_at(const lr_json *object, const char *key)
{
    return text_of_string(lr_json_get(object, lr_text_of(key)));
}

/* 0 unless the member is a whole number. */
static int64_t integer_at(lr_context *cx, const lr_json *object, const char *key)
{
    const lr_json *member = lr_json_get(object, lr_text_of(key));
    lr_value value;
    const bool is_whole =
        member && lr_json_unwrap(cx, member, &value) == LR_OK && value.type == LR_LONG;
    return is_whole ? value.integer : 0;
}

static bool is_true_at(const lr_json *object, const char *key)
{
    const lr_json *member = lr_json_get(object, lr_text_of(key));
    return member && member->kind == LR_JSON_TRUE;
}

static lr_status keep(lr_batch *batch, lr_text text, lr_text *out)
{
    *out = (lr_text){ lr_arena_copy(&batch->arena, text), text.length };
    return out->data ? LR_OK : LR_NOMEM;
}

static lr_status parse_error(lr_context *cx, lr_text line, const lr_json **out)
{
    const lr_status status =
        cx->kernels->is_utf8(line) ? lr_json_parse(cx, line, LR_JSON_STRICT, out) : LR_REJECT;
    if (status == LR_NOMEM)
        return LR_NOMEM;
    if (status == LR_OK && (string_at(*out, "input").data || string_at(*out, "input_base64").data))
        return LR_OK;
    return lr_reject_as(cx, LR_FAULT_UNREADABLE, "the line is not an error record with an `input`");
}

/* Prefers the text's base64, if that is given. */
static lr_status keep_exact(lr_context *cx, lr_batch *batch, lr_text text, lr_text base64,
                            lr_text *out)
{
    if (!base64.data)
        return keep(batch, text, out);
    lr_buffer decoded = lr_scratch(cx);
    lr_base64_decode(base64, &decoded);
    LR_TRY(lr_buffer_status(&decoded));
    return keep(batch, lr_buffer_view(&decoded), out);
}

static lr_status restore_message(lr_context *cx, const lr_json *error, lr_batch *batch,
                                 lr_record *record)
{
    const lr_text id = string_at(error, "message_id");
    if (!id.data)
        return LR_OK;
    const lr_json *map = lr_json_get(error, LR_TEXT("attributes"));
    const lr_json *binary = lr_json_get(error, LR_TEXT("attributes_base64"));
    const uint32_t count = map && map->kind == LR_JSON_OBJECT ? map->length : 0;
    lr_message *message = LR_NEW(&batch->arena, lr_message);
    lr_attribute *attributes = LR_NEW_ARRAY(&batch->arena, lr_attribute, count);
    if (!message || !attributes)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        const lr_text key = map->members[i].key;
        const lr_json *base64 =
            binary && binary->kind == LR_JSON_OBJECT ? lr_json_get(binary, key) : NULL;
        LR_TRY(keep(batch, key, &attributes[i].key));
        LR_TRY(keep_exact(cx, batch, text_of_string(&map->members[i].value), text_of_string(base64),
                          &attributes[i].value));
    }
    *message = (lr_message){ .published_micros = integer_at(cx, error, "published_micros"),
                             .attributes = attributes,
                             .attribute_count = count };
    record->message = message;
    LR_TRY(keep(batch, string_at(error, "ordering_key"), &message->ordering_key));
    return keep(batch, id, &message->id);
}

static lr_status restore_record(lr_context *cx, const lr_json *error, lr_batch *batch,
                                lr_record *record)
{
    LR_TRY(keep_exact(cx, batch, string_at(error, "input"), string_at(error, "input_base64"),
                      &record->bytes));
    LR_TRY(restore_message(cx, error, batch, record));
    if (!is_true_at(error, "truncated"))
        return LR_OK;

    lr_early_result *early_result = LR_NEW(&batch->arena, lr_early_result);
    if (!early_result)
        return LR_NOMEM;
    *early_result =
        (lr_early_result){ .message =
                               "only part of this record was kept, so it cannot be replayed; "
                               "run its original again, with a higher limit if it passed one",
                           .code = LR_FAULT_LIMIT,
                           .is_truncated = true,
                           .offset = (uint64_t)integer_at(cx, error, "offset"),
                           .length = (uint64_t)integer_at(cx, error, "length") };
    record->early_result = early_result;
    return LR_OK;
}

/* Records that agree in this can share an origin. */
static lr_status describe_reading(lr_context *cx, const lr_json *error, lr_text *out)
{
    static const char *const keys[] = { "source", "from", "delimiter", "header" };
    lr_buffer description = lr_scratch(cx);
    for (size_t i = 0; i < LR_COUNT(keys); i++) {
        const lr_text text = string_at(error, keys[i]);
        lr_buffer_append(&description, &text.length, sizeof text.length);
        lr_buffer_text(&description, text);
    }
    const lr_json *types = lr_json_get(error, LR_TEXT("types"));
    if (types)
        lr_json_write(cx, types, LR_JSON_PLAIN, &description);
    *out = lr_buffer_view(&description);
    return lr_buffer_status(&description);
}

static lr_status adopt_reading(lr_framer *framer, lr_context *cx, const lr_json *error)
{
    lr_read_options read_options = framer->read_options;
    read_options.format = lr_input_format_named(string_at(error, "from"));
    if (read_options.format == LR_FROM_ERRORS)
        read_options.format = LR_FROM_DEFAULT;
    const lr_input_format format = lr_input_format_for(&read_options, "", false);
    const lr_text header = string_at(error, "header");
    lr_text delimiter = string_at(error, "delimiter");
    if (delimiter.data && !lr_is_delimiter(delimiter) &&
        lr_delimiter_parse(delimiter, &delimiter, &cx->fault) != LR_OK)
        return LR_REJECT;
    if (lr_is_delimited(format) && (!header.data || !delimiter.data))
        return lr_reject(cx, "an error record of CSV lacks its `header` or its `delimiter`");
    LR_TRY(lr_framer_renew_origin(framer, format, delimiter));
    const lr_json *types = lr_json_get(error, LR_TEXT("types"));
    if (types)
        LR_TRY(lr_read_column_types(cx, types, &framer->origin->arena, &framer->origin->schema));
    if (!header.data)
        return LR_OK;
    if (delimiter.data)
        LR_TRY(lr_origin_take_header(framer->origin, cx, header));
    return lr_origin_keep(framer->origin, header, &framer->origin->header);
}

static lr_status reject_line(const lr_context *cx, lr_batch *batch, lr_record *record)
{
    record->early_result = lr_batch_early_result(batch, &cx->fault);
    return record->early_result ? LR_OK : LR_NOMEM;
}

/* Turns the batch's last record from a line into what it holds. Gives LR_END instead if that needs
 * another origin than the records before it. */
static lr_status replay(lr_framer *framer, lr_batch *batch)
{
    lr_record *record = &batch->records[batch->count - 1];
    if (!record->early_result && lr_is_blank_record(record->bytes, LR_TEXT("")))
        record->early_result = &lr_early_result_filtered;
    if (record->early_result)
        return LR_OK;
    lr_context *cx = lr_framer_context(framer);
    const lr_json *error = NULL;
    const lr_status status = cx ? parse_error(cx, record->bytes, &error) : LR_NOMEM;
    if (status == LR_REJECT)
        return reject_line(cx, batch, record);
    LR_TRY(status);
    if (is_true_at(error, "repeat")) {
        record->early_result = &lr_early_result_filtered;
        return LR_OK;
    }

    lr_text read_options;
    LR_TRY(describe_reading(cx, error, &read_options));
    if (!lr_text_equal(read_options, lr_buffer_view(&framer->replayed))) {
        if (batch->count > 1)
            return LR_END;
        lr_buffer_clear(&framer->replayed);
        const lr_status adopted = adopt_reading(framer, cx, error);
        /* A truncated record may have lost its header, and is rejected without being read. */
        if (adopted == LR_REJECT)
            return is_true_at(error, "truncated") ? restore_record(cx, error, batch, record)
                                                  : reject_line(cx, batch, record);
        LR_TRY(adopted);
        lr_buffer_text(&framer->replayed, read_options);
        LR_TRY(lr_buffer_status(&framer->replayed));
    }
    return restore_record(cx, error, batch, record);
}

lr_status lr_split_errors(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    size_t end = 0;
    while (!lr_batch_is_full(batch) && lr_framer_find_line(framer, &end)) {
        const size_t start = framer->start;
        LR_TRY(lr_framer_cut_line(framer, batch, end));
        const lr_status status = replay(framer, batch);
        if (status == LR_END) {
            batch->count--;
            framer->start = framer->scanned = start;
            framer->is_backed_up = true;
            break;
        }
        LR_TRY(status);
    }
    return LR_OK;
}
