/* gs://BUCKET/NAME: one object from files, or from a queue one for every few seconds of rows. */
#include "runtime/connectors/google/google.h"

#include "runtime/connectors/google/sink_state.h"
#include "runtime/connectors/google/storage/checksum.h"
#include "runtime/connectors/google/storage/storage.h"
#include "runtime/connectors/net/url.h"

enum { MAX_UPLOADS = 4 };

typedef struct object_sink {
    lr_google_sink common;
    lr_object_name object;
    const char *content_type; /* may be NULL */
    lr_rest rest;

    /* For the one object that files make. */
    lr_checksum checksum;
    lr_upload_session upload;
} object_sink;

static void write_upload_url(const object_sink *self, lr_rest *rest, const char *name)
{
    lr_url_append(lr_rest_url(rest), "/upload/storage/v1/b/", self->object.bucket);
    lr_url_append(&rest->url, "/o?uploadType=resumable&name=", name);
}

static lr_status add_bytes(lr_spill_buffer *spool, lr_checksum *checksum, lr_text bytes,
                           lr_fault *fault)
{
    LR_TRY(lr_checksum_add(checksum, bytes));
    return lr_spill_buffer_add(spool, bytes, fault);
}

/* The service makes no object unless the bytes that reach it have the checksum. */
static lr_status init_upload(const object_sink *self, lr_upload_session *upload, lr_rest *rest,
                             lr_spill_buffer *spool, lr_checksum *checksum, lr_fault *fault)
{
    char md5[LR_CHECKSUM_SIZE];
    LR_TRY(lr_checksum_finish(checksum, md5));
    json_t *object = json_pack("{s:s, s:s*}", "md5Hash", md5, "contentType", self->content_type);
    char *description = object ? json_dumps(object, JSON_COMPACT) : NULL;
    const lr_status status =
        description ? lr_upload_init(upload, rest, lr_text_of(description), spool, fault)
                    : LR_NOMEM;
    free(description);
    json_decref(object);
    return status;
}

/* ---- From files ---- */

static lr_status spool_chunk(lr_google_sink *common, lr_chunk *chunk, lr_fault *fault)
{
    object_sink *self = (object_sink *)common;
    lr_text parts[LR_FRAME_PARTS];
    LR_TRY(lr_output_frame(&common->sink.output, chunk, parts, fault));
    for (size_t i = 0; i < LR_COUNT(parts); i++)
        LR_TRY(add_bytes(&common->spool, &self->checksum, parts[i], fault));
    return LR_OK;
}

static lr_status seal_spool(lr_google_sink *common, lr_fault *fault)
{
    object_sink *self = (object_sink *)common;
    lr_text last;
    LR_TRY(lr_output_finish(&common->sink.output, &last, fault));
    LR_TRY(add_bytes(&common->spool, &self->checksum, last, fault));
    write_upload_url(self, &self->rest, self->object.name);
    LR_TRY(init_upload(self, &self->upload, &self->rest, &common->spool, &self->checksum, fault));
    return lr_upload_prepare(&self->upload, fault);
}

static lr_status upload_spool(lr_google_sink *common, lr_fault *fault)
{
    object_sink *self = (object_sink *)common;
    if (!self->upload.spool)
        LR_TRY(seal_spool(common, fault));
    return lr_upload_finish(&self->upload, fault);
}

/* ---- From a queue ---- */

typedef struct part {
    lr_rest rest;
    const char *name;
    lr_spill_buffer spool;
    lr_checksum checksum;
} part;

static lr_status begin_part(lr_sink *sink, void *state, const char *name, lr_fault *fault)
{
    (void)fault;
    part *current = state;
    current->rest.service = &((lr_google_sink *)sink)->service;
    current->name = name;
    return LR_OK;
}

static lr_status add_to_part(void *state, lr_text bytes, lr_fault *fault)
{
    part *current = state;
    return add_bytes(&current->spool, &current->checksum, bytes, fault);
}

/* No other upload has this name. So if the object exists, an attempt whose reply was lost made it,
 * and it is not made again: that would notify the bucket's readers twice, and need the right to
 * delete. */
static lr_status upload_part(const object_sink *self, part *current, lr_fault *fault)
{
    lr_rest *rest = &current->rest;
    write_upload_url(self, rest, current->name);
    lr_buffer_string(&rest->url, "&ifGenerationMatch=0");
    lr_upload_session upload = { 0 };
    lr_status status = init_upload(self, &upload, rest, &current->spool, &current->checksum, fault);
    if (status == LR_OK) {
        status = lr_upload_finish(&upload, fault);
        if (rest->status == LR_HTTP_PRECONDITION_FAILED && upload.has_sent_last_byte)
            status = LR_OK;
    }
    lr_upload_release(&upload);
    return status;
}

static lr_status end_part(lr_sink *sink, void *state, bool keep, lr_fault *fault)
{
    part *current = state;
    atomic_fetch_add(&sink->requests, 1);
    const lr_status status = keep ? upload_part((object_sink *)sink, current, fault) : LR_OK;
    atomic_fetch_sub(&sink->requests, 1);
    lr_checksum_release(&current->checksum);
    lr_spill_buffer_release(&current->spool);
    current->spool = (lr_spill_buffer){ 0 };
    return status;
}

static void release_part(void *state)
{
    lr_rest_release(&((part *)state)->rest);
}

/* ---- Opening ---- */

/* Starting an upload needs just the rights that writing does, and one that is never sent any bytes
 * leaves nothing in the bucket. */
static lr_status check_bucket(object_sink *self, const char *name, lr_fault *fault)
{
    if (!name)
        return LR_NOMEM;
    write_upload_url(self, &self->rest, name);
    return lr_rest_call(&self->rest,
                        &(lr_rest_request){ "POST", LR_TEXT("{}"), .may_have_empty_reply = true },
                        fault);
}

/* A compressed object gets no Content-Encoding, by which the service would unpack it for readers
 * that expect what its name says. */
static const char *media_type_of(const lr_output_choice *choice)
{
    const lr_output_format *format = choice->format ? choice->format : choice->name.format;
    return choice->name.compression ? choice->name.compression->media_type
           : format                 ? format->media_type
                                    : NULL;
}

static void release(lr_google_sink *common)
{
    object_sink *self = (object_sink *)common;
    lr_upload_release(&self->upload);
    lr_checksum_release(&self->checksum);
    lr_rest_release(&self->rest);
}

static lr_status set_up(lr_google_sink *common, const char *address, const lr_sink_options *options,
                        lr_fault *fault)
{
    static const lr_part_store store = { sizeof(part), MAX_UPLOADS, begin_part,
                                         add_to_part,  end_part,    release_part };
    object_sink *self = (object_sink *)common;
    const char *subject = lr_arena_copy(&common->arena, lr_text_of(address));
    LR_TRY(subject ? lr_object_name_parse(&common->arena, address, &self->object, fault)
                   : LR_NOMEM);
    if (address[strlen(address) - 1] == '/' || !self->object.name[0])
        return lr_fail(fault, LR_USAGE, "%s names no object to write", address);
    LR_TRY(lr_service_init(&common->service, LR_CLOUD_STORAGE, subject, &options->environment,
                           &common->sink.retries, fault));
    self->rest.service = &common->service;
    common->release = release;
    lr_output_choice choice;
    LR_TRY(lr_choose_output(address, options, &choice, fault));
    LR_TRY(lr_open_chosen_output(address, options, &choice, &common->sink.output, fault));
    self->content_type = options->content_type ? options->content_type : media_type_of(&choice);
    if (options->is_fed_by_queue) {
        common->roller = lr_roller_new(&store, &common->sink, self->object.name, options);
        return common->roller
                   ? check_bucket(self, lr_roller_trial_name(common->roller, &common->arena), fault)
                   : LR_NOMEM;
    }
    common->spool_chunk = spool_chunk;
    common->seal_spool = seal_spool;
    common->upload_spool = upload_spool;
    return check_bucket(self, self->object.name, fault);
}

lr_status lr_storage_open_sink(const char *address, const lr_sink_options *options, lr_sink **out,
                               lr_fault *fault)
{
    return lr_google_sink_open(sizeof(object_sink), set_up, address, options, out, fault);
}
