/* What a format's own code sees of a writer. */
#pragma once

#include "runtime/data/schema/infer.h"
#include "runtime/data/schema/match.h"
#include "runtime/formats/output_formats.h"

#include <stdatomic.h>

struct lr_writer {
    const struct lr_writer_ops *ops;
    lr_writer_options options;
    lr_encoder encoder; /* whose settings are the writer */
    atomic_bool has_columns;
    atomic_bool has_omitted; /* a redundant column that came late */

    /* The sample. The context never moves on to another record. */
    lr_context *cx;
    lr_schema_inference *inference;
    lr_row *held;
    size_t held_count;
    lr_context *row_cx; /* for the work on one held row at a time */

    /* Fixed once the columns are chosen. */
    const lr_schema *columns;
    const void *layout; /* the format's own, in the context's arena */
    lr_text block_end;
    lr_buffer head;

    lr_buffer backlog; /* the held rows, encoded */
    lr_buffer frame;
    bool has_begun;
    uint32_t held_capacity;
};

typedef struct lr_writer_ops {
    bool always_samples; /* even if there is a schema */
    char delimiter;

    /* Writes the head, given the columns and the held rows. */
    lr_status (*begin)(lr_writer *writer);
    lr_status (*encode)(const lr_writer *writer, lr_context *cx, const lr_row *row, lr_buffer *out);
    void (*open_block)(size_t row_count, size_t byte_count, lr_buffer *out); /* optional */
} lr_writer_ops;

extern const lr_writer_ops lr_csv_ops;
extern const lr_writer_ops lr_tsv_ops;
extern const lr_writer_ops lr_delimited_ops; /* for any delimiter, which the options give */
extern const lr_writer_ops lr_table_ops;
extern const lr_writer_ops lr_avro_ops;

/* The row's value for each of the writer's columns. Rejects a row that has another column. */
lr_status lr_writer_cells(const lr_writer *writer, lr_context *cx, const lr_row *row,
                          const lr_value **out);

/* A copy of a held row in `row_cx`, which this empties first. Writing a row takes memory for every
 * column of the output, and that must not add up over the sample. */
lr_status lr_writer_held_row(lr_writer *writer, size_t index, lr_row *out);

/* A copy of a row, and of all that it points to, in the context `to`. */
lr_status lr_row_transfer(lr_context *from, const lr_row *row, lr_context *to, lr_row *out);
