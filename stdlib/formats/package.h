/* The zip file around a workbook: XML parts, which point to one another through relationships. */
#pragma once

#include "runtime/formats/xml/sax.h"

typedef struct lr_package lr_package;

/* It lasts as long as the record. What may be unpacked from it in all is bounded by the limits. */
lr_status lr_package_open(lr_context *cx, lr_text bytes, lr_package **out);

/* Streams a part through the handlers. Rejects if it is absent. */
lr_status lr_package_parse(lr_package *package, const char *path, const lr_sax_handlers *handlers,
                           void *state);

typedef struct lr_relationship {
    const char *id;
    const char *type; /* the last step of its address: "styles" */
    const char *path;
} lr_relationship;

typedef struct lr_relationships {
    lr_relationship *items;
    size_t count;
    uint32_t capacity;
} lr_relationships;

/* Of a part, or with an empty path, of the package. */
lr_status lr_package_relationships(lr_package *package, const char *path, lr_relationships *out);

/* The path of the first relationship with that id or type, or NULL. */
const char *lr_related_path(const lr_relationships *relationships, const char *id_or_type);

/* Writers choose their own prefixes, so these two ignore them. The second gives "" if the
 * attribute is absent. */
bool lr_is_tag(const char *name, const char *wanted);
const char *lr_attribute(lr_sax_attributes attributes, const char *wanted);
