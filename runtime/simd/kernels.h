/* The loops that look at every byte of the input, 64 at a time. One source is compiled for each
 * instruction set, and all give the same results. None reads outside the text it is given. */
#pragma once

#include "runtime/base/slice.h"
#include "runtime/simd/byte_set.h"

/* A kernel that writes may scribble on this many items past its result. */
enum { LR_KERNEL_SLACK = 64 };

struct lr_json_document;
struct lr_row_members;

typedef struct lr_kernels {
    const char *name;

    bool (*is_utf8)(lr_text text);

    /* The offsets of `byte` in the text, in order. Stops after the 64-byte block that brings the
     * count to `maximum`, and says in `*scanned` how many bytes it looked at. */
    size_t (*find_all)(lr_text text, char byte, uint32_t *offsets, size_t maximum, size_t *scanned);

    /* How many bytes at the start of the text are in the set, or if wished are not ASCII. */
    size_t (*span)(lr_text text, const lr_byte_set *set, bool takes_non_ascii);

    /* The offsets of every delimiter, quote, CR and LF. There must be room for one a byte. */
    size_t (*find_csv_marks)(lr_text text, char delimiter, uint32_t *offsets);

    /* The same without the delimiters, and quicker where the others are far apart. */
    size_t (*find_quotes_and_line_ends)(lr_text text, uint32_t *offsets);

    /* The offset at which each field of one record ends. Gives 0 if there are more than `maximum`,
     * if a quote neither encloses a whole field nor is doubled within one, or if a line ends
     * outside quotes. */
    size_t (*find_csv_fields)(lr_text text, char delimiter, uint32_t *ends, size_t maximum,
                              bool *has_doubled_quotes);

    /* Copies the text, and tells whether it has a delimiter, a quote or a line end. */
    bool (*copy_csv_field)(lr_text text, char delimiter, char *out);

    /* Indexes the document's text. True if it is an object or array in strict JSON, within that
     * depth, and has no number that might be too large for a double. See lr_json_index_size. */
    bool (*index_json)(struct lr_json_document *document, uint32_t max_depth);

    /* Takes members while each has a key that was guessed, and is not an object to be opened. */
    void (*take_guessed_members)(const struct lr_json_document *document,
                                 struct lr_row_members *members);

    /* Decodes the inside of a valid JSON string. The result is never longer. */
    size_t (*unescape_json)(lr_text escaped, char *out);

    /* Copies text up to the first byte that a JSON string must escape, and says how many. */
    size_t (*copy_plain_json)(lr_text text, char *out);
} lr_kernels;

/* The fastest that this processor has, or the one that LARIAT_SIMD names if it has that. */
const lr_kernels *lr_kernels_choose(void);

/* NULL if the name is unknown or the processor lacks the instructions. */
const lr_kernels *lr_kernels_named(const char *name);
