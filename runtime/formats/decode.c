#include "runtime/formats/decode.h"

#include "runtime/formats/csv/row.h"
#include "runtime/formats/errors/column_types.h"
#include "runtime/formats/packed/packed.h"
#include "runtime/formats/row_reader.h"
#include "runtime/formats/xml/row.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/charset.h"
#include "runtime/time/temporal.h"

/* Room for the columns that a recipe is about to add. */
enum { SPARE_CELLS = 16 };

#define unreadable(cx, ...) lr_reject_as((cx), LR_FAULT_UNREADABLE, __VA_ARGS__)

lr_decoder lr_decoder_for(lr_context *cx, const lr_batch *batch, bool as_bytes)
{
    const lr_input_format format = batch->origin->format;
    const bool is_text = format != LR_FROM_BLOB && format != LR_FROM_MESSAGE;
    const uint64_t maximum =
        format == LR_FROM_BLOB ? cx->limits.blob_bytes : cx->limits.record_bytes;
    const lr_text source_column = as_bytes ? LR_TEXT("") : batch->origin->source_column;
    return (lr_decoder){
        .cx = cx,
        .origin = batch->origin,
        .batch = batch,
        .format = as_bytes ? LR_FROM_BLOB : format,
        .skips_blanks = is_text,
        .is_known_utf8 =
            as_bytes || !is_text || (batch->span.data && cx->kernels->is_utf8(batch->span)),
        .max_bytes = maximum,
        .source.text = source_column,
        .is_plain_text = !batch->origin->row_reader && !batch->origin->has_packed_rows &&
                         source_column.length == 0,
    };
}

bool lr_is_blank_record(lr_text text, lr_text delimiter)
{
    while (text.length > 0) {
        const char first = text.data[0];
        size_t blank = 1;
        if (first != ' ' && first != '\t' && first != '\r' && first != '\n') {
            if (delimiter.length == 0 || first != delimiter.data[0] ||
                !lr_text_starts_with(text, delimiter))
                return false;
            blank = delimiter.length;
        }
        text = lr_text_slice(text, blank, text.length);
    }
    return true;
}

static LR_NEVER_INLINE lr_status learn_shape(lr_decoder *decoder)
{
    const lr_text line[] = { LR_TEXT("offset"), LR_TEXT("body") };
    const lr_text message[LR_MESSAGE_WIDTH] = { LR_TEXT("message"), LR_TEXT("id"),
                                                LR_TEXT("timestamp"), LR_TEXT("attributes") };
    const lr_text *texts = decoder->adds_offset ? line : line + 1;
    uint32_t count = decoder->adds_offset ? 2 : 1;
    if (decoder->format == LR_FROM_MESSAGE) {
        texts = message;
        count = LR_MESSAGE_WIDTH;
    } else if (lr_is_delimited(decoder->format) || decoder->origin->row_reader) {
        texts = decoder->origin->columns;
        count = decoder->origin->column_count;
    }
    lr_shapes *shapes = &decoder->cx->shapes;
    const lr_name **names = LR_NEW_ARRAY(&decoder->cx->arena, const lr_name *, count);
    if (!names)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        names[i] = lr_name_of(shapes, texts[i]);
        if (!names[i])
            return LR_NOMEM;
    }
    decoder->shape = lr_shape_extended(shapes, &shapes->empty, names, count);
    if (!decoder->shape)
        return LR_NOMEM;
    decoder->epoch = shapes->epoch;
    return LR_OK;
}

static inline lr_status shape_row(lr_decoder *decoder, lr_value *cells, uint32_t capacity,
                                  lr_row *out)
{
    if (LR_UNLIKELY(decoder->epoch != decoder->cx->shapes.epoch))
        LR_TRY(learn_shape(decoder));
    *out = (lr_row){ .shape = decoder->shape, .cells = cells, .capacity = capacity };
    return LR_OK;
}

/* Where a record starts in its file. This is 0 for a message or a record that is being replayed. */
static lr_value offset_of(const lr_batch *batch, const lr_record *record)
{
    const uintptr_t place = (uintptr_t)record->bytes.data - (uintptr_t)batch->span.data;
    return lr_long(
        place < batch->span.length && !record->message ? (int64_t)(batch->span_offset + place) : 0);
}

static inline lr_status body_row(lr_decoder *decoder, const lr_record *record, lr_value body,
                                 lr_row *out)
{
    lr_value *cells = lr_arena_alloc(&decoder->cx->arena, SPARE_CELLS * sizeof *cells);
    if (!cells)
        return LR_NOMEM;
    if (LR_UNLIKELY(decoder->adds_offset))
        cells[0] = offset_of(decoder->batch, record);
    cells[decoder->adds_offset] = body;
    return shape_row(decoder, cells, SPARE_CELLS, out);
}

static lr_status string_value(lr_context *cx, lr_text bytes, lr_value *out)
{
    lr_text text;
    LR_TRY(lr_utf8_decode(cx, bytes, &text));
    *out = lr_string(text);
    return LR_OK;
}

lr_status lr_attribute_map(lr_context *cx, const lr_message *message, lr_value *out)
{
    const size_t count = message ? message->attribute_count : 0;
    lr_map *map = LR_NEW(&cx->arena, lr_map);
    lr_value *entries = LR_NEW_ARRAY(&cx->arena, lr_value, 2 * count);
    if (!map || !entries)
        return LR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        LR_TRY(string_value(cx, message->attributes[i].key, &entries[2 * i]));
        LR_TRY(string_value(cx, message->attributes[i].value, &entries[2 * i + 1]));
    }
    *map = (lr_map){ entries, (uint32_t)count };
    *out = (lr_value){ .type = LR_MAP, .map = map };
    return LR_OK;
}

/* A line of a file stands in for a message with no id, time or attributes. */
static lr_status message_row(lr_decoder *decoder, const lr_record *record, lr_row *out)
{
    lr_context *cx = decoder->cx;
    lr_value *cells = LR_NEW_ARRAY(&cx->arena, lr_value, SPARE_CELLS);
    if (!cells)
        return LR_NOMEM;
    cells[LR_MESSAGE_DATA] = lr_bytes(record->bytes);
    if (record->message) {
        LR_TRY(string_value(cx, record->message->id, &cells[LR_MESSAGE_ID]));
        cells[LR_MESSAGE_TIME] =
            lr_timestamp_from_epoch(record->message->published_micros, LR_MICROS_PER_SECOND);
    }
    LR_TRY(lr_attribute_map(cx, record->message, &cells[LR_MESSAGE_ATTRIBUTES]));
    const lr_map *attributes = cells[LR_MESSAGE_ATTRIBUTES].map;
    const bool is_raw = decoder->origin->has_raw_attributes && record->message;
    for (size_t i = 0; is_raw && i < attributes->count; i++)
        attributes->entries[2 * i + 1] = lr_bytes(record->message->attributes[i].value);
    return shape_row(decoder, cells, SPARE_CELLS, out);
}

static lr_status any_csv_row(lr_decoder *decoder, lr_text text, lr_row *out)
{
    lr_csv_fields split;
    LR_TRY(lr_csv_read_cells(decoder->cx, decoder->origin, text, &split));
    LR_TRY(shape_row(decoder, split.fields, split.capacity, out));
    for (uint32_t i = decoder->origin->column_count; LR_UNLIKELY(i < split.count); i++)
        LR_TRY(lr_row_add_numbered(decoder->cx, out, LR_TEXT("column"), i + 1, split.fields[i]));
    return LR_OK;
}

static lr_status csv_row(lr_decoder *decoder, lr_text text, lr_row *out)
{
    const lr_origin *origin = decoder->origin;
    lr_regular_record record;
    if (LR_UNLIKELY(origin->csv_style ||
                    !lr_csv_find_regular(decoder->cx, text, origin->delimiter, &record) ||
                    record.count != origin->column_count))
        return any_csv_row(decoder, text, out);
    if (LR_UNLIKELY(decoder->epoch != decoder->cx->shapes.epoch))
        LR_TRY(learn_shape(decoder));
    *out = lr_row_empty(decoder->cx);
    return lr_csv_append_regular(decoder->cx, &record, decoder->shape, decoder->pruner, out);
}

static lr_status rewritten_row(lr_decoder *decoder, const lr_record *record, lr_row *out)
{
    lr_value body;
    LR_TRY(lr_csv_rewrite_body(decoder->cx, decoder->origin, record->bytes, &body));
    return body_row(decoder, record, body, out);
}

static LR_ALWAYS_INLINE lr_status read_row(lr_decoder *decoder, const lr_record *record,
                                           lr_row *out)
{
    switch (decoder->format) {
    case LR_FROM_LINES:
        if (LR_UNLIKELY(decoder->origin->body_delimiter.length > 0))
            return rewritten_row(decoder, record, out);
        return body_row(decoder, record, lr_string(record->bytes), out);
    case LR_FROM_BLOB:
        return body_row(decoder, record, lr_bytes(record->bytes), out);
    case LR_FROM_MESSAGE:
        return message_row(decoder, record, out);
    case LR_FROM_CSV:
    case LR_FROM_TSV:
        return csv_row(decoder, record->bytes, out);
    case LR_FROM_XML:
        return lr_xml_read_row(decoder->cx, record->bytes, out);
    default:
        decoder->spreader.pruner = decoder->pruner;
        if (LR_LIKELY(!decoder->origin->schema))
            return lr_json_read_row_with(decoder->cx, &decoder->spreader, record->bytes, out);
        LR_TRY(lr_json_read_row(decoder->cx, record->bytes, out));
        return lr_restore_column_types(decoder->cx, decoder->origin->schema, out);
    }
}

static lr_status typed_row(lr_decoder *decoder, const lr_record *record, lr_row *out)
{
    const uint32_t width = decoder->origin->column_count;
    const lr_row_reader *reader = decoder->origin->row_reader;
    if (LR_UNLIKELY(record->bytes.length > decoder->max_bytes))
        return lr_reject_limit(decoder->cx, record_bytes);
    lr_value *cells = lr_arena_alloc(&decoder->cx->arena, (width + SPARE_CELLS) * sizeof *cells);
    if (!cells)
        return LR_NOMEM;
    const lr_status status = reader->read(reader, decoder->cx, record->bytes, cells);
    if (LR_UNLIKELY(status == LR_TOO_LARGE && reader->add_columns)) {
        LR_TRY(shape_row(decoder, cells, width + SPARE_CELLS, out));
        return lr_blame_input(decoder->cx,
                              reader->add_columns(reader, decoder->cx, record->bytes, out));
    }
    LR_TRY(lr_blame_input(decoder->cx, status));
    return shape_row(decoder, cells, width + SPARE_CELLS, out);
}

static LR_ALWAYS_INLINE bool is_skipped(const lr_decoder *decoder, lr_text text)
{
    const lr_text delimiter = decoder->origin->delimiter;
    if (LR_LIKELY(text.length > 0 && (uint8_t)text.data[0] > ' ' &&
                  (delimiter.length == 0 || text.data[0] != delimiter.data[0])))
        return false;
    return decoder->skips_blanks && lr_is_blank_record(text, delimiter) &&
           !lr_csv_is_row_of_nulls(decoder->origin, text);
}

static LR_ALWAYS_INLINE lr_status text_row(lr_decoder *decoder, const lr_record *record,
                                           lr_row *out)
{
    lr_context *cx = decoder->cx;
    if (LR_UNLIKELY(record->bytes.length > decoder->max_bytes))
        return decoder->origin->format == LR_FROM_BLOB ? lr_reject_limit(cx, blob_bytes)
                                                       : lr_reject_limit(cx, record_bytes);
    if (is_skipped(decoder, record->bytes))
        return LR_DROP;
    if (!decoder->is_known_utf8 && !cx->kernels->is_utf8(record->bytes))
        return unreadable(cx, "the record is not UTF-8; name the file's encoding with --encoding");
    return lr_blame_input(cx, read_row(decoder, record, out));
}

static lr_status add_source(lr_decoder *decoder, lr_row *row)
{
    lr_context *cx = decoder->cx;
    const lr_origin *origin = decoder->origin;
    if (lr_row_find(cx, row, &decoder->source) != LR_MISSING)
        return unreadable(cx, LR_SOURCE_COLUMN_CLASH, LR_SHOW(decoder->source.text));
    lr_value name;
    LR_TRY(string_value(
        cx, origin->first_source.data ? origin->first_source : lr_text_of(origin->name), &name));
    return lr_row_add(cx, row, &decoder->source, name);
}

static LR_NEVER_INLINE lr_status other_row(lr_decoder *decoder, const lr_record *record,
                                           lr_row *out)
{
    LR_TRY(decoder->origin->row_reader        ? typed_row(decoder, record, out)
           : decoder->origin->has_packed_rows ? lr_unpack_row(decoder->cx, record->bytes, out)
                                              : text_row(decoder, record, out));
    return decoder->source.text.length > 0 ? add_source(decoder, out) : LR_OK;
}

lr_status lr_decode(lr_decoder *decoder, const lr_record *record, lr_row *out)
{
    lr_context *cx = decoder->cx;
    const lr_early_result *early_result = record->early_result;
    if (LR_UNLIKELY(early_result))
        return early_result->message
                   ? lr_reject_as(cx, early_result->code, "%s", early_result->message)
                   : LR_DROP;
    return LR_LIKELY(decoder->is_plain_text) ? text_row(decoder, record, out)
                                             : other_row(decoder, record, out);
}
