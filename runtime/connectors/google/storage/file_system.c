/* A bucket as files and folders. A folder is the objects whose names start with its own and a
 * slash.
 */
#include "runtime/connectors/file_system.h"

#include "runtime/connectors/google/storage/client.h"

static lr_status kind_of(lr_file_system *self, const char *path, lr_entry_kind *out)
{
    lr_object_name name;
    LR_TRY(lr_object_name_parse(self->arena, path, &name, self->fault));
    bool is_folder = false;
    lr_stored_object object;
    LR_TRY(lr_storage_describe(self->client, name, &object));
    if (!name.name[0])
        LR_TRY(lr_storage_has_bucket(self->client, name.bucket, &is_folder));
    else if (!object.generation)
        LR_TRY(lr_storage_is_folder(self->client, name, &is_folder));
    *out = object.generation ? LR_ENTRY_FILE : is_folder ? LR_ENTRY_FOLDER : LR_ENTRY_MISSING;
    return LR_OK;
}

/* `name` gets what the names of the objects start with. */
static lr_status list_beneath(lr_file_system *self, const char *path, lr_object_name *name,
                              lr_stored_objects *out)
{
    const char *folder = lr_arena_printf(self->arena, "%s/", path);
    LR_TRY(folder ? lr_object_name_parse(self->arena, folder, name, self->fault) : LR_NOMEM);
    return lr_storage_list(self->client, *name, out);
}

static lr_status list(lr_file_system *self, const char *folder, lr_entry_names *out)
{
    lr_object_name prefix;
    lr_stored_objects objects = { 0 };
    LR_TRY(list_beneath(self, folder, &prefix, &objects));
    for (uint32_t i = 0; i < objects.count; i++) {
        const char *rest = objects.items[i].name.name + strlen(prefix.name);
        const lr_text entry = { rest, strcspn(rest, "/") };
        if (entry.length == 0 || (out->count > 0 && lr_text_is(entry, out->items[out->count - 1])))
            continue;
        const char *name = lr_arena_copy(self->arena, entry);
        LR_TRY(name ? LR_PUSH(self->arena, *out, name) : LR_NOMEM);
    }
    return LR_OK;
}

/* Finds the one object of that name, or else those of the folder. */
static lr_status find(lr_file_system *self, const char *path, lr_object_name *name,
                      lr_stored_objects *out)
{
    lr_stored_object object;
    LR_TRY(lr_object_name_parse(self->arena, path, name, self->fault));
    LR_TRY(lr_storage_describe(self->client, *name, &object));
    return object.generation ? LR_PUSH(self->arena, *out, object)
                             : list_beneath(self, path, &(lr_object_name){ 0 }, out);
}

static lr_status move(lr_file_system *self, const char *from, const char *to)
{
    lr_object_name source;
    lr_object_name target;
    lr_stored_objects objects = { 0 };
    LR_TRY(lr_object_name_parse(self->arena, to, &target, self->fault));
    LR_TRY(find(self, from, &source, &objects));
    for (const lr_stored_object *at = objects.items; at && at < objects.items + objects.count;
         at++) {
        const char *name =
            lr_arena_printf(self->arena, "%s%s", target.name, at->name.name + strlen(source.name));
        LR_TRY(name ? lr_storage_copy(self->client, at, (lr_object_name){ target.bucket, name })
                    : LR_NOMEM);
        LR_TRY(lr_storage_delete(self->client, at));
    }
    return LR_OK;
}

static lr_status remove_entry(lr_file_system *self, const char *path)
{
    lr_stored_objects objects = { 0 };
    LR_TRY(find(self, path, &(lr_object_name){ 0 }, &objects));
    for (uint32_t i = 0; i < objects.count; i++)
        LR_TRY(lr_storage_delete(self->client, &objects.items[i]));
    return LR_OK;
}

lr_file_system lr_storage_file_system(lr_storage_client *client)
{
    return (
        lr_file_system){ kind_of, list, move, remove_entry, client->arena, client->fault, client };
}
