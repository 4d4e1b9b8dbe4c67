/* Part of all_kernels.h: reads the members of a JSON object for as long as each has the key that
 * was guessed. See runtime/json/keys.h. */
#include "runtime/json/document.h"
#include "runtime/json/keys.h"

/* A key's head ends with its colon, so one comparison checks both the key and its length. A longer
 * key needs a second, of its end. `room` is how many bytes there are from the start on. */
STEP bool has_key(const char *start, size_t room, const lr_json_key *key)
{
    const uint32_t same = same_start(start, key->head);
    if (LR_LIKELY(same > key->length))
        return true;
    const size_t tail = key->length - LR_KEY_HEAD_BYTES;
    return same == LR_KEY_HEAD_BYTES && tail <= LR_KEY_HEAD_BYTES && key->length <= room &&
           same_start(start + tail, key->spelling + tail) == LR_KEY_HEAD_BYTES;
}

STEP void take_members(const lr_json_document *document, lr_row_members *members, bool spaced)
{
    const char *const text = document->text.data;
    const size_t length = document->text.length;
    const uint32_t *mark = document->marks + members->at;
    const uint32_t *const closer = document->marks + members->closer;
    const uint64_t stamp = members->stamp;
    const lr_value lazy = { .type = LR_LAZY_SCALAR, .flags = document->scalar_flags };
    const uint64_t lazy_bits = lr_load32(&lazy);
    lr_key_guess *guess = members->guess;
    size_t count = members->count;
    while (mark < closer) {
        const uint32_t key_start = lr_json_after(text, mark[0], spaced);
        const size_t room = length - key_start;
        if (LR_UNLIKELY(room < LR_KEY_HEAD_BYTES))
            break;
        lr_json_key *key = guess->latest;
        if (LR_UNLIKELY(!has_key(text + key_start, room, key))) {
            if (!has_key(text + key_start, room, key = guess->earlier))
                break;
            *guess = (lr_key_guess){ key, guess->latest };
        }
        if (LR_UNLIKELY(key->last_seen == stamp))
            break;
        const uint32_t start = lr_json_after(text, mark[1], spaced);
        if (LR_UNLIKELY(start == mark[2])) {
            const uint32_t opener = (uint32_t)(mark + 2 - document->marks);
            const bool is_object = text[start] == '{';
            if (is_object && members->opens_objects)
                break;
            mark = document->marks + document->partners[opener] + 1;
            members->objects[members->object_count] = (uint32_t)count;
            members->object_count += is_object & !key->is_dead;
            members->cells[count] = lr_lazy_container(document, opener);
            members->names[count] = key->column;
            count += !key->is_dead;
        } else {
            mark += 2;
            if (!key->is_dead) {
                /* The type, the flags and the length are written in one store. */
                const uint64_t bits =
                    lazy_bits | (uint64_t)(lr_json_before(text, *mark, spaced) - start) << 32;
                memcpy(&members->cells[count], &bits, sizeof bits);
                members->cells[count].chars = text + start;
                members->names[count++] = key->column;
            }
        }
        key->last_seen = stamp;
        guess = &key->next;
    }
    members->at = (uint32_t)(mark - document->marks);
    members->guess = guess;
    members->count = (uint32_t)count;
}

KERNEL void take_guessed_members(const lr_json_document *document, lr_row_members *members)
{
    if (document->has_blanks)
        take_members(document, members, true);
    else
        take_members(document, members, false);
}
