/* The inside of a framer, for the splitters that find where records end in its text. */
#pragma once

#include "runtime/formats/csv/scan.h"
#include "runtime/formats/framer.h"
#include "runtime/formats/unpack.h"
#include "runtime/formats/whole_file.h"
#include "runtime/simd/kernels.h"

#include <sys/param.h>

/* Scans on from `scanned` and cuts records, until the batch is full or it needs more text; once
 * `is_complete`, to the very end. It may instead name another splitter to take over. It gives
 * LR_REJECT, with the fault in the context, to refuse the whole file. */
typedef lr_status lr_splitter(lr_framer *framer, lr_batch *batch, lr_fault *fault);

lr_splitter lr_start_lines, lr_split_at_delimiter, lr_split_blob, lr_start_csv, lr_start_json,
    lr_start_json_body, lr_start_xml_body, lr_split_lines, lr_split_errors;

enum {
    LR_SAMPLE_BYTES = 1024,            /* how much of an oversized record its error record shows */
    LR_LOOK_BEHIND_BYTES = 4,          /* these are kept before `scanned` even in such a record */
    LR_MIN_LOOK_AHEAD_BYTES = 8 << 20, /* past a fallback, however low the limit on a record is */
};

typedef struct lr_json_document {
    bool has_begun;
    bool is_in_string;
    bool is_escaped;
    char last_token;
    uint64_t depth;
    uint64_t objects;        /* a bit for each of the first 64 levels: whether it is an object */
    uint64_t fallback_depth; /* the depth at the framer's `fallback` */
} lr_json_document;

typedef struct lr_json_scan {
    bool opens_arrays; /* the items of an array at the top are the records */
    bool is_in_array;
    bool has_commas;          /* between documents, even outside an array */
    bool is_past_indent;      /* this line has had more than spaces and commas */
    uint64_t indent;          /* of this line */
    uint64_t document_indent; /* of the last document that began a line */
    uint64_t furthest;        /* the furthest place in the file that scanning has gone back from */
    uint64_t rescanned_bytes;
    lr_json_document document;
} lr_json_scan;

struct lr_framer {
    lr_read_options read_options;
    const lr_kernels *kernels;
    lr_context *cx; /* see lr_framer_context */
    lr_arena arena;
    struct lr_archive *archive; /* that the file is a member of; may be NULL */
    bool is_one_of_several;
    lr_input_format named_format; /* what the file's name says */
    lr_input_format format;       /* that of the origin differs for typed rows and in a replay */
    lr_origin *origin;
    lr_unpacker unpacker;
    lr_splitter *split;
    lr_whole_file file;
    const char *notice; /* for the user, with the file's name; it lasts as long as the framer */

    /* A splitter may keep its own state here. The framer calls the function when it is freed. */
    void *state;
    void (*release_state)(void *state);

    bool skips_header; /* there is a header line to skip, which has not come yet */
    bool has_ended;    /* there are no more bytes */
    bool is_complete;  /* there are no more bytes, and none is left to unpack */
    bool needs_input;
    bool is_backed_up; /* the last batch had no room for all the records at hand */
    bool is_finished;

    lr_buffer text;
    uint64_t text_offset; /* where the buffer starts in the whole text */
    size_t batch_start;   /* the text before this has gone out in earlier batches */
    size_t start;         /* where the record that is being scanned starts */
    size_t scanned;
    uint64_t fallback; /* where in the file that record ends if it proves to be broken; or 0 */
    char line_end;
    bool has_line_end; /* it has been chosen */
    uint64_t next_record;
    uint64_t max_bytes;     /* the most that one record may have */
    lr_limit limit;         /* the limit that `max_bytes` comes from */
    uint64_t dropped_bytes; /* how much of an oversized record has been dropped */
    size_t sample_length;
    char sample[LR_SAMPLE_BYTES];

    lr_csv_scan csv;
    lr_json_scan json;
    lr_buffer replayed; /* how the error records being replayed were first read */
};

static inline bool lr_batch_is_full(const lr_batch *batch)
{
    return batch->count >= LR_BATCH_RECORDS;
}

/* For a splitter that may go back, and so have far more text at hand than suits one batch. */
static inline bool lr_framer_has_filled(const lr_framer *framer, const lr_batch *batch)
{
    return lr_batch_is_full(batch) ||
           (framer->start - framer->batch_start > (size_t)2 * LR_BATCH_BYTES && batch->count > 0);
}

/* The fallback as a place in `text`. */
static inline size_t lr_framer_fallback(const lr_framer *framer)
{
    return framer->fallback - framer->text_offset;
}

/* The text after a fallback is kept, so a splitter must use it or clear it on scanning this far. */
static inline size_t lr_framer_look_ahead_end(const lr_framer *framer)
{
    if (framer->fallback == 0)
        return SIZE_MAX;
    return lr_framer_fallback(framer) + MAX(framer->max_bytes, (uint64_t)LR_MIN_LOOK_AHEAD_BYTES);
}

/* From the start of the record being scanned to the end of the text at hand. */
static inline lr_text lr_framer_rest(const lr_framer *framer)
{
    return lr_text_slice(lr_buffer_view(&framer->text), framer->start, framer->text.length);
}

static inline bool lr_framer_has_rest(const lr_framer *framer)
{
    return framer->start < framer->text.length || framer->dropped_bytes > 0;
}

static inline bool lr_framer_is_oversized(const lr_framer *framer, size_t end)
{
    return framer->dropped_bytes > 0 || end - framer->start > framer->max_bytes;
}

/* Lets go of the start of a record that is too long, and later adds it as rejected. */
void lr_framer_drop_if_oversized(lr_framer *framer);
lr_status lr_framer_cut_oversized(lr_framer *framer, lr_batch *batch, size_t end);

/* Adds the record that ends at `end`. The next starts at `next`. */
static inline lr_status lr_framer_cut(lr_framer *framer, lr_batch *batch, size_t end, size_t next)
{
    if (LR_UNLIKELY(lr_framer_is_oversized(framer, end))) {
        LR_TRY(lr_framer_cut_oversized(framer, batch, end));
    } else {
        /* Filled in place: copying a record just built on the stack stalls the processor. */
        LR_TRY(lr_batch_add(batch, (lr_record){ 0 }));
        batch->records[batch->count - 1].bytes =
            lr_text_slice(lr_buffer_view(&framer->text), framer->start, end);
    }
    framer->start = framer->scanned = next;
    return LR_OK;
}

/* The same for a line that ends at `end`, with or without a CR before it. */
static inline lr_status lr_framer_cut_line(lr_framer *framer, lr_batch *batch, size_t end)
{
    const bool has_return = end > framer->start && framer->text.data[end - 1] == '\r';
    return lr_framer_cut(framer, batch, end - has_return, end + (end < framer->text.length));
}

/* Chooses `line_end`, the first time. False if that takes more text. */
bool lr_framer_choose_line_end(lr_framer *framer);

/* Puts the file's name before the fault, unless the status is LR_OK or LR_NOMEM. Any other but
 * LR_USAGE becomes LR_IO. */
lr_status lr_framer_blame(const lr_framer *framer, lr_status status, lr_fault *fault);

/* Finds the end of the next line. False if there is no whole line at hand. */
bool lr_framer_find_line(lr_framer *framer, size_t *end);

/* A context for parsing headers, which each call resets. It is NULL if memory runs out. */
lr_context *lr_framer_context(lr_framer *framer);

/* Workers may be reading the origin, so a splitter that learns more makes another. */
lr_status lr_framer_renew_origin(lr_framer *framer, lr_input_format format, lr_text delimiter);
