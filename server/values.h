/* The small values that replies, logs and saved state are made of. JSON that could not be made for
 * want of memory is NULL, which each of these passes on. */
#pragma once

#include "runtime/formats/read_options.h"
#include "runtime/json/dump.h"

/* With U+FFFD for bytes that are not UTF-8. */
json_t *lr_json_text(lr_text bytes);

/* In ISO 8601. */
json_t *lr_json_now(void);

/* Appends it on one line, with the line end. */
lr_status lr_json_line(const json_t *value, lr_buffer *out);

/* NULL if there is no such text. */
static inline const char *lr_member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* 0 if there is no such number. */
static inline uint64_t lr_member_count(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

/* Sets the read options from an object's `from`, `delimiter`, `encoding` and `skip_lines`, which
 * may each be absent. They borrow from the object. Gives LR_USAGE for a bad value. */
lr_status lr_read_options_from(const json_t *object, lr_read_options *out, lr_fault *fault);

/* The words end with NULL. */
bool lr_is_listed(const char *const *words, const char *word);
