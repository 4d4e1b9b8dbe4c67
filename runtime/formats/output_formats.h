/* The formats of output, for any sink that stores bytes. Threads encode rows at the same time with
 * the writer's encoder; then one thread at a time puts a frame around each chunk of them.
 *
 * A writer may need to see the first rows before it knows its columns. Until it has chosen them,
 * the caller gives it each record's rows to hold, in input order, and encodes none. They come out
 * with the first frame after that, or at the finish. */
#pragma once

#include "runtime/data/schema/schema.h"
#include "runtime/formats/encoder.h"
#include "runtime/formats/transcoder.h"

#define LR_OUTPUT_FORMAT_CHOICES "jsonl|csv|tsv|avro|parquet|table|typed"

typedef struct lr_writer lr_writer;

typedef struct lr_output_format {
    const char *name;
    const char *extensions[3]; /* ".csv"; any may be NULL */
    const char *media_type;
    /* A format either needs a writer, or writes each row as a line of its own. */
    const struct lr_writer_ops *ops;
    const lr_encoder *line_encoder;

    /* Optional: makes the file from what the writer gives. The writer outlives the transcoder, and
     * has its columns before that is given bytes or is finished. */
    lr_status (*open_transcoder)(const lr_writer *writer, lr_transcoder **out, lr_fault *fault);
    /* Optional: the same for when a codec is named. It holds nothing back from a whole frame. */
    lr_status (*open_compressor)(const lr_writer *writer, lr_transcoder **out, lr_fault *fault);
    bool is_binary; /* it has its own codecs, so its file is never compressed as a whole */
} lr_output_format;

/* Each gives NULL if there is none. An extension may be in any case. */
const lr_output_format *lr_output_format_named(const char *name);
const lr_output_format *lr_output_format_of_extension(lr_text extension);
const lr_output_format *lr_output_format_of_path(const char *path);

/* Whether a file of this format, which may be NULL, cannot be read until it is finished. A queue's
 * rows then go to rolling files. */
static inline bool lr_must_roll(const lr_output_format *format)
{
    return format && format->open_transcoder;
}

typedef struct lr_writer_options {
    const lr_limits *limits; /* NULL for the defaults */
    const lr_schema *schema; /* that rows are already fitted to, or NULL; outlives the writer */
    bool escapes_formulas;   /* puts `'` before text that a spreadsheet would run */
    bool omits_header;       /* of CSV and TSV */
    lr_text delimiter;       /* of the same, if not empty: any that lr_is_delimiter allows */
    /* Optional, without a schema: the rows' own columns, so that no sample need show them. */
    const lr_schema *columns;
    lr_text null_text; /* what CSV and TSV write for null; `data` is NULL if none was given */
    const char *codec; /* of a format that compresses inside, in lower case; NULL for its default */
    /* Optional: is told, from any thread, that a column is being left out. */
    void (*notice)(void *user, const char *message);
    void *notice_user;
} lr_writer_options;

lr_status lr_writer_new(const lr_output_format *format, const lr_writer_options *options,
                        lr_writer **out, lr_fault *fault);
void lr_writer_free(lr_writer *writer);

/* Its address is good from the start, but it may only run once the writer has its columns. It
 * rejects a row that does not fit the columns. */
const lr_encoder *lr_writer_encoder(const lr_writer *writer);

/* From any thread. Once true, it stays so. */
bool lr_writer_has_columns(const lr_writer *writer);

/* Copies all of one record's rows, or rejects the record. Chooses the columns once it has seen
 * enough. */
lr_status lr_writer_hold(lr_writer *writer, lr_context *cx, const lr_row *rows, uint32_t count);

/* Comes before holding. If a record's rows would complete the sample and are too large to hold,
 * this chooses the columns at once, and the rows are to be encoded like any later ones. */
lr_status lr_writer_preview(lr_writer *writer, lr_context *cx, const lr_row *rows, uint32_t count);

/* Chooses the columns by the rows held so far, if there are any: for when they must not wait, as
 * before a queue's messages are acknowledged. Only the thread that may hold rows calls this. */
lr_status lr_writer_choose_columns(lr_writer *writer, bool has_ended, lr_fault *fault);

/* What works out the columns, for telling it what to expect. NULL if they were declared. */
struct lr_schema_inference *lr_writer_inference(const lr_writer *writer);

/* What to store on either side of a chunk's bytes. It lasts until the next frame or the finish. */
typedef struct lr_frame {
    lr_text before;
    lr_text after;
} lr_frame;

/* Called for every chunk, even one without rows. It may run while another thread holds rows. */
lr_status lr_writer_frame(lr_writer *writer, size_t row_count, size_t byte_count, lr_frame *out);

/* Gives the last bytes of the output. A frame after this starts another file of the same kind. */
lr_status lr_writer_finish(lr_writer *writer, lr_text *out, lr_fault *fault);
