/* What the records of one file, or one queue, have in common. Batches share it. */
#pragma once

#include "runtime/vm/headers.h"

#include <stdatomic.h>

#define LR_INPUT_FORMAT_CHOICES "lines|blob|jsonl|json|csv|tsv|message|errors|xlsx|avro|parquet|xml"

/* How bytes become records and records become rows: `--from`, in the order of its choices. */
typedef enum lr_input_format {
    LR_FROM_DEFAULT,
    LR_FROM_LINES,
    LR_FROM_BLOB,
    LR_FROM_JSONL,
    LR_FROM_JSON,
    LR_FROM_CSV,
    LR_FROM_TSV,
    LR_FROM_MESSAGE,
    LR_FROM_ERRORS,
    LR_FROM_XLSX,
    LR_FROM_AVRO,
    LR_FROM_PARQUET,
    LR_FROM_XML,
} lr_input_format;

lr_text lr_input_format_name(lr_input_format format);

/* LR_FROM_DEFAULT if there is none. */
lr_input_format lr_input_format_named(lr_text name);

static inline bool lr_is_delimited(lr_input_format format)
{
    return format == LR_FROM_CSV || format == LR_FROM_TSV;
}

typedef struct lr_origin {
    atomic_uint references;
    lr_arena arena;
    const char *name;      /* the `source` of error records */
    lr_text first_source;  /* in a replay, the file that the records first came from */
    lr_text source_column; /* if not empty, each row gets a last column that names its file */
    lr_input_format
        format; /* never LR_FROM_DEFAULT or LR_FROM_ERRORS in a batch with live records */

    lr_text delimiter;      /* empty unless the records are CSV */
    lr_text body_delimiter; /* if not empty, `body` is rewritten to use this one */
    const lr_text *columns; /* of CSV, as its header names them, or of typed rows */
    uint32_t column_count;
    /* A CSV header may end in unnamed fields, which are columns only if rows fill them. */
    uint32_t named_columns; /* up to its last name */
    uint32_t header_fields;
    const struct lr_csv_style *csv_style; /* NULL for the default */
    bool has_raw_attributes;              /* as the hint of that name says */
    bool had_mark;        /* the file started with a byte-order mark, which no record has */
    bool has_packed_rows; /* each record is a row in the form of packed/packed.h */
    /* NULL unless the records are typed rows. Their `format` is LR_FROM_JSONL, which is how an
     * error record shows one. */
    const struct lr_row_reader *row_reader;
    /* Of those rows. For a replay of them, it has the columns whose types JSON does not show. */
    const struct lr_schema *schema;

    /* The record that named the columns, for the file or else for a step. Its `data` is NULL until
     * then. A plan that takes over in the middle of the records is shown this record first. */
    lr_text header;

    lr_headers *step_headers; /* what the steps of one plan have learnt; may be NULL */
    uint64_t plan_id;         /* of that plan */
} lr_origin;

/* The name is copied. The caller holds the one reference. */
lr_origin *lr_origin_new(const char *name, lr_input_format format);
lr_origin *lr_origin_hold(lr_origin *origin);
void lr_origin_drop(lr_origin *origin);

#define LR_SOURCE_COLUMN_CLASH                                                                     \
    "the input already has a column `%.*s`; give --source-column another name"

/* For an origin that nobody else has yet, once it has its columns. It does nothing for NULL, or a
 * second time. Gives LR_USAGE if the records have a column of that name. */
lr_status lr_origin_add_source_column(lr_origin *origin, const char *name, lr_fault *fault);

/* Copies text to where it lasts as long as the origin. */
lr_status lr_origin_keep(lr_origin *origin, lr_text text, lr_text *out);
