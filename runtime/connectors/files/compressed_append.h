/* Adding a queue's rows to a compressed file. Each write is a complete gzip member or zstd frame
 * (here, a member), so the file can be read after any of them. An empty member follows each as a
 * mark, by which the next writer can tell at a glance that the file does not end in a torn one. */
#pragma once

#include "runtime/connectors/files/output_file.h"
#include "runtime/formats/compression/compress.h"

typedef struct lr_compressed_append lr_compressed_append;

lr_status lr_compressed_append_new(const lr_compression *compression, lr_compressed_append **out,
                                   lr_fault *fault);
void lr_compressed_append_free(lr_compressed_append *append);

/* Replaces the header with its member, which lasts as long as `append`. */
lr_status lr_compress_header(lr_compressed_append *append, lr_text *header, lr_fault *fault);

/* Gives the member of the pieces, if they are not empty, and the mark. It lasts until the next. */
lr_status lr_compress_pieces(lr_compressed_append *append, const lr_text *pieces, size_t count,
                             lr_text *out, lr_fault *fault);

lr_text lr_compressed_mark(const lr_compressed_append *append);

/* For a locked file of that size that does not end in the mark, this reads all that follows the
 * last one. If that is whole, `*lead` is what must come before more rows. If it is torn, it was
 * never acknowledged, and is cut off. A file that has no mark is not lariat's, so is never cut. */
lr_status lr_mend_compressed_end(const lr_output_file *file, off_t size, lr_text *lead,
                                 lr_fault *fault);
