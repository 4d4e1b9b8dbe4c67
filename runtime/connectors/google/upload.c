#include "runtime/connectors/google/upload.h"

#include <inttypes.h>

enum { CHUNK_BYTES = 8 << 20 /* a multiple of 256 KiB */, RANGE_SIZE = 80 };

typedef struct upload {
    lr_rest *rest;
    lr_text description;
    const lr_spill_buffer *spool;
    lr_buffer first_url;
    lr_buffer chunk;
    bool has_session;
    bool knows_offset; /* false after a fault, when some of a chunk may have been stored */
    uint64_t offset;
} upload;

static lr_status begin(upload *u, lr_fault *fault)
{
    lr_rest *rest = u->rest;
    lr_buffer_clear(&rest->url);
    lr_buffer_text(&rest->url, lr_buffer_view(&u->first_url));
    LR_TRY(lr_rest_try(rest, &(lr_rest_request){ "POST", u->description }, fault));
    /* Only the path is taken, so that the token goes to no other host. */
    const lr_text location = lr_http_reply_header(&rest->headers, "Location");
    const char *host = memmem(location.data, location.length, "://", 3);
    const char *end = location.data + location.length;
    const char *path = host ? memchr(host + 3, '/', (size_t)(end - host - 3)) : NULL;
    if (!path)
        return lr_fail(fault, LR_IO, "%s: the reply does not say where to upload",
                       rest->service->subject);
    lr_buffer_append(lr_rest_url(rest), path, (size_t)(end - path));
    u->has_session = u->knows_offset = true;
    u->offset = 0;
    return LR_OK;
}

/* With nothing to send, this asks how much has been stored. */
static lr_status send_chunk(upload *u, lr_fault *fault)
{
    const uint64_t left = u->knows_offset ? u->spool->size - u->offset : 0;
    const size_t size = left < CHUNK_BYTES ? left : CHUNK_BYTES;
    char *bytes = lr_buffer_reserve(&u->chunk, size);
    if (!bytes)
        return LR_NOMEM;
    char range[RANGE_SIZE];
    snprintf(range, sizeof range, "bytes */%" PRIu64, u->spool->size);
    if (size > 0) {
        LR_TRY(lr_spill_buffer_read(u->spool, u->offset, bytes, size, fault));
        snprintf(range, sizeof range, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, u->offset,
                 u->offset + size - 1, u->spool->size);
    }
    return lr_rest_try(
        u->rest, &(lr_rest_request){ "PUT", { bytes, size }, true, { "Content-Range", range } },
        fault);
}

static uint64_t stored_bytes(const lr_rest *rest)
{
    const lr_text range = lr_http_reply_header(&rest->headers, "Range");
    const char *dash = memchr(range.data, '-', range.length);
    return dash ? strtoull(dash + 1, NULL, 10) + 1 : 0;
}

static lr_status go_on(upload *u, lr_attempts *attempts, lr_fault *fault)
{
    if (!u->has_session)
        LR_TRY(begin(u, fault));
    for (;;) {
        const lr_status status = send_chunk(u, fault);
        const bool has_sent = u->knows_offset;
        u->knows_offset = status == LR_OK;
        u->has_session = u->rest->status != LR_HTTP_NOT_FOUND && u->rest->status != LR_HTTP_GONE;
        if (status != LR_OK || u->rest->status != LR_HTTP_RESUME)
            return u->has_session ? status : LR_AGAIN;
        const uint64_t before = u->offset;
        u->offset = stored_bytes(u->rest) < u->spool->size ? stored_bytes(u->rest) : u->spool->size;
        if (u->offset > before)
            *attempts = (lr_attempts){ 0 };
        else if (has_sent)
            return lr_fail(fault, LR_AGAIN, "%s: the upload is not advancing",
                           u->rest->service->subject);
    }
}

lr_status lr_upload(lr_rest *rest, lr_text description, lr_spill_buffer *spool, lr_fault *fault)
{
    LR_TRY(lr_spill_buffer_seal(spool, fault));
    LR_TRY(lr_buffer_status(&rest->url));
    upload u = { rest, description, spool, .first_url = rest->url };
    rest->url = (lr_buffer){ 0 };
    lr_attempts attempts = { 0 };
    lr_status status = LR_OK;
    do
        status = go_on(&u, &attempts, fault);
    while (lr_service_retries(rest->service, &attempts, &status, fault));
    lr_buffer_release(&u.first_url);
    lr_buffer_release(&u.chunk);
    return status;
}
