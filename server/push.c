#include "server/push.h"

#include "runtime/text/base64.h"
#include "runtime/time/iso.h"

#include <time.h>

enum { MICROS_PER_SECOND = 1000000, NANOS_PER_MICRO = 1000 };

static lr_text text_of(const json_t *value)
{
    return (lr_text){ json_is_string(value) ? json_string_value(value) : "",
                      json_string_length(value) };
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

/* The decoder skips what it does not know, which here would lose part of a record. */
static bool is_base64(const json_t *value)
{
    const lr_text text = text_of(value);
    size_t digits =
        strspn(text.data, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_");
    return json_is_string(value) && digits % 4 != 1 &&
           digits + strspn(text.data + digits, "=") == text.length;
}

static lr_status read_attributes(lr_arena *arena, json_t *object, lr_message *message,
                                 lr_fault *fault)
{
    lr_attribute *attributes = LR_NEW_ARRAY(arena, lr_attribute, json_object_size(object));
    if (!attributes)
        return LR_NOMEM;
    message->attributes = attributes;
    bool is_sound = is_absent(object) || json_is_object(object);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        is_sound &= json_is_string(json_object_iter_value(at));
        attributes[message->attribute_count++] =
            (lr_attribute){ lr_text_of(json_object_iter_key(at)),
                            text_of(json_object_iter_value(at)) };
    }
    return is_sound ? LR_OK : lr_fail(fault, LR_USAGE, "`attributes` must be an object of strings");
}

static lr_status read_time(const json_t *value, lr_message *message, lr_fault *fault)
{
    lr_value instant = { .integer = time(NULL) };
    if (!is_absent(value) && !lr_parse_iso_time(text_of(value), LR_INSTANT, &instant))
        return lr_fail(fault, LR_USAGE, "`publishTime` must be a time in ISO 8601");
    message->published_micros =
        instant.integer * MICROS_PER_SECOND + instant.length / NANOS_PER_MICRO;
    return LR_OK;
}

lr_status lr_push_read(lr_arena *arena, const json_t *body, lr_record *out, lr_fault *fault)
{
    const json_t *fields = json_object_get(body, "message");
    const json_t *data = json_object_get(fields, "data");
    if (!json_is_object(fields))
        return lr_fail(fault, LR_USAGE, "the body needs a `message`, as Pub/Sub pushes it");
    if (!is_absent(data) && !is_base64(data))
        return lr_fail(fault, LR_USAGE, "the message's `data` must be base64");
    lr_message *message = LR_NEW(arena, lr_message);
    if (!message)
        return LR_NOMEM;
    message->id = text_of(json_object_get(fields, "messageId"));
    LR_TRY(read_time(json_object_get(fields, "publishTime"), message, fault));
    LR_TRY(read_attributes(arena, json_object_get(fields, "attributes"), message, fault));
    lr_buffer bytes = { .arena = arena };
    lr_base64_decode(text_of(data), &bytes);
    *out = (lr_record){ .bytes = lr_buffer_view(&bytes), .message = message };
    return lr_buffer_status(&bytes);
}
