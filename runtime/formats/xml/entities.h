/* The entities that a document's DOCTYPE declares. They are expanded as a record is cut, so that
 * the record can be parsed, and replayed, without its document. An external entity is never read.
 */
#pragma once

#include "runtime/base/hash_map.h"
#include "runtime/data/context.h"

/* A zeroed one is empty. */
typedef struct lr_xml_entities {
    lr_arena arena;
    lr_hash_map by_name;
    uint64_t seed;
    bool may_hold_elements;  /* one of them is external or has markup */
    uint64_t expanded_bytes; /* in all the file's documents so far */
} lr_xml_entities;

/* Adds those of a whole DOCTYPE. Rejects one that is malformed. */
lr_status lr_xml_entities_declare(lr_xml_entities *entities, lr_context *cx, lr_text doctype);

/* Forgets them, and leaves the struct ready for another document. */
void lr_xml_entities_release(lr_xml_entities *entities);

/* Whether that entity is external or has markup. */
bool lr_xml_entity_may_hold_elements(const lr_xml_entities *entities, lr_text name);

/* Appends the element with its references replaced. `file_bytes` is how much of the file has been
 * read. Rejects entities that refer to themselves, or are out of all proportion to the file. */
lr_status lr_xml_entities_expand(lr_xml_entities *entities, lr_context *cx, lr_text element,
                                 uint64_t file_bytes, lr_buffer *out);
