#include "compiler/fusion/plugins/storage_action.h"

#include <fnmatch.h>

lr_status lr_ensure_bucket(lr_storage_action *action, const char *bucket)
{
    const lr_storage_settings *settings = action->settings;
    bool exists = false;
    LR_TRY(lr_storage_has_bucket(action->client, bucket, &exists));
    if (exists)
        return LR_OK;
    if (!settings->project)
        return lr_fail(action->client->fault, LR_IO,
                       "there is no bucket gs://%s, and no project to make it in: give -D "
                       "project=ID, or set GOOGLE_CLOUD_PROJECT",
                       bucket);
    return lr_storage_create_bucket(action->client, bucket, settings->project, settings->location);
}

lr_status lr_list_candidates(lr_storage_action *action, lr_object_name path, lr_stored_objects *out)
{
    const size_t fixed = strchr(path.name, '*') ? strcspn(path.name, "*?[") : strlen(path.name);
    path.name = lr_arena_copy(action->client->arena, (lr_text){ path.name, fixed });
    return path.name ? lr_storage_list(action->client, path, out) : LR_NOMEM;
}

/* A pattern without `*` is a plain name. */
static bool matches(const char *pattern, const char *name)
{
    if (!strchr(pattern, '*'))
        return strcmp(pattern, name) == 0;
    return fnmatch(pattern, name, FNM_NOESCAPE | (strstr(pattern, "**") ? 0 : FNM_PATHNAME)) == 0;
}

lr_status lr_match_object(lr_storage_action *action, const char *pattern, const char *name,
                          size_t *out)
{
    lr_text bare = lr_text_of(pattern);
    const bool wants_folder = bare.length > 0 && bare.data[bare.length - 1] == '/';
    bare.length -= wants_folder;
    char *start = lr_arena_copy(action->client->arena, lr_text_of(name));
    pattern = lr_arena_copy(action->client->arena, bare);
    if (!start || !pattern)
        return LR_NOMEM;
    for (*out = 1; name[*out - 1]; ++*out) {
        const bool ends_file = !name[*out] && name[*out - 1] != '/' && !wants_folder;
        if (name[*out] != '/' && !ends_file)
            continue;
        start[*out] = '\0';
        if (matches(pattern, start))
            return LR_OK;
        start[*out] = name[*out];
    }
    *out = 0;
    return LR_OK;
}
