#include "runtime/connectors/google/storage/client.h"

#include "runtime/connectors/google/upload.h"
#include "runtime/connectors/net/url.h"
#include "runtime/json/dump.h"

static void close_client(void *object)
{
    lr_storage_client *client = object;
    lr_rest_release(&client->rest);
    lr_service_release(&client->service);
}

/* The service is never told that it has opened, so it gives up on one that stays out of reach. */
lr_status lr_storage_client_open(lr_arena *arena, const lr_connector_environment *environment,
                                 lr_storage_client **out, lr_fault *fault)
{
    lr_storage_client *client = *out = LR_NEW(arena, lr_storage_client);
    if (!client)
        return LR_NOMEM;
    *client = (lr_storage_client){ .rest = { &client->service }, .arena = arena, .fault = fault };
    LR_TRY(lr_arena_defer(arena, close_client, client));
    return lr_service_init(&client->service, LR_CLOUD_STORAGE, "Cloud Storage", environment,
                           &client->retries, fault);
}

/* ---- Requests ---- */

static lr_buffer *start_url(lr_storage_client *client, const char *root, lr_object_name name)
{
    lr_buffer *url = lr_rest_url(&client->rest);
    lr_buffer_string(url, root);
    lr_url_append(url, "/storage/v1/b/", name.bucket);
    if (name.name[0])
        lr_url_append(url, "/o/", name.name);
    return url;
}

static lr_object_name bucket_named(const char *bucket)
{
    return (lr_object_name){ bucket, "" };
}

static lr_status blame(lr_storage_client *client, lr_object_name name, lr_status status)
{
    if (status != LR_IO)
        return status;
    return lr_fail(client->fault, status, "gs://%s/%s: %s", name.bucket, name.name,
                   client->fault->message);
}

static lr_status call(lr_storage_client *client, lr_object_name name, lr_rest_request request)
{
    lr_service_extend_opening(&client->service);
    return blame(client, name, lr_rest_call(&client->rest, &request, client->fault));
}

static bool was_answered(const lr_storage_client *client, lr_status status, int32_t http_status)
{
    return status == LR_IO && client->rest.status == http_status;
}

static lr_status unless_missing(const lr_storage_client *client, lr_status status)
{
    return was_answered(client, status, LR_HTTP_NOT_FOUND) ? LR_OK : status;
}

/* ---- Objects ---- */

static lr_status read_object(lr_storage_client *client, const char *bucket, const json_t *item,
                             lr_stored_object *out)
{
    *out = (lr_stored_object){
        { bucket, lr_arena_copy(client->arena, lr_text_of(lr_json_member_text(item, "name"))) },
        lr_arena_copy(client->arena, lr_text_of(lr_json_member_text(item, "generation"))),
        strcmp(lr_json_member_text(item, "size"), "0") == 0,
    };
    if (!out->name.name || !out->generation)
        return LR_NOMEM;
    /* A request about an object without a name would be one about its bucket. */
    return out->name.name[0]
               ? LR_OK
               : lr_fail(client->fault, LR_IO, "gs://%s has an object without a name", bucket);
}

lr_status lr_storage_describe(lr_storage_client *client, lr_object_name name, lr_stored_object *out)
{
    *out = (lr_stored_object){ name };
    if (!name.name[0])
        return LR_OK;
    start_url(client, "", name);
    const lr_status status = call(client, name, (lr_rest_request){ "GET" });
    return status == LR_OK ? read_object(client, name.bucket, client->rest.json, out)
                           : unless_missing(client, status);
}

/* The option is left out if its value is empty. */
static lr_status ask_for_page(lr_storage_client *client, lr_object_name prefix, const char *option,
                              const char *value)
{
    lr_buffer *url = start_url(client, "", bucket_named(prefix.bucket));
    lr_url_append(url, "/o?prefix=", prefix.name);
    if (value[0])
        lr_url_append(url, option, value);
    return call(client, prefix, (lr_rest_request){ "GET" });
}

/* Unless it `wants_all`, it stops at the first page that has an object. */
static lr_status list(lr_storage_client *client, lr_object_name prefix, bool wants_all,
                      lr_stored_objects *out)
{
    const char *page = "";
    do {
        const lr_status status = ask_for_page(client, prefix, "&pageToken=", page);
        if (status != LR_OK)
            return unless_missing(client, status);
        const json_t *items = json_object_get(client->rest.json, "items");
        for (size_t i = 0; i < json_array_size(items); i++) {
            lr_stored_object object;
            LR_TRY(read_object(client, prefix.bucket, json_array_get(items, i), &object));
            LR_TRY(LR_PUSH(client->arena, *out, object));
        }
        page = lr_json_member_text(client->rest.json, "nextPageToken");
    } while (page[0] && (wants_all || out->count == 0));
    return LR_OK;
}

lr_status lr_storage_list(lr_storage_client *client, lr_object_name prefix, lr_stored_objects *out)
{
    return list(client, prefix, true, out);
}

lr_status lr_storage_is_folder(lr_storage_client *client, lr_object_name name, bool *out)
{
    lr_stored_objects found = { 0 };
    name.name = lr_arena_printf(client->arena, "%s/", name.name);
    LR_TRY(name.name ? list(client, name, false, &found) : LR_NOMEM);
    *out = found.count > 0;
    return LR_OK;
}

lr_status lr_storage_read(lr_storage_client *client, lr_object_name name, lr_text *out)
{
    lr_buffer_string(start_url(client, "/download", name), "?alt=media");
    LR_TRY(call(client, name, (lr_rest_request){ "GET", .is_media = true }));
    *out = lr_buffer_view(&client->rest.body);
    return LR_OK;
}

lr_status lr_storage_write_empty(lr_storage_client *client, lr_object_name name)
{
    lr_url_append(start_url(client, "/upload", bucket_named(name.bucket)),
                  "/o?uploadType=resumable&name=", name.name);
    return blame(client, name,
                 lr_upload(&client->rest, LR_TEXT("{}"), &(lr_spill_buffer){ 0 }, client->fault));
}

/* A large object takes several calls, each of which gives the token for the next. */
lr_status lr_storage_copy(lr_storage_client *client, const lr_stored_object *from,
                          lr_object_name to)
{
    const char *token = "";
    do {
        lr_buffer *url = start_url(client, "", from->name);
        lr_url_append(url, "/rewriteTo/b/", to.bucket);
        lr_url_append(url, "/o/", to.name);
        lr_url_append(url, "?sourceGeneration=", from->generation);
        if (token[0])
            lr_url_append(url, "&rewriteToken=", token);
        LR_TRY(call(client, from->name, (lr_rest_request){ "POST", LR_TEXT("") }));
        if (json_is_true(json_object_get(client->rest.json, "done")))
            return LR_OK;
        token = lr_json_member_text(client->rest.json, "rewriteToken");
    } while (token[0]);
    return blame(client, from->name,
                 lr_fail(client->fault, LR_IO, "the service did not finish the copy"));
}

static lr_status delete_url(lr_storage_client *client, lr_object_name name)
{
    return unless_missing(
        client, call(client, name, (lr_rest_request){ "DELETE", .may_have_empty_reply = true }));
}

lr_status lr_storage_delete(lr_storage_client *client, const lr_stored_object *object)
{
    lr_buffer *url = start_url(client, "", object->name);
    if (object->generation[0])
        lr_url_append(url, "?ifGenerationMatch=", object->generation);
    return delete_url(client, object->name);
}

/* ---- Buckets ---- */

/* Many accounts may use a bucket's objects but not read its settings, so this lists objects. A
 * refusal shows that the bucket is there. */
lr_status lr_storage_has_bucket(lr_storage_client *client, const char *bucket, bool *out)
{
    const lr_status status = ask_for_page(client, bucket_named(bucket), "&maxResults=", "1");
    *out = !was_answered(client, status, LR_HTTP_NOT_FOUND);
    return was_answered(client, status, LR_HTTP_FORBIDDEN) ? LR_OK : unless_missing(client, status);
}

lr_status lr_storage_create_bucket(lr_storage_client *client, const char *bucket,
                                   const char *project, const char *location)
{
    json_t *settings =
        json_pack("{s:s,s:s*}", "name", bucket, "location", location[0] ? location : NULL);
    lr_buffer body = { .arena = client->arena };
    lr_status status = lr_json_dump(settings, JSON_COMPACT, &body);
    json_decref(settings);
    LR_TRY(status);
    lr_url_append(lr_rest_url(&client->rest), "/storage/v1/b?project=", project);
    status = call(client, bucket_named(bucket), (lr_rest_request){ "POST", lr_buffer_view(&body) });
    /* An attempt whose reply was lost may have made it. */
    return was_answered(client, status, LR_HTTP_CONFLICT) ? LR_OK : status;
}

lr_status lr_storage_delete_bucket(lr_storage_client *client, const char *bucket)
{
    start_url(client, "", bucket_named(bucket));
    return delete_url(client, bucket_named(bucket));
}
