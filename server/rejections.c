#include "server/rejections.h"

#include "server/values.h"

enum { MAX_SHOWN_BYTES = 4096 };

static json_t *describe(const lr_error *error)
{
    const lr_record *record = error->record;
    const bool is_long = record->bytes.length > MAX_SHOWN_BYTES;
    const lr_text shown =
        is_long ? lr_text_slice(record->bytes, 0, MAX_SHOWN_BYTES) : record->bytes;
    return json_pack("{s:o,s:I,s:o,s:I,s:s?,s:i,s:s,s:o,s:b}", "time", lr_json_now(), "record",
                     (json_int_t)error->position, "source",
                     lr_json_text(lr_text_of(error->origin->name)), "line", (json_int_t)error->line,
                     "directive", error->directive, "code", (int)error->code, "message",
                     error->message, "input", lr_json_text(shown), "truncated",
                     is_long || (record->early_result && record->early_result->is_truncated));
}

void lr_recent_add(lr_recent_errors *recent, const lr_error *error)
{
    json_t *entry = describe(error);
    if (!entry)
        return;
    pthread_mutex_lock(&recent->lock);
    json_t **slot = &recent->ring[recent->count++ % LR_RECENT_REJECTIONS];
    json_decref(*slot);
    *slot = entry;
    pthread_mutex_unlock(&recent->lock);
}

json_t *lr_recent_list(lr_recent_errors *recent)
{
    json_t *list = json_array();
    pthread_mutex_lock(&recent->lock);
    for (uint64_t age = 1; age <= recent->count && age <= LR_RECENT_REJECTIONS; age++)
        lr_json_push(&list,
                     json_deep_copy(recent->ring[(recent->count - age) % LR_RECENT_REJECTIONS]));
    pthread_mutex_unlock(&recent->lock);
    return list;
}

void lr_recent_release(lr_recent_errors *recent)
{
    for (size_t i = 0; i < LR_RECENT_REJECTIONS; i++)
        json_decref(recent->ring[i]);
    pthread_mutex_destroy(&recent->lock);
}
