/* gs://BUCKET/GLOB: the records of each object in turn. */
#include "runtime/connectors/google/google.h"

#include "runtime/connectors/google/storage/checksum.h"
#include "runtime/connectors/google/storage/downloader.h"
#include "runtime/formats/framer.h"
#include "runtime/formats/option_check.h"

#include <stdlib.h>

enum { MAX_AHEAD_BYTES = 32 << 20 };

typedef struct object_source {
    lr_source source;
    lr_arena arena;
    lr_read_options read_options;
    lr_service service;
    lr_objects objects;
    lr_downloader *downloader;

    size_t at; /* the object being read, if there is a framer */
    lr_framer *framer;
    uint64_t offset;
    lr_text unframed;
    lr_checksum checksum;
} object_source;

static lr_status verify(object_source *self, const lr_object *current, lr_fault *fault)
{
    char md5[LR_CHECKSUM_SIZE];
    LR_TRY(lr_checksum_finish(&self->checksum, md5));
    if (current->md5[0] && strcmp(md5, current->md5) != 0)
        return lr_fail(fault, LR_IO, "%s was damaged on the way: its MD5 is not the listed one",
                       current->address);
    return LR_OK;
}

/* The framer still needs input after this if none came in time. */
static lr_status feed(object_source *self, const lr_object *current, int32_t wait_ms,
                      lr_fault *fault)
{
    if (self->unframed.length == 0 && self->offset == current->size) {
        lr_framer_end(self->framer);
        return LR_OK;
    }
    if (self->unframed.length == 0) {
        const lr_status status =
            lr_downloader_next(self->downloader, wait_ms, &self->unframed, fault);
        if (status != LR_OK)
            return status == LR_AGAIN ? LR_OK : status;
        self->offset += self->unframed.length;
        self->source.read_bytes += self->unframed.length;
        LR_TRY(lr_checksum_add(&self->checksum, self->unframed));
        if (self->offset == current->size)
            LR_TRY(verify(self, current, fault));
    }
    return lr_framer_push(self->framer, &self->unframed);
}

static lr_status read_objects(lr_source *source, lr_batch *batch, int32_t wait_ms, lr_fault *fault)
{
    object_source *self = (object_source *)source;
    if (self->at == self->objects.count)
        return LR_END;
    const lr_object *current = &self->objects.items[self->at];
    if (!self->framer) {
        LR_TRY(lr_framer_new(&self->read_options, current->address, &self->framer, fault));
        if (self->objects.count > 1)
            lr_framer_share_options(self->framer);
        self->offset = 0;
    }
    if (lr_framer_needs_input(self->framer))
        LR_TRY(feed(self, current, wait_ms, fault));
    const lr_status status =
        lr_framer_needs_input(self->framer) ? LR_OK : lr_framer_next(self->framer, batch, fault);
    const lr_connector_environment *environment = &self->service.environment;
    const char *notice = lr_framer_take_notice(self->framer);
    if (notice && environment->notice)
        environment->notice(environment->user, notice);
    if (status != LR_END)
        return status;
    if (self->offset < current->size)
        return lr_fail(fault, LR_IO, "%s has more bytes after the end of its records",
                       current->address);
    lr_framer_free(self->framer);
    self->framer = NULL;
    self->unframed.length = 0;
    self->at++;
    return LR_OK;
}

static lr_status close_objects(lr_source *source, lr_fault *fault)
{
    (void)fault;
    object_source *self = (object_source *)source;
    lr_downloader_free(self->downloader);
    lr_checksum_release(&self->checksum);
    lr_framer_free(self->framer);
    lr_service_release(&self->service);
    lr_arena_release(&self->arena);
    free(self);
    return LR_OK;
}

static lr_status set_up(object_source *self, const char *const *addresses, size_t count,
                        const lr_source_options *options, lr_fault *fault)
{
    const lr_connector_environment *environment = &options->environment;
    /* Messages get the address of the object or glob that they concern from the code that has it.
     */
    LR_TRY(lr_service_init(&self->service, LR_CLOUD_STORAGE, "Cloud Storage", environment,
                           &self->source.retries, fault));
    LR_TRY(lr_objects_find(&self->service, addresses, count, &options->selection.files,
                           &self->arena, &self->objects, fault));
    lr_option_check check = { 0 };
    for (uint32_t i = 0; i < self->objects.count; i++) {
        self->source.total_bytes += self->objects.items[i].size;
        if (self->objects.count > 1)
            lr_option_check_add_name(&check, &self->read_options, self->objects.items[i].address);
    }
    LR_TRY(lr_option_check_finish(&check, &self->read_options, fault));
    const size_t budget = environment->memory_budget;
    self->downloader =
        lr_downloader_new(&self->service, self->objects,
                          budget > 0 && budget < MAX_AHEAD_BYTES ? budget : MAX_AHEAD_BYTES);
    return self->downloader ? LR_OK : LR_NOMEM;
}

lr_status lr_storage_open_source(const char *const *addresses, size_t count,
                                 const lr_source_options *options, lr_source **out, lr_fault *fault)
{
    static const lr_source_ops ops = { .read = read_objects, .close = close_objects };
    object_source *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    self->source.ops = &ops;
    self->read_options = options->read_options;
    const lr_status status = set_up(self, addresses, count, options, fault);
    if (status != LR_OK) {
        (void)close_objects(&self->source, fault);
        return lr_opening_failure(&options->environment, status);
    }
    lr_service_opened(&self->service, true);
    *out = &self->source;
    return LR_OK;
}
