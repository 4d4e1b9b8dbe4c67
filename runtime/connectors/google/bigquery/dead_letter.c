/* Error records in the schema of Dataflow's dead-letter tables. */
#include "runtime/connectors/google/bigquery/bigquery.h"

#include "runtime/formats/errors/members.h"
#include "runtime/text/charset.h"
#include "runtime/time/temporal.h"

#include <inttypes.h>

/* The bytes are always whole. The text is for people, and must leave them room in a request. */
enum { MAX_TEXT_BYTES = 200 << 10 };

const char lr_dead_letter_schema[] =
    "[{\"name\":\"timestamp\",\"type\":\"TIMESTAMP\",\"mode\":\"REQUIRED\"},"
    "{\"name\":\"payloadString\",\"type\":\"STRING\",\"mode\":\"REQUIRED\"},"
    "{\"name\":\"payloadBytes\",\"type\":\"BYTES\",\"mode\":\"REQUIRED\"},"
    "{\"name\":\"attributes\",\"type\":\"RECORD\",\"mode\":\"REPEATED\",\"fields\":["
    "{\"name\":\"key\",\"type\":\"STRING\"},{\"name\":\"value\",\"type\":\"STRING\"}]},"
    "{\"name\":\"errorMessage\",\"type\":\"STRING\"},"
    "{\"name\":\"stacktrace\",\"type\":\"STRING\"}]";

static lr_status add_attributes(lr_context *cx, lr_row *row, const lr_message *message)
{
    const uint32_t count = message ? message->attribute_count : 0;
    lr_value *items = LR_NEW_ARRAY(&cx->arena, lr_value, count);
    lr_row *pairs = LR_NEW_ARRAY(&cx->arena, lr_row, count);
    if (!items || !pairs)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++) {
        pairs[i] = lr_row_empty(cx);
        LR_TRY(lr_add_text_member(cx, &pairs[i], "key", message->attributes[i].key));
        LR_TRY(lr_add_text_member(cx, &pairs[i], "value", message->attributes[i].value));
        items[i] = (lr_value){ .type = LR_RECORD, .record = &pairs[i] };
    }
    return lr_row_add_named(cx, row, LR_TEXT("attributes"), lr_sequence(LR_LIST, items, count));
}

static lr_text first_bytes(lr_text text, size_t maximum)
{
    return (lr_text){ text.data, text.length < maximum ? text.length : maximum };
}

lr_status lr_dead_letter_row(lr_context *cx, const lr_error *error, lr_row *out)
{
    const lr_message *message = error->record->message;
    const lr_text payload = error->record->bytes;
    lr_buffer place = lr_scratch(cx);
    lr_buffer_printf(&place, "record %" PRIu64 " of %s", error->position, error->origin->name);
    if (error->directive)
        lr_buffer_printf(&place, ", recipe line %" PRIu32 " (%s)", error->line, error->directive);
    lr_buffer_printf(&place, ", code %d", error->code);
    if (payload.length > MAX_TEXT_BYTES)
        lr_buffer_printf(&place, "; payloadString is cut short, of %zu bytes", payload.length);
    LR_TRY(lr_buffer_status(&place));

    *out = lr_row_empty(cx);
    LR_TRY(lr_row_add_named(
        cx, out, LR_TEXT("timestamp"),
        message ? lr_timestamp_from_epoch(message->published_micros, LR_MICROS_PER_SECOND)
                : lr_now()));
    LR_TRY(lr_add_text_member(cx, out, "payloadString", first_bytes(payload, MAX_TEXT_BYTES)));
    LR_TRY(lr_row_add_named(cx, out, LR_TEXT("payloadBytes"), lr_bytes(payload)));
    LR_TRY(add_attributes(cx, out, message));
    LR_TRY(lr_add_text_member(cx, out, "errorMessage", lr_text_of(error->message)));
    return lr_add_text_member(cx, out, "stacktrace", lr_buffer_view(&place));
}
