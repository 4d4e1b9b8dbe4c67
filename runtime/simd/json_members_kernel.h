/* Part of all_kernels.h: reads the members of a JSON object for as long as each has the key that
 * was guessed. See runtime/json/keys.h. */
#include "runtime/json/document.h"
#include "runtime/json/keys.h"

/* A key's head ends with its colon, so one comparison checks both the key and its length. A longer
 * key needs a second, of its end. */
STEP bool has_key(lr_text text, size_t at, const lr_json_key *key)
{
    const char *start = text.data + at;
    const uint32_t same = same_start(start, key->head);
    if (LR_LIKELY(same > key->length))
        return true;
    const size_t tail = key->length - LR_KEY_HEAD_BYTES;
    return same == LR_KEY_HEAD_BYTES && tail <= LR_KEY_HEAD_BYTES &&
           key->length <= text.length - at &&
           same_start(start + tail, key->spelling + tail) == LR_KEY_HEAD_BYTES;
}

/* Gives the mark after the container that a mark opens. */
STEP const uint32_t *take_container(const lr_json_document *document, const uint32_t *mark,
                                    const lr_json_key *key, lr_row_members *members)
{
    const uint32_t opener = (uint32_t)(mark - document->marks);
    if (!key->is_dead)
        lr_row_members_add(members, key, lr_lazy_container(document, opener),
                           document->text.data[*mark] == '{');
    return document->marks + document->partners[opener] + 1;
}

STEP void take_members(const lr_json_document *document, lr_row_members *members, bool spaced)
{
    const char *const text = document->text.data;
    const uint32_t *mark = document->marks + members->at;
    /* A member is only taken if it starts before this, and so has room for a key's head. */
    const uint32_t closer = document->marks[members->closer];
    const uint32_t length = (uint32_t)document->text.length;
    const uint32_t last_start = length > LR_KEY_HEAD_BYTES ? length - LR_KEY_HEAD_BYTES : 0;
    const uint32_t end = closer < last_start ? closer : last_start;
    const uint64_t stamp = members->stamp;
    const uint32_t head = LR_LAZY_SCALAR | (uint32_t)document->scalar_flags << 8;
    lr_key_guess *guess = members->guess;
    while (mark[0] < end) {
        const size_t key_start = lr_json_after(text, mark[0], spaced);
        if (spaced && key_start > end)
            break;
        lr_json_key *key = guess->latest;
        if (LR_UNLIKELY(!has_key(document->text, key_start, key))) {
            if (!has_key(document->text, key_start, key = guess->earlier))
                break;
            *guess = (lr_key_guess){ key, guess->latest };
        }
        if (LR_UNLIKELY(key->last_seen == stamp))
            break;
        const size_t start = lr_json_after(text, mark[1], spaced);
        if (LR_UNLIKELY(start == mark[2])) {
            if (members->opens_objects && text[start] == '{')
                break;
            mark = take_container(document, mark + 2, key, members);
        } else {
            mark += 2;
            if (!key->is_dead) {
                const size_t slot = members->count++;
                lr_put_chars(&members->cells[slot], head, text + start,
                             (uint32_t)(lr_json_before(text, *mark, spaced) - start));
                members->names[slot] = key->column;
            }
        }
        key->last_seen = stamp;
        guess = &key->next;
    }
    members->at = (uint32_t)(mark - document->marks);
    members->guess = guess;
}

KERNEL void take_guessed_members(const lr_json_document *document, lr_row_members *members)
{
    if (document->has_blanks)
        take_members(document, members, true);
    else
        take_members(document, members, false);
}
