/* A file of entries, hashed by the first field of each. It lives in the program's arena. */
#pragma once

#include "runtime/data/value.h"

typedef struct lr_lookup_table {
    const lr_value *header;   /* strings, as the fields of entries are; NULL for a catalog */
    uint32_t width;           /* of the header and of every entry */
    const lr_value **buckets; /* each an entry or NULL */
    size_t bucket_count;
} lr_lookup_table;

/* CSV with a header, split by commas, semicolons or tabs. Rejects with the line at fault. */
lr_status lr_lookup_read_table(lr_context *cx, lr_text bytes, lr_lookup_table *out);

/* Codes and their descriptions, as such CSV or with blanks between them. It needs no header. */
lr_status lr_lookup_read_catalog(lr_context *cx, lr_text bytes, lr_lookup_table *out);

/* The entry with exactly that key, or NULL. */
const lr_value *lr_lookup_find(const lr_lookup_table *table, lr_text key);
