/* A queue's rows as rolling local files. Each part is a draft that is synced and then renamed. */
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/files/output_file.h"
#include "runtime/connectors/rolling.h"

#include <stdlib.h>

typedef struct rolling_sink {
    lr_sink sink;
    lr_roller *roller;
} rolling_sink;

static lr_status begin_part(lr_sink *sink, void *file, const char *name, lr_fault *fault)
{
    (void)sink;
    return lr_output_file_open(file, name, false, NULL, fault);
}

static lr_status add_to_part(void *file, lr_text bytes, lr_fault *fault)
{
    return lr_output_file_write(file, &bytes, 1, fault);
}

static lr_status end_part(lr_sink *sink, void *file, bool keep, lr_fault *fault)
{
    (void)sink;
    return keep ? lr_output_file_keep(file, fault) : lr_output_file_close(file, false, fault);
}

static void write_chunk(lr_sink *sink, lr_chunk *chunk)
{
    lr_roller_write(((rolling_sink *)sink)->roller, chunk);
}

static void flush(lr_sink *sink)
{
    lr_roller_flush(((rolling_sink *)sink)->roller);
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    (void)keep, (void)fault;
    lr_roller_free(((rolling_sink *)sink)->roller);
    lr_output_release(&sink->output);
    free(sink);
    return LR_OK;
}

static lr_status set_up(rolling_sink *self, const char *address, const lr_sink_options *options,
                        lr_fault *fault)
{
    static const lr_part_store store = { sizeof(lr_output_file), 1, begin_part, add_to_part,
                                         end_part };
    LR_TRY(lr_output_for(address, options, &self->sink.output, fault));
    self->roller = lr_roller_new(&store, &self->sink, address, options);
    lr_arena arena = { 0 };
    const char *trial = self->roller ? lr_roller_trial_name(self->roller, &arena) : NULL;
    const lr_status status = trial ? lr_output_file_check(trial, fault) : LR_NOMEM;
    lr_arena_release(&arena);
    return status;
}

lr_status lr_rolling_file_sink_open(const char *address, const lr_sink_options *options,
                                    lr_sink **out, lr_fault *fault)
{
    static const lr_sink_ops ops = { .write = write_chunk, .flush = flush, .close = close_sink };
    struct stat status;
    if (lr_is_standard_stream(address) || (stat(address, &status) == 0 && !S_ISREG(status.st_mode)))
        return lr_fail(fault, LR_USAGE,
                       "from a queue this format is written as a series of files, so it needs a "
                       "name such as rows.parquet, and not %s",
                       lr_output_file_name(address));
    rolling_sink *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->sink.ops = &ops;
    const lr_status opened = set_up(self, address, options, fault);
    if (opened == LR_OK)
        *out = &self->sink;
    else
        (void)close_sink(&self->sink, false, fault);
    return opened;
}
