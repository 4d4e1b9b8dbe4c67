#include "runtime/connectors/files/files.h"
#include "runtime/connectors/throttle.h"
#include "runtime/formats/framer.h"
#include "runtime/formats/option_check.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { TAIL_BYTES = 256 };

typedef struct file_source {
    lr_source source;
    lr_read_options read_options;
    lr_connector_environment environment;
    lr_input_files inputs;
    size_t opened;
    const lr_input_file *current; /* NULL between files */
    int descriptor;
    lr_framer *framer;

    /* What shows whether the current file, if it is a regular one, changes as it is read. */
    struct stat last_status;
    uint64_t earlier_bytes; /* in the files before it */
    size_t tail_length;
    char tail[TAIL_BYTES]; /* the last bytes that were read */
} file_source;

static lr_status cannot_read(const lr_input_file *input, const char *reason, lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot read %s: %s",
                   lr_is_standard_stream(input->path) ? "standard input" : input->path, reason);
}

static lr_status open_next(file_source *self, lr_fault *fault)
{
    if (self->opened == self->inputs.count)
        return LR_END;
    const lr_input_file *input = &self->inputs.files[self->opened++];
    /* Opening a named pipe must not wait for its writer, or the run could not be stopped. */
    self->descriptor = lr_is_standard_stream(input->path)
                           ? STDIN_FILENO
                           : open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0)
        return cannot_read(input, strerror(errno), fault);
    self->current = input;
    self->last_status = input->status;
    self->tail_length = 0;
    /* Larger pieces from a pipe mean fewer batches. The default size will do if this fails. */
    if (S_ISFIFO(input->status.st_mode))
        (void)fcntl(self->descriptor, F_SETPIPE_SZ, LR_BATCH_BYTES);
    self->earlier_bytes = self->source.read_bytes;
    LR_TRY(lr_framer_new(&self->read_options, input->path, &self->framer, fault));
    if (self->inputs.count > 1)
        lr_framer_share_options(self->framer);
    if (S_ISREG(input->status.st_mode) && lseek(self->descriptor, 0, SEEK_CUR) == 0)
        lr_framer_offer_file(self->framer, self->descriptor);
    return LR_OK;
}

static void close_current(file_source *self)
{
    lr_framer_free(self->framer);
    if (self->current && !lr_is_standard_stream(self->current->path))
        close(self->descriptor);
    self->framer = NULL;
    self->current = NULL;
}

static bool has_same_tail(const file_source *self, size_t read_since)
{
    char tail[TAIL_BYTES];
    const off_t start =
        lseek(self->descriptor, 0, SEEK_CUR) - (off_t)(read_since + self->tail_length);
    return pread(self->descriptor, tail, self->tail_length, start) == (ssize_t)self->tail_length &&
           memcmp(tail, self->tail, self->tail_length) == 0;
}

/* Checks that the bytes just read follow on from the earlier ones. A file may grow, as a log does.
 * One that was emptied and has grown again no longer has the same bytes before these. */
static lr_status check_unchanged(file_source *self, lr_text bytes, lr_fault *fault)
{
    const struct stat *last = &self->last_status;
    struct stat now;
    if (fstat(self->descriptor, &now) != 0)
        return cannot_read(self->current, strerror(errno), fault);
    if (!lr_is_same_file(&now, last))
        return cannot_read(self->current, "it was replaced after the run began", fault);
    if (now.st_size < last->st_size)
        return cannot_read(self->current, "it has shrunk since the run began", fault);
    const bool is_touched = now.st_size != last->st_size ||
                            now.st_ctim.tv_sec != last->st_ctim.tv_sec ||
                            now.st_ctim.tv_nsec != last->st_ctim.tv_nsec;
    if (is_touched && !has_same_tail(self, bytes.length))
        return cannot_read(self->current, "it was rewritten while it was read", fault);
    self->last_status = now;
    self->tail_length = bytes.length < TAIL_BYTES ? bytes.length : TAIL_BYTES;
    memcpy(self->tail, bytes.data + bytes.length - self->tail_length, self->tail_length);
    return LR_OK;
}

/* If nothing comes in time, the framer still needs input afterwards. */
static lr_status feed(file_source *self, int32_t wait_ms, lr_fault *fault)
{
    struct pollfd readable = { .fd = self->descriptor, .events = POLLIN };
    if (!S_ISREG(self->current->status.st_mode) && poll(&readable, 1, wait_ms) <= 0)
        return LR_OK;
    char *room = lr_framer_room(self->framer);
    if (!room)
        return LR_NOMEM;
    const ssize_t size = read(self->descriptor, room, LR_BATCH_BYTES);
    if (size < 0)
        return errno == EINTR || errno == EAGAIN
                   ? LR_OK
                   : cannot_read(self->current, strerror(errno), fault);
    if (S_ISREG(self->current->status.st_mode))
        LR_TRY(check_unchanged(self, (lr_text){ room, (size_t)size }, fault));
    if (size == 0)
        lr_framer_end(self->framer);
    else
        lr_framer_fill(self->framer, (size_t)size);
    self->source.read_bytes += (uint64_t)size;
    return LR_OK;
}

/* A file that the framer reads for itself is read in no order, so it may not even grow. */
static lr_status follow_framer(file_source *self, double progress, lr_fault *fault)
{
    const struct stat *last = &self->last_status;
    struct stat now;
    if (fstat(self->descriptor, &now) != 0)
        return cannot_read(self->current, strerror(errno), fault);
    if (now.st_size != last->st_size || now.st_mtim.tv_sec != last->st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != last->st_mtim.tv_nsec)
        return cannot_read(self->current, "it was rewritten while it was read", fault);
    const uint64_t read_bytes = self->earlier_bytes + (uint64_t)(progress * (double)now.st_size);
    if (read_bytes > self->source.read_bytes)
        self->source.read_bytes = read_bytes;
    return LR_OK;
}

static lr_status read_files(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    file_source *self = (file_source *)source;
    if (!self->current)
        LR_TRY(open_next(self, fault));
    if (lr_framer_needs_input(self->framer))
        LR_TRY(feed(self, wait_ms, fault));
    if (lr_framer_needs_input(self->framer))
        return LR_OK;
    const lr_status status = lr_framer_next(self->framer, batch, fault);
    const char *notice = lr_framer_take_notice(self->framer);
    if (notice && self->environment.notice)
        self->environment.notice(self->environment.user, notice);
    double progress = 0;
    if (lr_framer_reads_file(self->framer, &progress) &&
        follow_framer(self, progress, fault) != LR_OK) {
        lr_batch_clear(batch);
        return LR_IO;
    }
    if (status != LR_END)
        return status;
    close_current(self);
    return LR_OK;
}

static lr_status close_files(lr_source *source, lr_fault *fault)
{
    (void)fault;
    file_source *self = (file_source *)source;
    close_current(self);
    lr_arena_release(&self->inputs.arena);
    free(self);
    return LR_OK;
}

static const lr_source_ops file_ops = { .read = read_files, .close = close_files };

static uint64_t total_size(const lr_input_files *inputs)
{
    uint64_t total = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        if (!S_ISREG(inputs->files[i].status.st_mode))
            return 0;
        total += (uint64_t)inputs->files[i].status.st_size;
    }
    return total;
}

static lr_status find_files(file_source *self, const char *const *addresses, size_t count,
                            const lr_source_options *options, lr_fault *fault)
{
    for (size_t i = 0; i < count; i++)
        LR_TRY(lr_input_files_add(&self->inputs, addresses[i], &options->selection.files, fault));
    lr_option_check check = { 0 };
    for (size_t i = 0; i < self->inputs.count && self->inputs.count > 1; i++)
        lr_option_check_add_name(&check, &self->read_options, self->inputs.files[i].path);
    return lr_option_check_finish(&check, &self->read_options, fault);
}

lr_status lr_file_source_open(const char *const *addresses, size_t count,
                              const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    file_source *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->source.ops = &file_ops;
    self->read_options = options->read_options;
    self->environment = options->environment;
    const lr_status status = find_files(self, addresses, count, options, fault);
    if (status != LR_OK) {
        (void)close_files(&self->source, fault);
        return status;
    }
    self->source.total_bytes = total_size(&self->inputs);
    *out = &self->source;
    return LR_OK;
}

bool lr_source_reads_file(const lr_source *source, const char *output)
{
    struct stat status;
    source = lr_unthrottled(source);
    if (source->ops != &file_ops || !lr_stat_output(output, &status))
        return false;
    const lr_input_files *inputs = &((const file_source *)source)->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (lr_is_same_file(&inputs->files[i].status, &status))
            return true;
    return false;
}
