/* What a connector is given, and what it declares. address.c lists the connectors. */
#pragma once

#include "runtime/base/passwords.h"
#include "runtime/engine/selection.h"
#include "runtime/engine/sink.h"
#include "runtime/engine/source.h"
#include "runtime/formats/output_name.h"
#include "runtime/formats/read_options.h"

/* What a connector knows of the process around it. Zero will do for each. */
typedef struct lr_connector_environment {
    /* Is told, from any thread, of trouble that does not end the run, such as retries that go on.
     */
    void (*notice)(void *user, const char *message);
    void *user;
    const atomic_bool *is_stopping; /* once true, opening should give up and give LR_CANCELLED */
    size_t memory_budget;           /* in bytes, for what it holds; lr_route_open fills it in */
} lr_connector_environment;

/* Tells a source of typed rows which of its columns' values the run needs. */
typedef struct lr_column_needs {
    /* Optional. Clears the flag of each field that may be given as lr_unread_cell. */
    lr_status (*narrow)(const struct lr_column_needs *needs, const lr_schema *rows,
                        bool *is_needed);
    const struct lr_plan *plan;
    uint32_t node;
} lr_column_needs;

/* What these point to outlives the source or the sink. */
typedef struct lr_source_options {
    lr_connector_environment environment;
    lr_read_options read_options;
    lr_selection selection;
    lr_column_needs needs;
    const char *name;                     /* of its node, if there is a checkpoint */
    const char *checkpoint;               /* optional: the folder in which a cursor is kept */
    double records_per_second;            /* a ceiling; 0 for none */
    const struct lr_held_rows *held_rows; /* for LR_HELD_ADDRESS */
} lr_source_options;

typedef struct lr_sink_options {
    lr_connector_environment environment;
    const lr_output_format *format; /* NULL for the address's extension, or else JSON Lines */
    lr_writer_options writer;       /* its schema is the one that rows were fitted to, if any */
    /* Optional, if the writer has no schema: the columns that the rows are known to have, for
     * making or widening a table. */
    const lr_schema *known_columns;
    lr_text key_column;       /* optional: gives each Kafka message its key */
    const char *content_type; /* optional: of the objects that are made in a bucket */
    bool is_raw;              /* the rows are for lr_raw_encoder, and have no format */
    bool is_copy_of_text;     /* no recipe made the rows, so a table reads them as its own JSON */
    bool is_for_errors;       /* the rows are error records, and are JSON Lines if bytes */
    bool is_fed_by_queue;     /* add to what is there, and have each chunk safe when it is done */
    bool is_fed_by_files;     /* or other input of a known size, which needs no acknowledging */
    bool may_truncate;        /* a table may be emptied, if its address asks for that */
    struct lr_held_rows *held_rows; /* for LR_HELD_ADDRESS */
    const lr_encoder *raw_encoder;  /* optional: for a file or an object, in place of the usual */
    uint32_t max_threads;           /* for compressing; 0 for one on each processor */
    double roll_seconds;            /* the age at which a rolling file is closed; 0 for the usual */
} lr_sink_options;

typedef lr_status lr_source_opener(const char *const *addresses, size_t count,
                                   const lr_source_options *options, lr_source **out,
                                   lr_fault *fault);
typedef lr_status lr_sink_opener(const char *address, const lr_sink_options *options, lr_sink **out,
                                 lr_fault *fault);

/* Openers get whole addresses, and copy what they keep of them. They give LR_USAGE for a bad one,
 * and consume nothing before the first read. */
typedef struct lr_scheme {
    const char *prefix;            /* "gs://"; empty for files */
    lr_source_opener *open_source; /* either may be NULL */
    lr_sink_opener *open_sink;
    bool is_queue;      /* as a source, which then gets one address only */
    bool needs_columns; /* as a sink, so it takes nothing raw */
    bool gives_rows;    /* as a source: they are typed, and it gets one address only */
} lr_scheme;

/* What a sink of bytes is to write, going by its options and the name of its file or object. */
typedef struct lr_output_choice {
    lr_output_name name;
    const lr_output_format *format; /* NULL for a raw copy */
} lr_output_choice;

/* Gives LR_USAGE if the name promises what would not be written. A sink that has no such name gives
 * an empty address. */
lr_status lr_choose_output(const char *address, const lr_sink_options *options,
                           lr_output_choice *out, lr_fault *fault);

/* The sink releases the output. */
lr_status lr_open_chosen_output(const char *address, const lr_sink_options *options,
                                const lr_output_choice *choice, lr_output *out, lr_fault *fault);

/* Those two in one call. */
lr_status lr_output_for(const char *address, const lr_sink_options *options, lr_output *out,
                        lr_fault *fault);
