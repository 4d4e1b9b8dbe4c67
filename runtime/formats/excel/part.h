/* One XML part of a package, as a stream of tags. What a call gives lasts until the next. */
#pragma once

#include "runtime/formats/excel/markup.h"
#include "runtime/formats/excel/package.h"

enum { LR_PART_PIECE_BYTES = 128 << 10 }; /* how much is unpacked at a time */

typedef struct lr_part {
    lr_context *cx;
    const char *path;
    lr_package_entry entry;
    lr_buffer text;
    size_t taken;    /* of the text */
    uint64_t offset; /* of the text in the part */
    uint64_t depth;
    bool has_root;
    bool is_at_end;
} lr_part;

/* The part must be released even if this fails. `may_stream` is that of lr_package_entry_open. */
lr_status lr_part_open(lr_package *package, const char *path, bool may_stream, lr_part *out);
void lr_part_release(lr_part *part);

/* The next tag that opens or closes an element. Gives LR_END once the root has closed and the part
 * has proved whole. */
lr_status lr_part_next(lr_part *part, lr_tag *out);

typedef struct lr_element {
    lr_text content;   /* between its tags; empty if it is oversized */
    bool is_oversized; /* it passes the limit on a record, and so was not kept */
    uint64_t offset;   /* of the content in the part */
    uint64_t length;
} lr_element;

/* Takes the whole element that the last tag starts, without looking at the tags inside it. It must
 * be of a kind that cannot contain itself. The tag's text is no longer valid afterwards. */
lr_status lr_part_take_element(lr_part *part, const lr_tag *tag, lr_element *out);

/* Gives each tag of a part to a handler, which may take elements from the part. */
typedef lr_status lr_tag_handler(void *state, lr_part *part, const lr_tag *tag);
lr_status lr_part_read(lr_package *package, const char *path, bool may_stream,
                       lr_tag_handler *handle, void *state);
