/* Replays error records: each line gives back the record that was rejected, to be read as it was
 * the first time. A record with several errors is given back once, by the first. */
#include "runtime/formats/converter.h"
#include "runtime/formats/csv/sample.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/errors/members.h"
#include "runtime/formats/errors/reading.h"
#include "runtime/formats/splitter.h"
#include "runtime/text/base64.h"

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
    if (status == LR_OK &&
        (lr_text_at(*out, "input").data || lr_text_at(*out, "input_base64").data))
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
    const lr_text id = lr_text_at(error, "message_id");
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
        LR_TRY(keep_exact(cx, batch, lr_member_text(&map->members[i].value), lr_member_text(base64),
                          &attributes[i].value));
    }
    *message = (lr_message){ .published_micros = lr_integer_at(cx, error, "published_micros"),
                             .attributes = attributes,
                             .attribute_count = count };
    record->message = message;
    LR_TRY(keep(batch, lr_text_at(error, "ordering_key"), &message->ordering_key));
    return keep(batch, id, &message->id);
}

static lr_status restore_record(lr_context *cx, const lr_json *error, lr_batch *batch,
                                lr_record *record)
{
    LR_TRY(keep_exact(cx, batch, lr_text_at(error, "input"), lr_text_at(error, "input_base64"),
                      &record->bytes));
    LR_TRY(restore_message(cx, error, batch, record));
    if (!lr_is_true_at(error, "truncated"))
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
                           .offset = (uint64_t)lr_integer_at(cx, error, "offset"),
                           .length = (uint64_t)lr_integer_at(cx, error, "length") };
    record->early_result = early_result;
    return LR_OK;
}

static lr_status reject_line(const lr_context *cx, lr_batch *batch, lr_record *record)
{
    record->early_result = lr_batch_early_result(batch, &cx->fault);
    return record->early_result ? LR_OK : LR_NOMEM;
}

/* Any other input was UTF-8, or has been converted already. */
static lr_status convert_record(const lr_framer *framer, lr_context *cx, const lr_json *error,
                                lr_batch *batch, lr_record *record)
{
    const char *encoding = framer->read_options.encoding;
    if (!encoding || record->early_result || !lr_text_at(error, "input_base64").data)
        return LR_OK;
    lr_buffer text = lr_scratch(cx);
    const lr_status status = lr_convert_encoding(encoding, record->bytes, &text, &cx->fault);
    if (status == LR_IO) {
        cx->fault.code = LR_FAULT_UNREADABLE;
        return reject_line(cx, batch, record);
    }
    LR_TRY(status);
    return keep(batch, lr_buffer_view(&text), &record->bytes);
}

/* Turns the batch's last record from a line into what it holds. Gives LR_END instead if that needs
 * another origin than the records before it. */
static lr_status replay(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    lr_record *record = &batch->records[batch->count - 1];
    /* Error records that were saved from standard error may have lariat's warnings among them. */
    if (!record->early_result && (lr_is_blank_record(record->bytes, LR_TEXT("")) ||
                                  lr_text_starts_with(record->bytes, LR_TEXT("lariat: warning: "))))
        record->early_result = &lr_early_result_filtered;
    if (record->early_result)
        return LR_OK;
    lr_context *cx = lr_framer_context(framer);
    const lr_json *error = NULL;
    const lr_status status = cx ? parse_error(cx, record->bytes, &error) : LR_NOMEM;
    if (status == LR_REJECT)
        return reject_line(cx, batch, record);
    LR_TRY(status);
    if (lr_is_true_at(error, "repeat")) {
        record->early_result = &lr_early_result_filtered;
        return LR_OK;
    }

    lr_text read_options;
    LR_TRY(lr_describe_reading(cx, error, &read_options));
    if (!lr_text_equal(read_options, lr_buffer_view(&framer->replayed))) {
        if (batch->count > 1)
            return LR_END;
        lr_buffer_clear(&framer->replayed);
        const lr_status adopted = lr_adopt_reading(framer, cx, error, fault);
        /* A truncated record may have lost its header, and is rejected without being read. */
        if (adopted == LR_REJECT)
            return lr_is_true_at(error, "truncated") ? restore_record(cx, error, batch, record)
                                                     : reject_line(cx, batch, record);
        LR_TRY(adopted);
        lr_buffer_text(&framer->replayed, read_options);
        LR_TRY(lr_buffer_status(&framer->replayed));
    }
    LR_TRY(restore_record(cx, error, batch, record));
    LR_TRY(convert_record(framer, cx, error, batch, record));
    if (lr_csv_is_comment(record->bytes, framer->read_options.comment))
        record->early_result = &lr_early_result_filtered;
    return LR_OK;
}

lr_status lr_split_errors(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    size_t end = 0;
    while (!lr_batch_is_full(batch) && lr_framer_find_line(framer, &end)) {
        const size_t start = framer->start;
        LR_TRY(lr_framer_cut_line(framer, batch, end));
        const lr_status status = replay(framer, batch, fault);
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
