/* The plugins that act on Cloud Storage. */
#include "compiler/fusion/plugins/argument_document.h"
#include "compiler/fusion/plugins/ends.h"
#include "compiler/fusion/plugins/storage_action.h"

/* ---- Running ---- */

static lr_status find_path(lr_storage_action *action, lr_object_name path, bool *exists)
{
    if (!path.name[0])
        return lr_storage_has_bucket(action->client, path.bucket, exists);
    lr_stored_object object;
    LR_TRY(lr_storage_describe(action->client, path, &object));
    *exists = object.generation != NULL;
    return *exists ? LR_OK : lr_storage_is_folder(action->client, path, exists);
}

static lr_status without_slash(lr_arena *arena, lr_object_name *path)
{
    lr_text name = lr_text_of(path->name);
    name.length -= name.length > 0 && name.data[name.length - 1] == '/';
    return (path->name = lr_arena_copy(arena, name)) ? LR_OK : LR_NOMEM;
}

/* Every path is looked for before any is made, so a failure leaves nothing to undo. */
static lr_status create_paths(lr_storage_action *action)
{
    const lr_storage_settings *settings = action->settings;
    lr_arena *arena = action->client->arena;
    LR_VECTOR(lr_object_name) missing = { 0 };
    for (uint32_t i = 0; i < settings->paths.count; i++) {
        lr_object_name path = settings->paths.items[i];
        bool exists = false;
        LR_TRY(without_slash(arena, &path));
        LR_TRY(find_path(action, path, &exists));
        if (exists && settings->fails_if_exists)
            return lr_fail(action->client->fault, LR_IO,
                           "gs://%s/%s exists, and `failIfExists` is true", path.bucket, path.name);
        if (!exists)
            LR_TRY(LR_PUSH(arena, missing, path));
    }
    for (uint32_t i = 0; i < missing.count; i++) {
        lr_object_name marker = missing.items[i];
        LR_TRY(lr_ensure_bucket(action, marker.bucket));
        if (!marker.name[0])
            continue;
        marker.name = lr_arena_printf(arena, "%s/", marker.name);
        LR_TRY(marker.name ? lr_storage_write_empty(action->client, marker) : LR_NOMEM);
    }
    return LR_OK;
}

static lr_status delete_path(lr_storage_action *action, lr_object_name path)
{
    lr_stored_objects objects = { 0 };
    LR_TRY(lr_list_candidates(action, path, &objects));
    for (uint32_t i = 0; i < objects.count; i++) {
        size_t matched = 0;
        LR_TRY(lr_match_object(action, path.name, objects.items[i].name.name, &matched));
        if (matched > 0 || !path.name[0])
            LR_TRY(lr_storage_delete(action->client, &objects.items[i]));
    }
    return path.name[0] ? LR_OK : lr_storage_delete_bucket(action->client, path.bucket);
}

/* As in Data Fusion, a path that cannot be deleted does not fail the run. */
static lr_status delete_paths(lr_storage_action *action)
{
    for (uint32_t i = 0; i < action->settings->paths.count; i++) {
        const lr_status status = delete_path(action, action->settings->paths.items[i]);
        if (status == LR_IO)
            lr_action_notify(action->call);
        else
            LR_TRY(status);
    }
    return LR_OK;
}

static lr_status write_marker(lr_storage_action *action)
{
    const lr_object_name path = action->settings->paths.items[0];
    LR_TRY(lr_ensure_bucket(action, path.bucket));
    return lr_storage_write_empty(action->client, path);
}

static lr_status set_arguments(lr_storage_action *action)
{
    static const lr_argument_dialect dialect = { '=', ';' };
    lr_text document;
    LR_TRY(lr_storage_read(action->client, action->settings->paths.items[0], &document));
    return lr_set_arguments(action->call, &dialect, document);
}

enum { COPY, MOVE, CREATE, DELETE, MARK, SET_ARGUMENTS };

typedef struct operation {
    lr_status (*run)(lr_storage_action *action);
    const char *path_properties[2];
    bool takes_list;   /* of paths, with commas between them */
    bool needs_object; /* and not just a bucket */
} operation;

static const operation operations[] = {
    [COPY] = { lr_copy_objects, { "sourcePath", "destPath" } },
    [MOVE] = { lr_copy_objects, { "sourcePath", "destPath" } },
    [CREATE] = { create_paths, { "paths" }, .takes_list = true },
    [DELETE] = { delete_paths, { "paths" }, .takes_list = true },
    [MARK] = { write_marker, { "path" }, .needs_object = true },
    [SET_ARGUMENTS] = { set_arguments, { "path" }, .needs_object = true },
};

typedef struct prepared {
    const operation *operation;
    lr_storage_settings settings;
} prepared;

static lr_status run(const void *settings, lr_action_call *call)
{
    const prepared *self = settings;
    lr_context *cx = call->cx;
    lr_storage_action action = { &self->settings, call };
    LR_TRY(lr_storage_client_open(&cx->arena, call->environment, &action.client, &cx->fault));
    return self->operation->run(&action);
}

/* ---- Lowering ---- */

/* In a URL these would stand for the folder that they are in, or the one above it. */
static bool is_dots(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static lr_status add_path(lr_lowering *l, const char *property, lr_text given, prepared *self)
{
    const lr_text scheme = LR_TEXT("gs://");
    const size_t skipped =
        lr_text_starts_with(given, scheme) ? scheme.length : given.data[0] == '/';
    const char *address =
        lr_arena_printf(l->arena, "gs://%.*s", (int)(given.length - skipped), given.data + skipped);
    lr_object_name path = { "", "" };
    lr_fault ignored;
    if (!address || lr_object_name_parse(l->arena, address, &path, &ignored) == LR_NOMEM)
        return LR_NOMEM;
    if (!path.bucket[0] || strpbrk(path.bucket, ":*") || is_dots(path.bucket) ||
        is_dots(path.name) || (self->operation->needs_object && !path.name[0]))
        return lr_stage_error(l, property, "`%.*s` is not of the form gs://BUCKET/NAME",
                              LR_SHOW(given));
    return LR_PUSH(l->arena, self->settings.paths, path);
}

static lr_status read_paths(lr_lowering *l, const char *property, prepared *self)
{
    lr_text rest;
    LR_TRY(lr_property_path(l, property, &rest));
    if (!self->operation->takes_list)
        return add_path(l, property, rest, self);
    while (rest.length > 0) {
        const lr_text item = lr_cut_item(&rest, ',');
        if (item.length > 0)
            LR_TRY(add_path(l, property, item, self));
    }
    return LR_OK;
}

static lr_status lower(lr_lowering *l)
{
    prepared *self = LR_NEW(l->arena, prepared);
    if (!self)
        return LR_NOMEM;
    self->operation = &operations[l->plugin->variant];
    self->settings = (lr_storage_settings){
        .project = lr_optional_project(l),
        .location = lr_property_text(l, "location").data,
        .is_recursive = lr_property_flag(l, "recursive", false),
        .overwrites = lr_property_flag(l, "overwrite", false),
        .fails_if_exists = lr_property_flag(l, "failIfExists", false),
        .is_move = l->plugin->variant == MOVE,
    };
    const char *const *properties = self->operation->path_properties;
    for (size_t i = 0; i < LR_COUNT(self->operation->path_properties) && properties[i]; i++)
        LR_TRY(read_paths(l, properties[i], self));
    /* A guard allows all of Cloud Storage or none of it. */
    return lr_add_action(l, (lr_action){ run, self, LR_RUN_ON_SUCCESS, { "gs://" } });
}

static const lr_known_property account_properties[] = {
    { "project", LR_LITERAL },
    { "readTimeout", LR_HARMLESS },
    LR_GOOGLE_ACCOUNT_PROPERTIES,
    { NULL },
};

#define STORAGE_PLUGIN(name, role, kind, ...)                                                      \
    {                                                                                              \
        name, role, .properties = LR_PROPERTIES(__VA_ARGS__),                                      \
                    .shared_properties = account_properties,                                       \
                    .sets_arguments = (kind) == SET_ARGUMENTS, .variant = (kind), .lower = lower   \
    }
#define COPY_PROPERTIES                                                                            \
    { "sourcePath" }, { "destPath" }, { "recursive" }, { "overwrite" },                            \
    {                                                                                              \
        "location"                                                                                 \
    }

const lr_plugin lr_storage_action_plugins[] = {
    STORAGE_PLUGIN("GCSCopy", LR_ROLE_ACTION, COPY, COPY_PROPERTIES),
    STORAGE_PLUGIN("GCSMove", LR_ROLE_ACTION, MOVE, COPY_PROPERTIES),
    STORAGE_PLUGIN("GCSBucketCreate", LR_ROLE_ACTION, CREATE, { "paths" }, { "failIfExists" },
                   { "location" }),
    STORAGE_PLUGIN("GCSBucketDelete", LR_ROLE_ACTION, DELETE, { "paths" }),
    STORAGE_PLUGIN("GCSDoneFileMarker", LR_ROLE_POST_ACTION, MARK, { "path" }, { "runCondition" },
                   { "location" }),
    STORAGE_PLUGIN("GCSArgumentSetter", LR_ROLE_ACTION, SET_ARGUMENTS, { "path" }),
    { NULL },
};
