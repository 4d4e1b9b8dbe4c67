/* GCSCopy and GCSMove. Every object's destination is worked out and checked before any is copied.
 */
#include "compiler/fusion/plugins/storage_action.h"

#include <stdlib.h>

typedef struct copy {
    const lr_stored_object *from;
    lr_object_name to;
} copy;

typedef struct copier {
    lr_storage_action *action;
    lr_arena *arena;
    lr_object_name source;
    lr_object_name destination;
    bool is_glob;
    bool goes_into_folder;
    LR_VECTOR(copy) copies;
} copier;

static bool is_folder_name(const char *name)
{
    return name[0] != '\0' && name[strlen(name) - 1] == '/';
}

/* As in Data Fusion, a destination is a folder only if it has a marker, which is an empty object.
 */
static lr_status examine_destination(copier *c)
{
    lr_object_name marker = c->destination;
    c->goes_into_folder = c->is_glob || is_folder_name(marker.name);
    if (c->goes_into_folder || !marker.name[0])
        return LR_OK;
    lr_stored_object found;
    marker.name = lr_arena_printf(c->arena, "%s/", marker.name);
    LR_TRY(marker.name ? lr_storage_describe(c->action->client, marker, &found) : LR_NOMEM);
    c->goes_into_folder = found.generation != NULL;
    return LR_OK;
}

/* `matched` is the length of the part of the name that the source stands for. */
static const char *destination_of(const copier *c, const char *name, size_t matched)
{
    const char *folder = c->destination.name;
    if (!folder[0])
        return name;
    while (c->goes_into_folder && matched > 0 && name[matched - 1] != '/')
        matched--;
    const char *rest = name + matched + (name[matched] == '/');
    const bool needs_slash = !is_folder_name(folder) && (rest[0] || is_folder_name(name));
    return lr_arena_printf(c->arena, "%s%s%s", folder, needs_slash ? "/" : "", rest);
}

static lr_status add_copy(copier *c, const lr_stored_object *object)
{
    const char *name = object->name.name;
    size_t matched = strlen(c->source.name);
    if (c->is_glob)
        LR_TRY(lr_match_object(c->action, c->source.name, name, &matched));
    if ((c->is_glob && matched == 0) ||
        (!c->action->settings->is_recursive && strchr(name + matched, '/')))
        return LR_OK;
    const copy added = { object, { c->destination.bucket, destination_of(c, name, matched) } };
    return added.to.name ? LR_PUSH(c->arena, c->copies, added) : LR_NOMEM;
}

static int compare_names(const void *left, const void *right)
{
    const lr_object_name *a = left;
    const lr_object_name *b = right;
    const int by_bucket = strcmp(a->bucket, b->bucket);
    return by_bucket != 0 ? by_bucket : strcmp(a->name, b->name);
}

/* An object would be lost if two went to one name, or if one went to the name of a source. */
static lr_status check_collisions(const copier *c)
{
    lr_object_name *names = LR_NEW_ARRAY(c->arena, lr_object_name, 2 * c->copies.count);
    if (!names)
        return LR_NOMEM;
    size_t count = 0;
    for (uint32_t i = 0; i < c->copies.count; i++) {
        names[count++] = c->copies.items[i].from->name;
        names[count++] = c->copies.items[i].to;
    }
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&names[i - 1], &names[i]) == 0 && !is_folder_name(names[i].name))
            return lr_fail(c->action->client->fault, LR_IO,
                           "gs://%s/%s would be written twice, or both read and written",
                           names[i].bucket, names[i].name);
    return LR_OK;
}

static lr_status check_vacant(const copier *c, lr_object_name name)
{
    lr_stored_object found;
    LR_TRY(lr_storage_describe(c->action->client, name, &found));
    if (!found.generation || found.is_empty)
        return LR_OK;
    return lr_fail(c->action->client->fault, LR_IO,
                   "gs://%s/%s exists, and `overwrite` is not true", name.bucket, name.name);
}

lr_status lr_copy_objects(lr_storage_action *action)
{
    const lr_storage_settings *settings = action->settings;
    copier c = { action, action->client->arena, settings->paths.items[0],
                 settings->paths.items[1] };
    c.is_glob = strchr(c.source.name, '*') != NULL;
    bool has_source = false;
    LR_TRY(lr_storage_has_bucket(action->client, c.source.bucket, &has_source));
    if (!has_source)
        return lr_fail(action->client->fault, LR_IO, "there is no bucket gs://%s", c.source.bucket);
    LR_TRY(lr_ensure_bucket(action, c.destination.bucket));
    LR_TRY(examine_destination(&c));

    lr_stored_objects objects = { 0 };
    LR_TRY(lr_list_candidates(action, c.source, &objects));
    for (uint32_t i = 0; i < objects.count; i++)
        LR_TRY(add_copy(&c, &objects.items[i]));
    LR_TRY(check_collisions(&c));
    for (uint32_t i = 0; !settings->overwrites && i < c.copies.count; i++)
        LR_TRY(check_vacant(&c, c.copies.items[i].to));

    for (uint32_t i = 0; i < c.copies.count; i++) {
        LR_TRY(lr_storage_copy(action->client, c.copies.items[i].from, c.copies.items[i].to));
        if (settings->is_move)
            LR_TRY(lr_storage_delete(action->client, c.copies.items[i].from));
    }
    return LR_OK;
}
