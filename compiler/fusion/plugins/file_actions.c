/* FileMove and FileDelete, on local files or in Cloud Storage. */
#include "compiler/fusion/action.h"
#include "compiler/fusion/plugins/ends.h"
#include "runtime/connectors/file_system.h"
#include "runtime/connectors/google/storage/client.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/regex.h"

typedef struct file_settings {
    const char *path;
    const char *destination; /* NULL for deleting */
    const lr_regex *filter;  /* on the names in a folder; may be NULL */
    bool continues_on_error;
} file_settings;

static bool is_in_bucket(const char *path)
{
    return lr_text_starts_with(lr_text_of(path), LR_TEXT("gs://"));
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* ---- Running ---- */

typedef struct file_action {
    const file_settings *settings;
    lr_action_call *call;
    lr_context *cx;
    lr_file_system files;
} file_action;

static lr_status confine(file_action *a, const char **path, lr_reach reach)
{
    if (!*path)
        return LR_NOMEM;
    if (a->call->environment->is_stopping && *a->call->environment->is_stopping)
        return LR_CANCELLED;
    return lr_guard_confine(a->call->guard, &a->cx->arena, *path, reach, path, &a->cx->fault);
}

static const char *path_in(file_action *a, const char *folder, const char *name)
{
    return lr_arena_printf(&a->cx->arena, "%s/%s", folder, name);
}

static lr_status tolerate(const file_action *a, lr_status status)
{
    if (status != LR_IO || !a->settings->continues_on_error)
        return status;
    lr_action_notify(a->call);
    return LR_OK;
}

/* Deletes it if `to` is NULL. */
static lr_status take(file_action *a, const char *from, const char *to)
{
    LR_TRY(confine(a, &from, LR_REACH_REMOVE));
    if (!a->settings->destination)
        return a->files.remove(&a->files, from);
    lr_entry_kind kind = LR_ENTRY_MISSING;
    LR_TRY(confine(a, &to, LR_REACH_USE));
    LR_TRY(a->files.kind_of(&a->files, to, &kind));
    if (kind != LR_ENTRY_MISSING)
        return lr_fail(&a->cx->fault, LR_IO, "cannot move %s, because %s exists", from, to);
    return a->files.move(&a->files, from, to);
}

static lr_status is_wanted(file_action *a, const char *name, bool *out)
{
    *out = !a->settings->filter;
    if (*out || !a->cx->kernels->is_utf8(lr_text_of(name)))
        return LR_OK;
    a->cx->steps_left = a->cx->limits.steps;
    return lr_regex_matches(a->cx, a->settings->filter, lr_text_of(name), out);
}

static bool is_within(const char *path, const char *folder)
{
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

/* A destination that is inside the folder stays where it is. */
static lr_status take_contents(file_action *a, const char *folder, const char *destination)
{
    lr_entry_names names = { 0 };
    LR_TRY(a->files.list(&a->files, folder, &names));
    for (uint32_t i = 0; i < names.count; i++) {
        bool wanted = false;
        const char *from = path_in(a, folder, names.items[i]);
        LR_TRY(from ? is_wanted(a, names.items[i], &wanted) : LR_NOMEM);
        if (!wanted || (destination && is_within(destination, from)))
            continue;
        LR_TRY(tolerate(
            a, take(a, from, destination ? path_in(a, destination, names.items[i]) : NULL)));
    }
    return LR_OK;
}

static lr_status delete_files(file_action *a, const char *path, lr_entry_kind kind)
{
    if (kind == LR_ENTRY_FOLDER && a->settings->filter)
        return take_contents(a, path, NULL);
    bool wanted = false;
    LR_TRY(is_wanted(a, last_part(path), &wanted));
    return wanted ? take(a, path, NULL) : LR_OK;
}

static lr_status move_files(file_action *a, const char *path, lr_entry_kind kind)
{
    lr_text given = lr_text_of(a->settings->destination);
    const bool is_written_as_folder = given.data[given.length - 1] == '/';
    given.length -= is_written_as_folder;
    const char *destination = lr_arena_copy(&a->cx->arena, given);
    lr_entry_kind destination_kind = LR_ENTRY_MISSING;
    LR_TRY(confine(a, &destination, LR_REACH_USE));
    LR_TRY(a->files.kind_of(&a->files, destination, &destination_kind));
    if (kind == LR_ENTRY_FOLDER && destination_kind == LR_ENTRY_FILE)
        return lr_fail(&a->cx->fault, LR_IO, "%s is a folder, and %s is a file", path, destination);
    if (kind == LR_ENTRY_FOLDER)
        return take_contents(a, path, destination);
    const bool is_folder = is_written_as_folder || destination_kind == LR_ENTRY_FOLDER;
    return take(a, path, is_folder ? path_in(a, destination, last_part(path)) : destination);
}

static lr_status run(const void *settings, lr_action_call *call)
{
    lr_context *cx = call->cx;
    file_action a = { settings, call, cx, lr_local_file_system(&cx->arena, &cx->fault) };
    const char *path = a.settings->path;
    LR_TRY(confine(&a, &path, LR_REACH_USE));
    if (is_in_bucket(path)) {
        lr_storage_client *client = NULL;
        LR_TRY(lr_storage_client_open(&cx->arena, call->environment, &client, &cx->fault));
        a.files = lr_storage_file_system(client);
    }
    lr_entry_kind kind = LR_ENTRY_MISSING;
    lr_status status = a.files.kind_of(&a.files, path, &kind);
    if (status == LR_OK && kind == LR_ENTRY_MISSING)
        status = lr_fail(&cx->fault, LR_IO, "there is no file or folder %s", path);
    if (status == LR_OK)
        status = (a.settings->destination ? move_files : delete_files)(&a, path, kind);
    return tolerate(&a, status);
}

/* ---- Lowering ---- */

/* Leaves at most one slash at the end, and none unless `keeps_slash`. */
static lr_status read_path(lr_lowering *l, const char *name, bool keeps_slash, const char **out)
{
    lr_text path;
    LR_TRY(lr_property_path(l, name, &path));
    path = lr_without_file_scheme(path);
    if (strstr(path.data, "://") && !is_in_bucket(path.data))
        return lr_stage_unsupported(l, name, "lariat does not reach a `%s` in `%.*s://`", name,
                                    (int)strcspn(path.data, ":"), path.data);
    lr_text bare = path;
    while (bare.length > 0 && bare.data[bare.length - 1] == '/')
        bare.length--;
    if (bare.length == 0 || lr_text_is(bare, "gs:"))
        return lr_stage_error(l, name, "`%s` is `%.*s`, which names no file or folder", name,
                              LR_SHOW(path));
    bare.length += keeps_slash && bare.length < path.length;
    return (*out = lr_arena_copy(l->arena, bare)) ? LR_OK : LR_NOMEM;
}

static lr_status read_paths(lr_lowering *l, file_settings *settings)
{
    if (lr_plugin_property(l->plugin, LR_TEXT("destPath"))) {
        LR_TRY(read_path(l, "sourcePath", false, &settings->path));
        LR_TRY(read_path(l, "destPath", true, &settings->destination));
        if (is_in_bucket(settings->path) == is_in_bucket(settings->destination))
            return LR_OK;
        return lr_stage_error(l, "destPath", "it cannot move between a bucket and local files");
    }
    LR_TRY(read_path(l, "path", false, &settings->path));
    const char *name = last_part(settings->path);
    if (settings->filter || (strcmp(name, ".") != 0 && strcmp(name, "..") != 0))
        return LR_OK;
    return lr_stage_error(l, "path", "lariat does not delete `%s`; name the folder", name);
}

static lr_status lower(lr_lowering *l)
{
    file_settings *settings = LR_NEW(l->arena, file_settings);
    if (!settings)
        return LR_NOMEM;
    lr_context *cx = l->plan->cx;
    const lr_text filter = lr_property_text(l, "fileRegex");
    if (filter.length == 0 && lr_export_get(&l->stage->written, "fileRegex").text.length > 0)
        return lr_stage_error(l, "fileRegex", "a macro leaves `fileRegex` empty");
    const lr_status status =
        filter.length > 0 ? lr_regex_compile(cx, filter, 0, &settings->filter) : LR_OK;
    LR_TRY(status == LR_REJECT ? lr_stage_error(l, "fileRegex", "%s", cx->fault.message) : status);
    LR_TRY(read_paths(l, settings));
    settings->continues_on_error = lr_property_flag(l, "continueOnError", false);
    return lr_add_action(
        l, (lr_action){ run, settings, .addresses = { settings->path, settings->destination } });
}

static const lr_known_property move_properties[] = {
    { "sourcePath" }, { "destPath" }, { "fileRegex" }, { "continueOnError" }, { NULL },
};

static const lr_known_property delete_properties[] = {
    { "path" },
    { "fileRegex" },
    { "continueOnError" },
    { NULL },
};

/* Older exports have the names that start with HDFS. */
const lr_plugin lr_file_action_plugins[] = {
    { "FileMove", LR_ROLE_ACTION, .properties = move_properties, .lower = lower },
    { "HDFSMove", LR_ROLE_ACTION, .properties = move_properties, .lower = lower },
    { "FileDelete", LR_ROLE_ACTION, .properties = delete_properties, .lower = lower },
    { "HDFSDelete", LR_ROLE_ACTION, .properties = delete_properties, .lower = lower },
    { NULL },
};
