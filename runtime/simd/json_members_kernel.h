/* Part of all_kernels.h: reads the members of a JSON object for as long as each has the key that
 * was guessed. See runtime/json/keys.h. */
#include "runtime/json/document.h"
#include "runtime/json/keys.h"

/* A key's head ends with its colon, so one comparison checks both the key and its length. */
STEP void take_members(const lr_json_document *document, lr_row_members *members, bool spaced)
{
    const char *const text = document->text.data;
    const uint32_t *mark = document->marks + members->at;
    const size_t readable_until = document->text.length - LR_KEY_HEAD_BYTES;
    const uint64_t stamp = members->stamp;
    const lr_value lazy = { .type = LR_LAZY_SCALAR, .flags = document->scalar_flags };
    const uint64_t lazy_bits = lr_load32(&lazy);
    lr_json_key *last = members->last;
    lr_value *const cells = members->cells;
    const lr_name **const names = members->names;
    size_t count = members->count;
    for (const size_t room = members->room; count < room && text[*mark] == ',';) {
        lr_json_key *key = last->next.latest;
        const uint32_t key_start = lr_json_after(text, mark[0], spaced);
        if (key_start > readable_until || same_start(text + key_start, key->head) <= key->length ||
            key->last_seen == stamp)
            break;
        const uint32_t start = lr_json_after(text, mark[1], spaced);
        if (start == mark[2])
            break;
        mark += 2;
        key->last_seen = stamp;
        last = key;
        const uint64_t bits = lazy_bits | (uint64_t)(lr_json_before(text, *mark, spaced) - start)
                                              << 32;
        memcpy(&cells[count], &bits,
               sizeof bits); /* the type, the flags and the length in one store */
        cells[count].chars = text + start;
        names[count++] = key->column;
    }
    members->at = (uint32_t)(mark - document->marks);
    members->last = last;
    members->count = (uint32_t)count;
}

KERNEL void take_guessed_members(const lr_json_document *document, lr_row_members *members)
{
    if (document->text.length < LR_KEY_HEAD_BYTES)
        return;
    if (document->has_blanks)
        take_members(document, members, true);
    else
        take_members(document, members, false);
}
