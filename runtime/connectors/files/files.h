/* Files, pipes and the standard streams as sources and sinks. `-` is standard input or output. */
#pragma once

#include "runtime/connectors/connector.h"

#include <sys/stat.h>

/* Reads each file in turn. A directory stands for the files beneath it, and a pattern that is not
 * itself a file for those that match; both in order of name. Reading gives LR_IO for a file that
 * has been replaced since it was listed, or that shrinks or is rewritten. */
lr_source_opener lr_file_source_open;

/* A regular file appears whole or not at all, unless a queue feeds it. The process must ignore
 * SIGPIPE and SIGXFSZ for a closed pipe to give LR_CLOSED, and a limit on size LR_IO. */
lr_sink_opener lr_file_sink_open;
lr_status lr_standard_error_sink(lr_sink **out);

/* lr_file_sink_open turns to this for a queue's rows, if their format is one that must roll. */
lr_sink_opener lr_rolling_file_sink_open;

/* The files that a source of files is to read, after directories and patterns are expanded. */
typedef struct lr_input_file {
    const char *path;
    struct stat status;
} lr_input_file;

typedef struct lr_input_files {
    lr_input_file *files;
    size_t count;
    lr_arena arena;
    uint32_t capacity;
} lr_input_files;

/* Adds to a list that starts as zero. Gives LR_IO if there is no such file, or if a file or a
 * folder on the way may not be read. */
lr_status lr_input_files_add(lr_input_files *list, const char *address,
                             const lr_file_selection *selection, lr_fault *fault);

/* Whether the output of that address is a regular file that the source reads. */
bool lr_source_reads_file(const lr_source *source, const char *output);

/* Whether two outputs are, or would become, one regular file. */
bool lr_is_same_output(const char *a, const char *b);

/* For messages. */
const char *lr_output_file_name(const char *address);

static inline bool lr_is_standard_stream(const char *address)
{
    return strcmp(address, "-") == 0;
}

static inline bool lr_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* False if there is no regular file there. */
bool lr_stat_output(const char *address, struct stat *out);
